"""From features to the odds that each region has the mark's class.

Each region hears of the others by its neighbours, by a propagation and by its look-alikes. All of them also
hear of the mark, and of how much the guess so far would change.
"""

from typing import Any

from segprop.segmentation.network.corrections.features import RegionFeatures
from segprop.segmentation.network.layers import Network, sigmoid
from segprop.segmentation.network.links import Links

SENT = 8  # values of each region that are propagated, that go to its look-alikes, and that the mark sends
STRONGEST_EDGE, LEAST_PULL = 3, 0.001
FEW_ALIKE = 0.05  # added to the total, so that a region with none hears nothing
LITTLE = 0.02  # a change that is as good as none


def guess_odds(network: Network, features: RegionFeatures, links: Links) -> Any:
    """As logarithms."""
    xp, states = links.xp, network.states(features.nodes)
    edges, pulls = sigmoid(network.edges(features.borders).T, xp), sigmoid(network.pulls(states)[:, 0], xp)
    neighbours = links.neighbours(edges[1])
    propagate = links.propagation(STRONGEST_EDGE * edges[0], pulls + LEAST_PULL)
    alike, sizes, at_mark = map(xp.asarray, (features.likeness.by_both, features.sizes, features.at_mark))
    totals = alike.sum(1)[:, None] - 1 + FEW_ALIKE

    def listen(states: Any) -> Any:
        propagated, compared, of_mark = (states[:, part * SENT : (part + 1) * SENT] for part in range(3))
        changed = xp.log(sizes @ sigmoid(network.odds(states), xp) + LITTLE) / 3
        common = xp.concatenate([at_mark @ of_mark, changed])
        of_alike = (compared.T @ alike).T - compared  # PyTorch is slow with a narrow matrix on the right
        heard = neighbours(states), propagate(propagated), of_alike / totals
        return xp.concatenate([*heard, xp.broadcast_to(common, (len(states), len(common)))], 1)

    *_, last = network.layers(states, listen)
    return network.odds(last)
