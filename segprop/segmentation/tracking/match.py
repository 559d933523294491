"""What the optical flow says of two frames: the motion, the change of light, or that there is a cut."""

from typing import NamedTuple

import numpy as np

from segprop.features.motion import find_flow, sources
from segprop.segmentation.tracking.frame import Frame, Seen

MISMATCH = 8  # a change of colour along the flow that halves the trust in it
CUT = 0.6  # a mean change along the flow, beside the spread of the frame's colours
STEADY, SUDDEN = 0.01, 0.05  # changes of exposure: one that is mere noise, and one that misleads the flow
MOST_GAIN = 4  # from one frame to the next


class Match(NamedTuple):
    flow: np.ndarray
    origins: np.ndarray
    """For each block, the flat index of its match."""
    trust: np.ndarray
    """In each of those, from 0 to 1."""
    exposure: float
    is_cut: bool


def match_frames(frame: Frame, last: Seen) -> Match:
    """The exposure is taken to have changed only if the frames then match better."""
    before = float(last.exposure)
    found = [_match(frame, last, before)]
    if abs((gain := _gain(frame.brightness.mean(), last.brightness.mean())) - 1) > SUDDEN:
        found.append(_match(frame, last, before * gain))
    best = max(found, key=lambda each: each.trust.mean())
    if abs((gain := _gain(frame.brightness, last.brightness.take(best.origins))) - 1) > STEADY:
        found.append(_match(frame, last, before * gain, best.flow))
    best = max(found, key=lambda each: each.trust.mean())
    return found[0]._replace(is_cut=True) if best.is_cut else best


def _match(frame: Frame, last: Seen, exposure: float, flow: np.ndarray | None = None) -> Match:
    colours = frame.colours(exposure)
    flow = find_flow(colours, last.colours) if flow is None else flow
    origins, here = sources(flow).ravel(), colours.reshape(len(colours), -1)
    squares = np.square(here - last.colours.reshape(here.shape).take(origins, 1)).sum(axis=0)
    is_cut = np.sqrt(squares).mean() > max(CUT * np.sqrt(here.var(axis=1).sum()), MISMATCH)
    return Match(flow, origins, 1 / (1 + squares / MISMATCH**2), exposure, bool(is_cut))


def _gain(now: np.ndarray, before: np.ndarray) -> float:
    lit = (now > 0) & (before > 0)
    return float(np.median(now[lit] / before[lit]).clip(1 / MOST_GAIN, MOST_GAIN)) if lit.any() else 1
