"""Fit how far each of SAM's masks is trusted, and print the weights for scorers/sam/votes.py.

It maximises a soft IoU on the tuning photos of `objects` and some of the others', at a sample of pixels.
"""

import embeddings
import numpy as np
import torch
from common import load_case, tuning_photos
from scipy.special import expit

from segprop import Segmenter
from segprop.core.annotations import Annotations
from segprop.core.arrays.resample import resample, resample_nearest
from segprop.core.evidence import Evidence
from segprop.features.sam import CELLS, Sam
from segprop.segmentation.scorers.sam.solve import FLOOR
from segprop.segmentation.scorers.sam.votes import Merits, Say, candidates

EVERY = {"objects": 1, "bsds-train": 14, "scenes": 3}
SAMPLE = np.s_[2::5, 2::5]
START = Merits(doubt=-3, missed=-2, trespass=-6, excess=-3, lack=-2, first=0, partial=0, base=0)
STEPS, BATCH, RATE = 100, 32, 0.3
SLOPE_DECAY, STRENGTH_DECAY = 3e-5, 2e-3


class Example:
    def __init__(self, photo):
        image, marks, truth = load_case(photo)
        strokes, sam = Evidence.of(Annotations.from_ids(marks)), Sam(image)
        guess = resample(Segmenter(image, features="sam", find="marked").preview(marks).probabilities, CELLS)
        truth, columns = resample_nearest(truth, CELLS)[SAMPLE], range(len(strokes.classes))
        masks, merits = zip(
            *(candidates(sam, strokes.markers, each, marks.shape, guess) for each in columns), strict=True
        )
        self.masks = torch.tensor(expit(np.vstack(masks)[:, *SAMPLE][:, truth > 0]))
        self.merits = torch.tensor(np.vstack(merits)).float()
        self.owned = torch.tensor(np.eye(len(columns)).repeat([len(each) for each in masks], axis=1)).float()
        self.odds = torch.tensor(np.log(guess[SAMPLE][truth > 0].T + FLOOR))
        self.truth = torch.tensor(truth[truth > 0] == strokes.classes[:, None]).float()
        self.scored = slice(1 if photo.parent.parent.name == "objects" else None)

    def soft_iou(self, strengths, slopes):
        """As in `votes_on_strokes`. The first of each pair is for claims, and the second for denials."""
        weights = torch.exp(slopes @ self.merits.T)[:, None] * self.owned
        claims, denials = strengths[:, None, None] * weights / (1 + weights.sum(-1, keepdim=True))
        shares = (self.odds + (claims + denials) @ self.masks - denials.sum(1, keepdim=True)).softmax(0)
        shared = (shares * self.truth).sum(1)
        return (shared / ((shares + self.truth).sum(1) - shared + 1e-3))[self.scored].mean()


def fit(examples):
    start, rng = torch.tensor([START, START]).float(), np.random.default_rng(0)
    slopes, log_strengths = start.clone().requires_grad_(), torch.tensor([1.5, 1.5], requires_grad=True)
    optimiser = torch.optim.Adam([{"params": slopes}, {"params": log_strengths, "lr": RATE / 3}], RATE)
    slowing = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    for _ in range(STEPS):
        optimiser.zero_grad()
        batch = rng.choice(examples, BATCH, replace=False)
        score = sum(each.soft_iou(log_strengths.exp(), slopes) for each in batch) / BATCH
        decay = SLOPE_DECAY * (slopes - start).square().sum() + STRENGTH_DECAY * log_strengths.square().sum()
        (decay - score).backward()
        optimiser.step()
        slowing.step()
    pairs = zip(log_strengths.exp().tolist(), slopes.tolist(), strict=True)
    return [Say(round(strength, 1), Merits(*(round(each, 1) for each in own))) for strength, own in pairs]


if __name__ == "__main__":
    with embeddings.kept_on_disk():
        examples = [Example(photo) for name, every in EVERY.items() for photo in tuning_photos(name)[::every]]
    print("CLAIM = {}\nDENIAL = {}".format(*fit(examples)))
