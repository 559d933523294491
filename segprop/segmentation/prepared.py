"""One image, and all the work on it that no mark changes. Each part is made when it is first asked for.

One that strokes alone do not need is imported only then, since a short run is mostly imports.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, cast

from segprop.core.cache import Cache
from segprop.core.image import Image
from segprop.core.limits import check_pixel_graph
from segprop.features.backbone import FEW_PATCHES, PATCHES
from segprop.features.picture import Picture
from segprop.io.history import digest_picture
from segprop.segmentation.boxes.cutting import BoxCutter
from segprop.segmentation.engines import Engine, EngineName
from segprop.segmentation.engines.build import build_engine
from segprop.segmentation.engines.superpixels import SuperpixelEngine
from segprop.segmentation.models.kind import Kind
from segprop.segmentation.network.first.scores import NetworkScorer
from segprop.segmentation.options import Options
from segprop.segmentation.plan import ScorerName
from segprop.segmentation.scorers import PropagationScorer, Scorer

if TYPE_CHECKING:
    from segprop.segmentation.network.corrections.mistake import MistakeFinder
    from segprop.segmentation.scorers.sam.solve import SamScorer

Part = TypeVar("Part")
MOST_PARTS = 24  # enough to go back and forth between a few choices


class PreparedImage:
    def __init__(self, image: Image) -> None:
        self.image = image
        self._parts: Cache[Any] = Cache(MOST_PARTS)

    @cached_property
    def digest(self) -> str:
        return digest_picture(self.image.pixels)

    def prepare(self, options: Options) -> None:
        """Do now what a user would otherwise wait for at the first stroke."""
        self.scorer("sam" if options.asks_sam else "network", options), self.mistakes(options)

    def picture(self, options: Options) -> Picture:
        def make() -> Picture:
            pixels, patches = (
                self.image.channels(options.channels),
                FEW_PATCHES if options.asks_sam else PATCHES,
            )
            picture = Picture(pixels, options.features, self.image.spacing, patches)
            if options.graph == "pixels":
                check_pixel_graph(picture.shape)
            if options.model:
                options.model.kind.check(Kind.of(self.image))
            picture.learnt  # noqa: B018 - so that bad features are refused now
            return picture

        return self._parts.get(("picture", options.preparation), make)

    def engine(self, name: EngineName, options: Options) -> Engine:
        return self._part(
            name, options, lambda picture: build_engine(name, picture, options.neighbours, options.position)
        )

    def scorer(self, name: ScorerName, options: Options) -> Scorer:
        def make(picture: Picture) -> Scorer:
            if name == "propagation":
                return PropagationScorer()
            if name == "learner":
                from segprop.segmentation.scorers.learner import LearnerScorer

                learner = options.model.learner if options.model else None
                if options.asks_sam:  # SAM has no part in it, so DINOv2 must see the detail
                    picture = self.picture(replace(options, features="dinov2"))
                return LearnerScorer(picture, learner, options.allow_foreign)
            graph = cast(SuperpixelEngine, self.engine("superpixels", options))
            if name == "network":
                return NetworkScorer(graph)
            from segprop.segmentation.scorers.sam.solve import SamScorer

            return SamScorer(picture, graph)

        return self._part(name, options, make)

    def boxes(self, options: Options) -> BoxCutter:
        def make(picture: Picture) -> BoxCutter:
            sam = self.scorer("sam", options) if options.asks_sam else None
            return BoxCutter(picture, cast("SamScorer", sam).score_box if sam else None)

        return self._part("boxes", options, make)

    def mistakes(self, options: Options) -> "MistakeFinder":
        def make(picture: Picture) -> "MistakeFinder":
            from segprop.segmentation.network.corrections.mistake import MistakeFinder

            if not options.asks_sam:
                return MistakeFinder(picture.features)
            from segprop.segmentation.scorers.sam.mistake import SamMistakeFinder

            return SamMistakeFinder(picture, cast("SamScorer", self.scorer("sam", options)).sam)

        return self._part("mistakes", options, make)

    def _part(self, name: str, options: Options, make: Callable[[Picture], Part]) -> Part:
        return self._parts.get((name, options.preparation), lambda: make(self.picture(options)))
