"""The fit of the corrections' weights runs from nothing, and learns."""

import numpy as np
import pytest
from scenes import shapes

from segprop.segmentation.network.layers import Network
from segprop.segmentation.network.weights import fitted_network


def test_a_tiny_fit_gives_weights_for_the_shipped_features_and_lowers_the_loss(monkeypatch):
    torch = pytest.importorskip("torch")
    pytest.importorskip("cv2")
    from network import corrections
    from network.chance import seed_all
    from network.pictures import Case
    from network.stacks import drawn_stack

    seed_all(0)
    monkeypatch.setattr(corrections, "ROUNDS", 2)
    monkeypatch.setattr(corrections, "VALIDATED_EVERY", 1)
    monkeypatch.setattr(corrections, "RATE", 0.02)
    scan = drawn_stack("organ", 24)
    sources = {name: [Case(name, *shapes())] * 8 for name in corrections.PHOTOS}
    sources["scans"] = [scan._replace(marks=0 * scan.objects)] * 8
    checkpoints = list(corrections.fit_corrections(0.001, sources))

    examples, losses = corrections.simulated(sources, None, 20), []
    for weights, names, scores in checkpoints:
        shipped = fitted_network("corrections", names).weights
        assert weights.keys() >= shipped.keys() and np.isfinite(list(scores.values())).all()
        network = Network({name: torch.tensor(values) for name, values in weights.items()})
        monkeypatch.setattr(network, "_rectified", torch.relu)
        losses.append(np.mean([corrections.loss_of(network, each) for each in examples]))
    assert losses[1] < losses[0]
