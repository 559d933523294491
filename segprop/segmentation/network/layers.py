"""The network itself. It weighs the borders, and then, a few times over, changes the state of each superpixel
by what it hears of the others."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

WEIGHTS = Path(__file__).with_name("weights.npz")


class Network:
    """It uses only what NumPy's arrays share with PyTorch's. Each argument has a row per item."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.weights = weights

    def states(self, clues: Any) -> Any:
        return self._dense("states", clues).clip(0)

    def edges(self, clues: Any) -> Any:
        """The logits of each border's weights."""
        return self._dense("edges", self._dense("borders", clues).clip(0))

    def pulls(self, states: Any) -> Any:
        """The logits of how firmly each superpixel holds its own values in a propagation."""
        return self._dense("pulls", states)

    def odds(self, states: Any) -> Any:
        """As logarithms."""
        return self._dense("odds", states)[:, 0]

    def layers(self, states: Any, listen: Callable[[Any], Any]) -> Iterator[Any]:
        """The states after each. `listen` gives what is heard of them."""
        for layer in range(sum(name.startswith("heard") for name in self.weights)):
            inner = self._dense(f"own{layer}", states)
            inner += listen(states) @ self.weights[f"heard{layer}"]
            states = states + self._dense(f"change{layer}", inner.clip(0))
            yield states

    def _dense(self, name: str, values: Any) -> Any:
        sums = values @ self.weights[name]
        sums += self.weights[f"{name}.bias"]
        return sums


@cache
def fitted_network(task: str) -> Network:
    """`task` is "first" or "correction"."""
    with np.load(WEIGHTS) as arrays:
        own = [name for name in arrays if name.startswith(f"{task}.")]
        return Network({name.removeprefix(f"{task}."): arrays[name].astype(np.float32) for name in own})


def sigmoid(logits: Any, xp: Any) -> Any:
    return 0.5 + 0.5 * xp.tanh(0.5 * logits)
