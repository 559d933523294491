"""From clues to the odds of each class. Every class goes through the same weights, so none is special.

Before each layer, the classes compete for each superpixel. Each then hears where the shares that it has won
settle along the graph, and how it fares among look-alikes, nearby, and along the sides.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from segprop.segmentation.engines.coarse import SuperpixelModel
from segprop.segmentation.network.first.features import CLOSE, FLOOR, SURE, Clues, PictureClues, Prompt
from segprop.segmentation.network.layers import Network, sigmoid
from segprop.segmentation.network.links import LinearMap, Links
from segprop.segmentation.network.weights import Names, fitted_network

TO_NEIGHBOURS, PROPAGATED = 12, 2  # how many values of a state are sent
HEARD = 17 + PROPAGATED + TO_NEIGHBOURS
STRONGEST_EDGE, STRONGEST_PULL, LEAST_PULL = 10, 3, 1e-4


class Guesser:
    """For the superpixels of one flat picture."""

    def __init__(self, model: SuperpixelModel) -> None:
        self.model = model

    def __call__(self, prompt: Prompt) -> np.ndarray:
        """Logarithms of odds, by superpixel and class."""
        *_, odds = guesses(fitted_network("first", Names()), self._clues(prompt), self._clues.links)
        return odds

    @cached_property
    def _clues(self) -> PictureClues:
        return PictureClues(self.model)


def guesses(network: Network, clues: Clues, links: Links) -> Iterator[Any]:
    """After each layer, logarithms of odds by superpixel and class."""
    xp, (count, classes, _) = links.xp, clues.classes.shape
    common = xp.broadcast_to(clues.common[:, None], (count, classes, clues.common.shape[1]))
    states = network.states(xp.concatenate([clues.classes, common], 2).reshape(count * classes, -1))
    edges = clues.lengths * sigmoid(network.edges(clues.borders).T, xp)
    pulls = sigmoid(network.pulls(states.reshape(count, classes, -1).mean(1)).T, xp)
    to_neighbours = links.neighbours(edges[0])
    far, near = (
        links.propagation(STRONGEST_EDGE * own, STRONGEST_PULL * pull + LEAST_PULL)
        for own, pull in zip(edges[1:], pulls, strict=True)
    )
    pools = [_pool(xp.asarray(each), clues.areas) for each in (*clues.likeness.kernels, clues.sides)]
    positions = xp.asarray(clues.likeness.positions)

    def listen(states: Any) -> Any:
        shares = _softmax(network.odds(states).reshape(count, classes), xp)
        states, totals = states.reshape(count, classes, -1), clues.areas @ shares + FLOOR
        sent = xp.concatenate([shares[..., None], states[..., -PROPAGATED:]], 2)
        settled = far(sent.reshape(count, -1)).reshape(sent.shape)
        means = [
            shares,
            settled[..., 0],
            near(shares),
            *(pool(shares) for pool in pools),
            totals + 0 * shares,
        ]
        means = xp.stack(means, 2)
        heard = [
            means,
            xp.log(means.clip(0) + FLOOR) / SURE,
            _remoteness(positions, clues.areas[:, None] * shares / totals, xp)[..., None],
            settled[..., 1:],
            to_neighbours(states[..., :TO_NEIGHBOURS].reshape(count, -1)).reshape(count, classes, -1),
        ]
        return xp.concatenate(heard, 2).reshape(count * classes, -1)

    for changed in network.layers(states, listen):
        yield network.odds(changed).reshape(count, classes)


def _pool(members: Any, areas: Any) -> LinearMap:
    """The mean of the groups that a superpixel is a member of."""
    totals = areas @ members + np.float32(FLOOR**2)
    return lambda values: (values.T * areas @ members / totals @ members.T).T


def _softmax(odds: Any, xp: Any) -> Any:
    shares = xp.exp(odds - xp.amax(odds, 1)[:, None])
    return shares / shares.sum(1)[:, None]


def _remoteness(positions: Any, weights: Any, xp: Any) -> Any:
    """From the Mahalanobis distance to each class's weighted places."""
    y, x = (along[:, None] - along @ weights for along in positions.T)
    yy, xx, xy = ((weights * each).sum(0) for each in (y * y, x * x, x * y))
    yy, xx = yy + 2 * CLOSE**2, xx + 2 * CLOSE**2
    return xp.log1p((xx * y * y - 2 * xy * x * y + yy * x * x).clip(0) / (yy * xx - xy * xy)) / 2
