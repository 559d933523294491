"""Fit the weights in segprop/segmentation/weights.py on the tuning photos, and print them.

Gradient descent, from the present values, on each set's own score. `twin` is the solve among regions written
in PyTorch so that it has a gradient; a test holds it to the real one.
"""

import argparse
import json

import numpy as np
import torch
from common import load_case, tuning_photos
from scipy import sparse

from segprop.features.backbone import describe
from segprop.features.channels import ColourSpace
from segprop.features.cues import measure_cues
from segprop.features.grid import Grid
from segprop.features.learnt import with_learnt
from segprop.graph.regions import NEAREST
from segprop.methods import EFTP
from segprop.segmentation.coarse import stroke_cover
from segprop.segmentation.prior import FLOOR, evidence, linear_fit, place_votes
from segprop.segmentation.strokes import Strokes
from segprop.segmentation.weights import COLOUR, LEARNT
from segprop.solver.multigrid import factorise

SETS = {"bsds-train": 1.0, "objects": 0.3, "scenes": 1.5}  # evens out how widely the scores vary
SHARPNESS = 12  # a power of the probabilities stands in for taking the largest
PHOTOS_PER_SET, RATE = 4, 0.04


class Example:
    def __init__(self, image, marks, truth, features=None):
        cues = measure_cues(ColourSpace.fit(image)(image), Grid.fit(marks.shape, (1, 1)).scale)
        self.cues = cues = cues if features is None else with_learnt(cues, features)
        strokes, index = Strokes.from_array(marks), cues.regions.index
        self.cover, self.classes = stroke_cover(strokes, index), strokes.classes.astype(int)
        self.marked = np.flatnonzero(self.cover.any(axis=1))
        self.members = self.cover[self.marked] > 0
        self.votes = place_votes(cues, self.marked, self.members)
        if features is not None:
            self.votes["learnt_fit"] = linear_fit(cues.learnt, self.marked, self.members)
        ids = range(1, max(truth.max(), marks.max()) + 1)
        self.truth = np.transpose([cues.regions.sum(truth == each) for each in ids])


class Solve(torch.autograd.Function):
    """(diag(diagonal) − W) X = rhs, where W has `weights` on the edges `ends`."""

    @staticmethod
    def forward(context, weights, diagonal, rhs, ends):
        half = sparse.coo_array((weights.numpy(), tuple(ends)), shape=(len(rhs),) * 2)
        inverse = factorise(sparse.diags_array(diagonal.numpy()) - half - half.T)
        context.kept = inverse, ends, (found := torch.tensor(inverse.solve(rhs.numpy())))
        return found.clone()

    @staticmethod
    def backward(context, slope):
        inverse, (one, other), found = context.kept
        back = torch.tensor(inverse.solve(slope.numpy()))
        return (
            (back[one] * found[other] + back[other] * found[one]).sum(1),
            -(back * found).sum(1),
            back,
            None,
        )


def squared_distances(first, second):
    return (first.square().sum(1)[:, None] + second.square().sum(1) - 2 * first @ second.T).clamp(min=0)


def twin(example, w):
    """EFTP's class probabilities by region."""
    cues, marked, tensor = example.cues, example.marked, torch.tensor
    contrast = sum(w[f"border.{name}"] * tensor(values) for name, values in cues.contrasts.items())
    looks = torch.hstack([w[f"look.{name}"] * tensor(block) for name, block in cues.looks.items()])
    points = torch.hstack([looks, w["knn.position"] * tensor(cues.positions)])
    shares = tensor(example.members / example.members.sum(axis=0)).T
    votes = {name: tensor(vote) for name, vote in example.votes.items()}
    likeness = shares @ (1 + squared_distances(looks[marked], looks)) ** -3
    votes["likeness"] = evidence(marked) * (likeness + FLOOR).log()
    if cues.learnt is not None:
        learnt = tensor(cues.learnt)
        points = torch.hstack([points, w["knn.learnt"] * learnt])
        kernel = (-w["learnt.sharpness"] * squared_distances(learnt[marked], learnt)).exp()
        votes["learnt_likeness"] = (shares @ kernel + FLOOR).log()
    prior = sum(w[f"prior.{name}"] * vote for name, vote in votes.items()).softmax(0).T

    apart = squared_distances(*[points.detach().float()] * 2).fill_diagonal_(np.inf)
    pairs = np.array([np.arange(len(points)).repeat(NEAREST), apart.topk(NEAREST, largest=False)[1].ravel()])
    squares = (points[pairs[0]] - points[pairs[1]]).square().sum(1)
    across = tensor(cues.lengths) / (1 + w["border.odds"] * contrast.exp())
    weights = torch.cat([across, w["knn.weight"] * (squares / squares.mean() + 0.3) ** -2])
    ends = np.hstack([cues.regions.borders.ends, pairs])

    pulls, method = w["stroke.pull"] * tensor(example.cover), EFTP()
    degrees = pulls.sum(1).index_add(0, tensor(ends.ravel()), weights.repeat(2))
    mu, _ = method.mu_and_eta()
    leak = (1 - method.alpha) / method.alpha * mu * degrees.max()
    scores = Solve.apply(mu * weights, degrees + leak, leak * prior + mu * pulls, ends).clamp(min=1e-12)
    return scores / scores.sum(1, keepdim=True)


def soft_score(name, example, probabilities):
    table = (SHARPNESS * probabilities.log()).softmax(1).T @ torch.tensor(example.truth / example.truth.sum())
    if name == "bsds-train":
        found, true, both = (-(p * (p + 1e-12).log()).sum() for p in (table.sum(1), table.sum(0), table))
        return (found + true - both) / (found * true + 1e-12).sqrt()
    shared = table[:, example.classes - 1].diagonal()
    ious = shared / (table.sum(1) + table.sum(0)[example.classes - 1] - shared + 1e-12)
    return ious[0] if name == "objects" else ious.mean()


def fit(examples, start, steps):
    # A border's exponents may take either sign; every other weight is a positive factor.
    signed = {name for name in start if name.startswith("border.")} - {"border.odds"}
    free = {name: value if name in signed else np.log(value) for name, value in start.items()}
    free = {name: torch.tensor(value, dtype=float, requires_grad=True) for name, value in free.items()}

    def weights():
        return {name: value if name in signed else value.exp() for name, value in free.items()}

    optimiser, rng = torch.optim.Adam(free.values()), np.random.default_rng(0)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / steps)
        optimiser.zero_grad()
        for name, importance in SETS.items():
            for example in rng.choice(examples[name], PHOTOS_PER_SET):
                (-importance * soft_score(name, example, twin(example, weights()))).backward()
        torch.nn.utils.clip_grad_norm_(free.values(), 0.5)
        optimiser.step()
    return {name: float(f"{value.item():.2g}") for name, value in weights().items()}


def examples_of(name, learnt):
    cases = map(load_case, tuning_photos(name))
    return [Example(*case, describe(case[0], "dinov2") if learnt else None) for case in cases]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learnt", action="store_true", help="the weights for DINOv2 and other features")
    parser.add_argument("--steps", type=int, default=300)
    options = parser.parse_args()
    examples = {name: examples_of(name, options.learnt) for name in SETS}
    print(json.dumps(fit(examples, LEARNT if options.learnt else COLOUR, options.steps), indent=4))
