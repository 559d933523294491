"""Fit the network's weights for first masks and for corrections, and save them in the package.

It sees only the tuning photos and made-up pictures. It needs PyTorch, OpenCV and DINOv2, 16 GB,
and an hour for each task.
"""

import argparse

import numpy as np
import torch
from network.corrections import fit_corrections
from network.first import fit_first

from segprop.segmentation.network.layers import WEIGHTS, fitted_network

TASKS = {"first": fit_first, "correction": fit_corrections}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=TASKS, nargs="+", default=list(TASKS))
    parser.add_argument("--effort", type=float, default=1, help="scales the examples and the steps")
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)  # its matrices are too small to share
    fitted = {task: fitted_network(task).weights for task in TASKS}
    for task in options.only:
        fitted[task] = TASKS[task](options.effort)
        arrays = {f"{task}.{name}": values for task, own in fitted.items() for name, values in own.items()}
        np.savez(WEIGHTS, **{name: values.astype(np.float16) for name, values in arrays.items()})
        fitted_network.cache_clear()  # corrections start from the new first masks
