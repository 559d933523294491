"""The fitted weights. Each part of the network has a file, which also names the features that they weigh."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from segprop.segmentation.network.layers import Network

RECORD = "record"


class Names(NamedTuple):
    """Of the features, in the order of their columns."""

    nodes: tuple[str, ...] = ()
    borders: tuple[str, ...] = ()


def in_columns(features: Mapping[str, Any], shape: tuple[int, ...]) -> np.ndarray:
    """Named features along one more axis, the last. Each is broadcast to `shape`."""
    stack = np.empty((len(features), *shape), np.float32)
    for row, feature in zip(stack, features.values(), strict=True):
        row[...] = feature
    return np.moveaxis(stack, 0, -1)


def weights_file(part: str) -> Path:
    return Path(__file__).with_name(part) / "weights.npz"


@cache
def fitted_network(part: str, names: Names) -> Network:
    """`part` is "first", "corrections" or "step", and `names` are those of the features that it will be given."""
    network, record = read_weights(weights_file(part))
    if (fitted := Names(*map(tuple, record["features"]))) != names:
        changed = sorted({*fitted.nodes, *fitted.borders} ^ {*names.nodes, *names.borders}) or "their order"
        raise RuntimeError(
            f"the features differ from those that the weights were fitted on ({changed}); "
            f"run scripts/fit_network.py --only {part}"
        )
    return network


def read_weights(path: Path) -> tuple[Network, dict[str, Any]]:
    """With the record of the fit."""
    with np.load(path) as arrays:
        weights = {name: arrays[name].astype(np.float32) for name in arrays if name != RECORD}
        return Network(weights), json.loads(arrays[RECORD].item())


def write_weights(
    path: Path, weights: Mapping[str, np.ndarray], names: Names, record: dict[str, Any]
) -> None:
    arrays: dict[str, Any] = {name: values.astype(np.float16) for name, values in weights.items()}
    arrays[RECORD] = np.bytes_(json.dumps(record | {"features": names}))
    np.savez(path, **arrays)
