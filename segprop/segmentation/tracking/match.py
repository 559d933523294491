"""What the optical flow says of two frames: how things moved, how the light changed, or that there is a cut."""

from typing import NamedTuple

import numpy as np

from segprop.features.motion import find_flow, sources

MISMATCH = 8  # a change of colour along the flow that halves the trust in it
CUT = 0.6  # a mean change along the flow, beside the spread of the frame's colours
STEADY, SUDDEN = 0.01, 0.04  # changes of exposure: one that is mere noise, and one that misleads the flow
DARKEST = 16  # the lightness of black


class Match(NamedTuple):
    flow: np.ndarray
    origins: np.ndarray
    """For each block, the flat index of its match."""
    trust: np.ndarray
    """In each of those, from 0 to 1."""
    gain: float
    """The factor by which the colours have grown. More light scales all three of CIELAB's axes alike."""
    is_cut: bool


def match_frames(own: np.ndarray, other: np.ndarray) -> Match:
    """Of two frames' colours, with channels first."""
    guess = float(_lightness(own).mean() / _lightness(other).mean())
    found = [_match(own, other, gain) for gain in ((1, guess) if abs(guess - 1) > SUDDEN else (1,))]
    return max(found, key=lambda each: each.trust.mean())


def _match(own: np.ndarray, other: np.ndarray, guess: float) -> Match:
    flow = find_flow(own, guess * other)
    origins = sources(flow).ravel()
    here, there = own.reshape(len(own), -1), other.reshape(len(own), -1).take(origins, 1)
    gain = float(np.median(_lightness(here) / _lightness(there)))
    gain = gain if abs(gain - 1) > STEADY else 1
    # In the brighter frame's units, or a dark one would match anything.
    scale = max(1, 1 / gain)
    squares = np.square(scale * (here - gain * there)).sum(axis=0)
    spread = scale * np.sqrt(here.var(axis=1).sum())
    is_cut = bool(np.sqrt(squares).mean() > max(CUT * spread, MISMATCH))
    return Match(flow, origins, 1 / (1 + squares / MISMATCH**2), 1 if is_cut else gain, is_cut)


def _lightness(colours: np.ndarray) -> np.ndarray:
    return np.maximum(colours[0], DARKEST)
