"""Fit the network from random weights, on the tuning photos and scans and on drawn pictures.

Each part goes to out/network/PART.npz, with its commit, seed and scores. It is the checkpoint that does best
on the validation split of the tuning data. A copy of it ships as PART/weights.npz in the network's package.
The fit needs PyTorch, OpenCV, DINOv2 and 8 GB, and about an hour of one core for each part.
"""

import argparse
import subprocess
import time
from pathlib import Path

import numpy as np
import torch
from common import ROOT
from network.chance import seed_all
from network.corrections import fit_corrections
from network.first import fit_first
from network.step import fit_step

from segprop.segmentation.network.weights import write_weights

PARTS = {"first": fit_first, "corrections": fit_corrections, "step": fit_step}
"""From an effort to checkpoints: weights, the features' names, and scores whose mean is to be high."""


def fit(part, effort, seed, folder):
    seed_all(seed)
    record, best = {"commit": commit(), "seed": seed, "effort": effort}, -np.inf
    folder.mkdir(parents=True, exist_ok=True)
    for number, (weights, names, scores) in enumerate(PARTS[part](effort), 1):
        scores = {name: round(float(score), 4) for name, score in scores.items()}
        mean = np.mean(list(scores.values()))
        print(f"{part} {number}, after {time.process_time():.0f} s: {mean:.4f} {scores}", flush=True)
        if mean > best:
            best, chosen = mean, {"checkpoint": number, "validation": scores}
            write_weights(folder / f"{part}.npz", weights, names, record | chosen)


def commit():
    """It ends in -dirty if the code has changed since."""
    command = "git", "describe", "--always", "--dirty", "--exclude=*", "--abbrev=12"
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.strip() or "unknown"


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="fit one part")
    parser.add_argument("--effort", type=float, default=1, help="scales the examples and the steps")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=ROOT / "out/network")
    options = parser.parse_args(arguments)
    torch.set_num_threads(1)  # its matrices are too small to share
    for part in [options.only] if options.only else PARTS:
        fit(part, options.effort, options.seed, options.out)


if __name__ == "__main__":
    main()
