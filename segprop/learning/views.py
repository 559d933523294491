"""The two ways to see a picture for learning: pixel by pixel, or superpixel by superpixel.

A view gives the samples under strokes, turns a lesson into evidence, and solves it on the graph that suits.
"""

from typing import Protocol

from segprop.evidence import Evidence
from segprop.learning.lesson import Lesson
from segprop.learning.samples import Samples
from segprop.methods.base import Method
from segprop.segmentation.probabilities import ProbabilityMap
from segprop.segmentation.refine import Progress


class View(Protocol):
    def samples(self, strokes: Evidence) -> Samples: ...

    def learn(self, samples: Samples) -> Lesson: ...

    def evidence(self, lesson: Lesson, strokes: Evidence) -> Evidence:
        """The strokes, with the lesson's scores. Both have the same classes."""

    def solve(
        self, evidence: Evidence, method: Method, exact: bool = False, progress: Progress | None = None
    ) -> ProbabilityMap: ...
