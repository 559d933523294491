"""From features to the odds of each class. Every class goes through the same weights, so none is special.

Before each layer, the classes compete for each superpixel. Each then hears where the shares that it has won
settle along the graph, and how it fares among look-alikes, nearby, and along the sides.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from segprop.segmentation.network.first.features import (
    FLOOR,
    SURE,
    GraphFeatures,
    Past,
    PictureFeatures,
    Prompt,
    remoteness,
)
from segprop.segmentation.network.layers import Network, sigmoid
from segprop.segmentation.network.links import LinearMap, Links
from segprop.segmentation.network.weights import fitted_network

TO_NEIGHBOURS, PROPAGATED, POOLED = 12, 2, 4  # how many values of a state are sent
HEARD = 19 + PROPAGATED + TO_NEIGHBOURS + POOLED
STRONGEST_EDGE, STRONGEST_PULL, LEAST_PULL = 10, 3, 1e-4


def guess(picture: PictureFeatures, prompt: Prompt, past: Past | None = None) -> np.ndarray:
    """Logarithms of odds, by superpixel and class. A frame with a past has weights of its own."""
    features = picture(prompt, past)
    *_, odds = guesses(fitted_network("step" if past else "first", features.names), features, picture.links)
    return odds.T


def guesses(network: Network, features: GraphFeatures, links: Links) -> Iterator[Any]:
    """After each layer, logarithms of odds by class and superpixel.

    Superpixels run along the last axis wherever they can, since arrays with short rows are slow.
    """
    xp, areas, (classes, count, _) = links.xp, features.areas, features.classes.shape
    common = xp.broadcast_to(features.common.T[:, None], (features.common.shape[1], classes, count))
    states = network.states(_rows([xp.moveaxis(features.classes, 2, 0), common], xp))
    edges = features.lengths * sigmoid(network.edges(features.borders).T, xp)
    pulls = sigmoid(network.pulls(states.reshape(classes, count, -1).mean(0)).T, xp)
    to_neighbours = links.neighbours(edges[0])
    far, near = (
        links.propagation(STRONGEST_EDGE * own, STRONGEST_PULL * pull + LEAST_PULL)
        for own, pull in zip(edges[1:], pulls, strict=True)
    )
    appearance = features.by_looks
    groups = (
        appearance.by_look,
        appearance.by_place,
        appearance.by_both,
        features.by_colours.by_look,
        features.sides,
    )
    pools = [_pool(xp.asarray(each), areas) for each in groups]

    def listen(states: Any) -> Any:
        shares = _softmax(network.odds(states).reshape(classes, count), xp)
        sent = states[:, : PROPAGATED + TO_NEIGHBOURS + POOLED].T.reshape(-1, classes, count)
        propagated, spoken, pooled = sent[:PROPAGATED], sent[PROPAGATED:-POOLED], sent[-POOLED:]
        settled = _along(far, xp.concatenate([shares[None], propagated]))
        totals = (shares @ areas)[:, None] + FLOOR
        weights = areas * shares / totals
        means = [shares, settled[0], _along(near, shares), *(pool(shares) for pool in pools)]
        means = xp.stack([*means, xp.broadcast_to(totals, shares.shape)])
        heard = [
            means,
            xp.log(abs(means) + FLOOR) / SURE,
            remoteness(features.moments, weights, xp)[None],
            settled[1:],
            _along(to_neighbours, spoken),
            xp.broadcast_to((pooled * weights).sum(2)[..., None], pooled.shape),
        ]
        return _rows(heard, xp)

    for changed in network.layers(states, listen):
        yield network.odds(changed).reshape(classes, count)


def _rows(parts: list[Any], xp: Any) -> Any:
    """From values by feature, class and superpixel to a row for each pair of the last two."""
    joined = xp.concatenate(parts)
    return joined.reshape(len(joined), -1).T


def _along(send: LinearMap, values: Any) -> Any:
    return send(values.reshape(-1, values.shape[-1]).T).T.reshape(values.shape)


def _pool(members: Any, areas: Any) -> LinearMap:
    """The mean of the groups that a superpixel is a member of. `members` has a column per group."""
    shares = 1 / (members.sum(1) + np.float32(FLOOR**4))
    weights = areas * shares
    totals = weights @ members + np.float32(FLOOR**2)
    return lambda values: values * weights @ members / totals @ members.T * shares


def _softmax(odds: Any, xp: Any) -> Any:
    shares = xp.exp(odds - xp.amax(odds, 0))
    return shares / shares.sum(0)
