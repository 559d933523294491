"""How much each feature counts among superpixels. `scripts/fit_weights.py` fits these and prints them."""

from dataclasses import dataclass, replace
from typing import ClassVar


@dataclass(frozen=True, kw_only=True)
class Border:
    """Exponents of the contrasts across a border. Their product gives the odds that it is an edge."""

    lightness: float
    chroma: float
    hue: float
    gradient: float
    texture: float
    near_texture: float
    far_texture: float
    busyness: float
    learnt: float = 0
    learnt_main: float = 0


@dataclass(frozen=True, kw_only=True)
class Appearance:
    """Factors that bring each look to units in which 1 is a visible difference."""

    lightness: float
    chroma: float
    hue: float
    texture: float
    near_texture: float
    motion: ClassVar[float] = 0.7
    """In a video. The tuning photos cannot fit it."""


@dataclass(frozen=True, kw_only=True)
class Votes:
    """The say that each first guess has in the initial state Y."""

    likeness: float
    nearness: float
    surrounds: float
    learnt_likeness: float = 0
    learnt_fit: float = 0


@dataclass(frozen=True, kw_only=True)
class Weights:
    border: Border
    edge_odds: float
    """That a border of mean contrast is an edge."""
    appearance: Appearance
    neighbours: int = 4
    knn_weight: float
    knn_position: float
    knn_learnt: float = 0
    votes: Votes
    learnt_sharpness: float = 0
    """How quickly likeness falls with the distance between learnt features."""
    marker_pull: float
    score_pull: float = 0.3
    """How firmly a superpixel is tied to its scores, beside an edge of 1 to an equal neighbour."""
    reach: float = 1.5
    """Reference pixels over which the solve along the outlines smooths labels."""


COLOUR = Weights(
    border=Border(
        lightness=1.0,
        chroma=0.44,
        hue=0.67,
        gradient=1.6,
        texture=0.79,
        near_texture=1.9,
        far_texture=0.9,
        busyness=-2.5,
    ),
    edge_odds=16.0,
    appearance=Appearance(lightness=0.082, chroma=0.38, hue=19.0, texture=1.7, near_texture=0.25),
    knn_weight=0.023,
    knn_position=7.5,
    votes=Votes(likeness=2.0, nearness=0.93, surrounds=16.0),
    marker_pull=0.87,
)

# With learnt features beside the colours.
LEARNT = Weights(
    border=Border(
        lightness=1.9,
        chroma=1.1,
        hue=1.5,
        gradient=1.9,
        texture=0.67,
        near_texture=2.6,
        far_texture=0.38,
        busyness=-1.4,
        learnt=1.1,
        learnt_main=2.2,
    ),
    edge_odds=24.0,
    appearance=Appearance(lightness=0.22, chroma=0.58, hue=1.0, texture=1.2, near_texture=0.49),
    knn_weight=0.04,
    knn_position=7.7,
    knn_learnt=2.8,
    votes=Votes(likeness=1.5, nearness=0.11, surrounds=27.0, learnt_likeness=5.5, learnt_fit=8.0),
    learnt_sharpness=1.2,
    marker_pull=0.32,
)


# In three dimensions a stroke's hold grows with its length, but what leaks from its object with the area. So
# strokes are held firmly. Texture counts for little, as in a scan it is mostly noise.
STACK = replace(
    COLOUR,
    border=Border(
        lightness=4,
        chroma=1.8,
        hue=0.67,
        gradient=0.5,
        texture=0.1,
        near_texture=0.2,
        far_texture=0.1,
        busyness=-0.25,
    ),
    edge_odds=20,
    appearance=replace(COLOUR.appearance, texture=0.7, near_texture=0.015),
    knn_weight=0.003,
    votes=Votes(likeness=1, nearness=0.3, surrounds=0),
    marker_pull=50,
    score_pull=2.3,
    reach=1.8,
)
