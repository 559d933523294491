"""The network itself. It weighs the borders, and then, a few times over, changes the state of each superpixel
by what it hears of the others."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any


class Network:
    """It uses only what NumPy's arrays share with PyTorch's. Each argument has a row per item."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.weights = weights

    def states(self, features: Any) -> Any:
        return self._rectified(self._dense("states", features))

    def edges(self, features: Any) -> Any:
        """The logits of each border's weights."""
        return self._dense("edges", self._rectified(self._dense("borders", features)))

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
            states = states + self._dense(f"change{layer}", self._rectified(inner))
            yield states

    def _dense(self, name: str, values: Any) -> Any:
        sums = values @ self.weights[name]
        sums += self.weights[f"{name}.bias"]
        return sums

    def _rectified(self, values: Any) -> Any:
        return values.clip(0, math.inf, out=values)  # with both bounds it is three times as fast


def sigmoid(logits: Any, xp: Any) -> Any:
    return 0.5 + 0.5 * xp.tanh(0.5 * logits)
