"""From clues to the odds that each region has the mark's class.

Each region hears of the others in three ways: by its neighbours, by a propagation, and by its look-alikes.
"""

from typing import Any

from segprop.segmentation.network.corrections.features import Clues
from segprop.segmentation.network.layers import Network, sigmoid
from segprop.segmentation.network.links import Links

SENT = 8  # values of each region that are propagated, and that go to its look-alikes
STRONGEST_EDGE, LEAST_PULL = 3, 0.001
FEW_ALIKE = 0.05  # added to the total, so that a region with none hears nothing


def guess_odds(network: Network, clues: Clues, links: Links) -> Any:
    """As logarithms."""
    xp, states = links.xp, network.states(clues.regions)
    edges, pulls = sigmoid(network.edges(clues.borders).T, xp), sigmoid(network.pulls(states)[:, 0], xp)
    neighbours = links.neighbours(edges[1])
    propagate = links.propagation(STRONGEST_EDGE * edges[0], pulls + LEAST_PULL)
    alike = xp.asarray(clues.likeness.nearby)
    totals = alike.sum(1)[:, None] + FEW_ALIKE

    def listen(states: Any) -> Any:
        of_alike = alike @ states[:, SENT : 2 * SENT] / totals
        return xp.concatenate([neighbours(states), propagate(states[:, :SENT]), of_alike], 1)

    *_, last = network.layers(states, listen)
    return network.odds(last)
