"""What multigrid buys on the pixel graph: iterations and time against diagonal preconditioning.

Both solve EFTP's system for the coffee sample, resized and with grain added, to the same stopping rule.
Then come the graphs on which multigrid is slowest, chains and trees, beside SciPy's direct solve.
"""

import argparse
import time
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from common import ROOT, fastest, markdown, timed
from PIL import Image
from scipy.sparse.linalg import spsolve

import segprop
from segprop.core.annotations import Annotations
from segprop.core.evidence import Evidence
from segprop.estimators.kernels import Knn
from segprop.features.grid import Grid
from segprop.features.transform import Features
from segprop.propagation.graph import Graph
from segprop.propagation.methods import EFTP, LNP
from segprop.propagation.methods.run import Propagator
from segprop.propagation.solver import linear
from segprop.segmentation.engines.pixels import STRATEGY, PixelEngine, initial_state

SIDES = 320, 640, 1280
PATIENCE = 25  # seconds, after which the diagonal is stopped
GRAIN = 3
METHOD = EFTP(alpha=0.99999)
HEADER = (
    "Megapixels",
    "Graph, s",
    "Multigrid: iterations",
    "s",
    "Diagonal: iterations",
    "s",
    "Speed-up",
    "Same label",
)
THIN_NODES, THIN_LABELS = 30_000, 30
THIN_HEADER = "Graph", "Method", "Iterations", "s", "`spsolve`, s", "Speed-up", "Same label"


class ImpatientDiagonal:
    def __init__(self, matrix):
        self._inverse = 1 / matrix.diagonal()[:, None]
        self._deadline = time.perf_counter() + PATIENCE
        self._calls = 0

    def solve(self, residual):
        if time.perf_counter() > self._deadline:
            raise TimeoutError(self._calls)
        self._calls += 1
        return self._inverse * residual


def sample(side):
    photo = Image.open(ROOT / "images/coffee.jpg").resize((side, side), Image.Resampling.BICUBIC)
    strokes = Image.open(ROOT / "scribbles/coffee.png").resize((side, side), Image.Resampling.NEAREST)
    grain = np.random.default_rng(0).normal(0, GRAIN, (side, side, 3))
    return (photo + grain).clip(0, 255).astype(np.uint8), np.asarray(strokes)


def whole_call(side):
    """The iterations and seconds of `segment`, from the picture to the mask."""
    (photo, strokes), counts, solve = sample(side), [], linear.Solver.solve

    def counted(*arguments, **named):
        found = solve(*arguments, **named)
        counts.append(found.iterations)
        return found

    with patch.object(linear.Solver, "solve", counted):
        seconds = fastest(lambda: segprop.segment(photo, strokes, graph="pixels", plain=True))
    return counts[-1], seconds


def compare(side):
    (photo, strokes), shape = sample(side), (side, side)
    evidence = Evidence.of(Annotations.from_ids(strokes))
    building, graph = timed(lambda: PixelEngine(Features.of(photo, Grid.whole(shape, (1, 1)))).graph)

    def solve(strategy):
        seeds, held = initial_state(evidence.markers, shape)
        found = Propagator(graph, METHOD, held, strategy)(seeds)
        assert found.converged
        return found

    quick, multigrid = timed(lambda: solve(STRATEGY))
    ours = f"{side**2 / 1e6:.1f}", building, multigrid.iterations, quick
    try:
        with patch.object(linear, "MAX_ITERATIONS", 100_000):
            slow, diagonal = timed(lambda: solve(replace(STRATEGY, preconditioner=ImpatientDiagonal)))
    except TimeoutError as stopped:
        return *ours, f"> {stopped}", f"> {PATIENCE}", f"> {PATIENCE / quick:.1f}×", ""
    same = np.mean(multigrid.scores.argmax(axis=1) == diagonal.scores.argmax(axis=1))
    return *ours, diagonal.iterations, slow, f"{slow / quick:.1f}×", f"{same:.2%}"


def thin_graphs(size, rng):
    """Each node is tied to an earlier one, but in the spiral, which is a kNN graph."""
    later = np.arange(1, size)
    for name, earlier in (
        ("Chain", later - 1),
        ("Binary tree", (later - 1) // 2),
        ("Random tree", rng.integers(later)),
        ("Tree with hubs", (later * rng.random(size - 1) ** 2).astype(int)),
        ("Star", 0 * later),
    ):
        weights = rng.uniform(0.1, 1, size - 1)
        yield name, Graph(Graph.from_edges(np.array([later, earlier]), weights, np.zeros(size)).weights)
    turns = 20 * rng.random(size)
    yield "Spiral", Graph(Knn(10).graph(np.c_[turns * np.cos(turns), turns * np.sin(turns)]).weights)


def compare_thin(name, graph, method, rng):
    seeds = np.zeros((graph.size, 3))
    seeds[rng.choice(graph.size, THIN_LABELS, replace=False), np.arange(THIN_LABELS) % 3] = 1
    held = seeds.any(axis=1)

    def ours():
        return Propagator(graph, method, held)(seeds)

    def theirs():
        rows = method.matrix(graph)[~held]
        return spsolve(rows[:, ~held].tocsc(), -(rows @ seeds))

    found, quick, slow = ours(), fastest(ours), fastest(theirs)
    same = np.mean(found.scores[~held].argmax(axis=1) == theirs().argmax(axis=1))
    return name, type(method).__name__, found.iterations, quick, slow, f"{slow / quick:.1f}×", f"{same:.2%}"


def thin_rows():
    rng = np.random.default_rng(0)
    for name, graph in thin_graphs(THIN_NODES, rng):
        yield from (compare_thin(name, graph, method, rng) for method in (EFTP(), LNP()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sides", nargs="*", type=int, default=SIDES, help="of the square pictures, in pixels")
    print(markdown(HEADER, map(compare, parser.parse_args().sides)))
    print(markdown(THIN_HEADER, thin_rows()))
