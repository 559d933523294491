"""The command that fits the network, at a tiny effort."""

import re
import subprocess
import sys

import numpy as np
import pytest
from common import ROOT

from segprop.segmentation.network.weights import read_weights, weights_file


def test_it_fits_the_step_further(data, tmp_path):
    pytest.importorskip("torch"), pytest.importorskip("cv2")
    options = "--only", "step", "--effort", "0.001", "--out", tmp_path
    subprocess.run(
        [sys.executable, ROOT / "scripts/fit_network.py", *options], capture_output=True, check=True
    )
    (network, record), (shipped, earlier) = map(read_weights, (tmp_path / "step.npz", weights_file("step")))
    assert record["features"] == earlier["features"] and record["validation"]["made clips"] > 0.3
    assert 0 < abs(network.weights["states"] - shipped.weights["states"]).max() < 0.1


def test_it_fits_first_masks_and_keeps_the_best_checkpoint(data, tmp_path):
    pytest.importorskip("torch"), pytest.importorskip("cv2")
    options = "--only", "first", "--effort", "0.001", "--seed", "3", "--out", tmp_path
    command = sys.executable, ROOT / "scripts/fit_network.py", *options
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    means = [float(each) for each in re.findall(r" s: ([\d.]+)", printed)]
    network, record = read_weights(tmp_path / "first.npz")
    assert len(means) == 2 and means[1] > means[0] and record["checkpoint"] == 2
    assert np.mean(list(record["validation"].values())) == pytest.approx(means[1], abs=1e-4)
    assert record["seed"] == 3 and re.fullmatch(r"[0-9a-f]{12}(-dirty)?|unknown", record["commit"])
    assert [len(network.weights[name]) for name in ("states", "borders")] == [*map(len, record["features"])]
