"""What the remembered frames say of a frame's superpixels. A change here calls for a new fit of the step."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from segprop.core.arrays.lattice import unravel
from segprop.core.arrays.likeness import likeness, likeness_at
from segprop.core.arrays.matrices import row_sums, squared_distances
from segprop.core.arrays.odds import softmax
from segprop.features.superpixel_features import gaps
from segprop.segmentation.network.first.features import (
    CLOSE,
    FLOOR,
    SURE,
    Named,
    Past,
    Prompt,
    scaled_log,
)
from segprop.segmentation.tracking.frame import Frame, Seen
from segprop.segmentation.tracking.match import match_frames
from segprop.segmentation.tracking.memory import Memory

# What the picture's side counts for beside look or motion, and how many superpixels of a class are compared.
LOOKS, MOTION = {"keys": (4, 200), "earlier": (5, 130), "last": (8, 360)}, (3, 180)
ANYWHERE = 4  # a squared distance past which all places are alike, so that a lost thing is found again
SAMPLED = 5  # one block in so many tries each class's motion
STIFFNESS = 20  # in square blocks: the motion of a smaller thing is taken for a mere shift
SEED = 0.9  # the share in the first answer from which a superpixel is a seed
FOLLOWED = 0.2  # the trust in the flow below which a mark is dropped


class Step:
    """From the last frame in memory to this one. Arrays have a row per superpixel."""

    def __init__(self, frame: Frame, memory: Memory[Seen], ground: int) -> None:
        self.frame, self.memory, self._ground = frame, memory, ground
        superpixels, last, self.match = frame.superpixels, memory.last, match_frames(frame, memory.last)
        self.appearance, match = frame.appearance(self.match.exposure), self.match
        ends = superpixels.index.ravel(), last.superpixels.take(match.origins)
        links = sparse.coo_array((match.trust, ends), (len(superpixels.sizes), len(last.sizes)))
        totals = superpixels.sum(match.trust)
        self._carried, self._trust = links @ last.shares / totals[:, None], totals / superpixels.sizes
        self.mended = links @ last.mended / totals[:, None] * (not match.is_cut)
        self.marks = last.marks.take(match.origins) * (match.trust > FOLLOWED) * (not match.is_cut)

        self._motion, self._areas = superpixels.means(match.flow), self._carried * totals[:, None]
        grid = frame.features.grid
        side = grid.scale * np.sqrt(np.mean((grid.shape / grid.scale) ** 2))
        shifts = -(self._areas.T @ self._motion) / (self._areas.sum(axis=0)[:, None] + 1) / side
        self.keys = tuple(each.moved(shifts) for each in memory.keys)
        self.recent = tuple(each.moved(shifts) for each in memory.recent)

    def features(self) -> tuple[Prompt, Past]:
        frame, match, trust, carried = self.frame, self.match, self._trust, self._carried.T
        sizes, ends, others = (
            frame.superpixels.sizes,
            frame.as_picture.links.ends,
            self.recent or self.keys[-1:],
        )
        looks = {"keys": self.keys, "earlier": others[:1], "last": others[-1:]}
        classes = self._of_rigid_motion()
        for name, seen in looks.items():
            classes |= {f"{each} {name}": own for each, own in self._of_looks(seen, *LOOKS[name]).items()}
        odds = classes["likeness nearby in keys"] + classes["likeness nearby in last"]
        first = softmax(SURE * odds + trust * np.log(carried + 0.02), axis=0)

        points = np.hstack([self._motion, MOTION[0] * frame.measures.positions])
        rows, counts = _thinned(first.argmax(axis=0), MOTION[1])
        alike = likeness(points[rows], points, 2)
        alike[np.arange(len(rows)), rows] = 0
        samples = ((first * sizes * trust)[:, rows] * counts).astype(np.float32)
        votes, marked = samples @ alike + FLOOR, np.flatnonzero(self.marks)
        places = frame.superpixels.index.take(marked) * len(first) + self.marks[marked] - 1
        classes |= {
            "carried": carried,
            "carried with trust": carried * trust,
            "log carried": scaled_log(carried),
            "mended": self.mended.T,
            "followed marks": np.bincount(places, minlength=first.size).reshape(len(sizes), -1).T > 0,
            "moves alike": scaled_log(votes / (samples.sum(axis=1, keepdims=True) + 1)),
            "share of what moves alike": votes / votes.sum(axis=0),
            "trust in the class": 0 * first + (self._areas.sum(axis=0) / (carried @ sizes + 1))[:, None],
            "is the ground": 0 * first + (np.arange(len(first)) == self._ground)[:, None],
        }
        claims = np.bincount(match.origins, minlength=len(match.origins)).take(match.origins)
        common = {
            "trust": trust,
            "mismatch": np.log(1.01 / trust - 1) / 3,
            "trust in the frame": match.trust.mean(),
            "is a cut": match.is_cut,
            "uncovered": frame.superpixels.sum(1 / claims) / sizes,
            "speed": np.log1p(np.linalg.norm(self._motion, axis=1)) / 2,
            "was lost": self.memory.lost,
            "follows a key": 1 / (1 + self.memory.last.age),
        }
        borders = {
            "step in motion": np.log(gaps(self._motion, ends) + 0.3),
            "step in the carried": gaps(self._carried, ends),
            "step in trust": gaps(trust[:, None], ends),
            "trust": trust.take(ends).mean(axis=0),
        }
        classes = {name: values.astype(np.float32) for name, values in classes.items()}
        return Prompt((first > SEED).T.astype(int), first=first.T), Past(classes, common, borders)

    def _of_looks(self, remembered: Sequence[Seen], place: float, most: int) -> Named:
        """Each is by class and superpixel, and averaged over the frames."""
        found, positions, sizes = [], self.frame.measures.positions, self.frame.superpixels.sizes
        for seen in remembered:
            rows, counts = _thinned(winners := seen.shares.argmax(axis=1), most)
            unlike = squared_distances(seen.appearance[rows], self.appearance)
            apart = squared_distances(place * seen.positions[rows], place * positions)
            anywhere, nearby = likeness_at(unlike), likeness_at(unlike + np.minimum(apart, ANYWHERE))
            areas = (seen.shares[rows].T * seen.sizes[rows] * counts / seen.sizes.sum()).astype(np.float32)
            totals = areas.sum(axis=1, keepdims=True)
            weights, votes = areas / (totals + FLOOR**2), areas @ nearby
            members = [winners[rows] == column for column in range(len(areas))]
            best = np.array([anywhere[own].max(axis=0, initial=0) for own in members])
            nearest = np.array([apart[own].min(axis=0, initial=place**2) for own in members]) / place**2
            whole = {
                "area in": totals,
                "recurrence of": weights @ anywhere.max(axis=1, keepdims=True),
                "recurrence nearby of": weights @ nearby.max(axis=1, keepdims=True),
                "familiarity from": best.max(axis=0) @ sizes / sizes.sum(),
            }
            found.append(
                {
                    "likeness in": weights @ anywhere,
                    "likeness nearby in": votes / np.sqrt(totals + FLOOR**2),
                    "best likeness in": best,
                    "share of the like in": (votes + FLOOR**2) / (votes + FLOOR**2).sum(axis=0),
                    "nearness to": 1 / (1 + nearest / CLOSE**2),
                    **{name: np.broadcast_to(values, best.shape) for name, values in whole.items()},
                }
            )
        return {name: scaled_log(np.mean([each[name] for each in found], axis=0)) for name in found[0]}

    def _of_rigid_motion(self) -> Named:
        """How well each superpixel is explained if it moves as each class does as a whole."""
        superpixels, last = self.frame.superpixels, self.memory.last
        index, count = superpixels.index, len(superpixels.sizes)
        one_each = np.empty(count, int)
        one_each[index.ravel()] = np.arange(index.size)
        blocks = np.r_[one_each, np.arange(0, index.size, SAMPLED)]
        places, owners, centres = unravel(blocks, index.shape), index.take(blocks), superpixels.centres()
        colours = self.frame.colours(self.match.exposure)
        here, there = (
            colours.reshape(len(colours), -1).take(blocks, 1),
            last.colours.reshape(len(colours), -1),
        )
        found, counts = [], np.bincount(owners)
        for column, (areas, shares) in enumerate(zip(self._areas.T, last.shares.T, strict=True)):
            slopes, shift, residuals = _affine(centres, self._motion, areas)
            origins = np.rint(places + slopes.T @ places + shift[:, None]).astype(int)
            origins = np.ravel_multi_index(tuple(origins), index.shape, mode="clip")
            unlike = np.log1p(np.square(here - there.take(origins, 1)).sum(axis=0) / 4) / 4
            share = shares.take(last.superpixels.take(origins))
            means = (
                np.bincount(owners, each) / counts for each in (-unlike, share, share / (1 + 4 * unlike**2))
            )
            found.append([*means, -np.log(residuals + 0.3) / 2])
            if column == self._ground:
                behind = last.shares.T[:, last.superpixels.take(origins)]
        names = "match if rigid", "share if rigid", "trusted share if rigid", "moves as the class"
        still = np.array([np.bincount(owners, each) / counts for each in behind])
        return dict(zip(names, np.swapaxes(found, 0, 1), strict=True)) | {"share if still": still}


def _thinned(classes: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """No more than so many rows of each class, and how many each stands for."""
    steps = -(-np.bincount(classes) // most)
    rows = np.hstack([np.flatnonzero(classes == each)[:: steps[each]] for each in np.flatnonzero(steps)])
    return rows, steps[classes[rows]]


def _affine(centres: np.ndarray, motion: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray, ...]:
    """The slopes and the shift that fit most of the motion, and how far each superpixel's is from that."""
    residuals = np.zeros(len(areas))
    for _ in range(3):
        weights = areas / (1 + residuals**2) + FLOOR**2
        weights /= weights.sum()
        offsets, mean = centres - (middle := weights @ centres), weights @ motion
        spread = offsets.T * weights @ offsets + STIFFNESS * np.eye(len(middle))
        slopes = np.linalg.solve(spread, offsets.T * weights @ (motion - mean))
        residuals = np.sqrt(row_sums(np.square(motion - mean - offsets @ slopes)))
    return slopes, mean - middle @ slopes, residuals
