"""The graphs that a picture can be solved on. Each is built once, for any number of solves."""

from typing import Literal, Protocol

from segprop.core.arguments import Progress
from segprop.core.evidence import Evidence
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.probabilities import EnlargedMap, ProbabilityMap

EngineName = Literal["superpixels", "pixels", "band"]


class Engine(Protocol):
    def solve(
        self, evidence: Evidence, method: Method, exact: bool = False, progress: Progress | None = None
    ) -> ProbabilityMap: ...

    def preview(self, evidence: Evidence, method: Method) -> ProbabilityMap | EnlargedMap:
        """The same but for the detail of the outlines, where that is quicker."""
