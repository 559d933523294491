"""A scorer turns a picture's marks into evidence. The network's is in `segmentation/network/`."""

from typing import Protocol

from segprop.core.annotations import Annotations
from segprop.core.evidence import Evidence
from segprop.propagation.methods.base import Method


class Scorer(Protocol):
    """Made once for a picture, for any number of calls."""

    def score(self, marked: Evidence, annotations: Annotations, method: Method) -> Evidence:
        """`marked` holds those of the annotations' markers and classes that the first answer is from."""


class PropagationScorer:
    """As the papers have it: the marks are the labels, and the engine's graph does all the rest."""

    def score(self, marked: Evidence, annotations: Annotations, method: Method) -> Evidence:
        return marked
