"""One image, and all the work on it that no mark changes. Each part is made when it is first asked for.

One that strokes alone do not need is imported only then, since a short run is mostly imports.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from segprop.core.cache import Cache
from segprop.core.image import Image
from segprop.core.limits import check_pixel_graph
from segprop.features.grid import Grid
from segprop.features.picture import Picture
from segprop.segmentation.boxes.laying import BoxSource, cut_by_colour
from segprop.segmentation.engines import Engine
from segprop.segmentation.engines.superpixels import SuperpixelEngine
from segprop.segmentation.network.first.scores import Foreground
from segprop.segmentation.network.first.strokes import SecondLook
from segprop.segmentation.options import Options

if TYPE_CHECKING:
    from segprop.segmentation.models.view import View
    from segprop.segmentation.network.corrections.mistake import MistakeFinder
    from segprop.segmentation.scorers.sam.solve import SamSource

Part = TypeVar("Part")
MOST_PARTS = 24  # enough to go back and forth between a few choices


class PreparedImage:
    def __init__(self, image: Image) -> None:
        self.image = image
        self._parts: Cache[Any] = Cache(MOST_PARTS)

    def engine(self, options: Options, find: str, rough: bool = False) -> Engine:
        """The one place that chooses what solves the evidence."""
        if options.model or find == "all":
            return self.view(options).engine
        if self.picture(options).wants_sam and not rough:
            from segprop.segmentation.engines.band import BandEngine

            return self._part("band", options, lambda picture: BandEngine.on_grid(picture.features))
        return self.graph(options)

    def prepare(self, options: Options) -> None:
        """Do now what a user would otherwise wait for at the first stroke."""
        self.graph(options), self.sam(options), self.mistakes(options)

    def picture(self, options: Options) -> Picture:
        def make() -> Picture:
            picture = Picture(self.image.channels(options.channels), options.features, self.image.spacing)
            if options.graph == "pixels":
                check_pixel_graph(picture.shape)
            if options.model:
                from segprop.segmentation.models.kind import Kind

                options.model.kind.check(Kind.of(self.image))
            picture.learnt  # noqa: B018 - so that bad features are refused now
            return picture

        return self._parts.get(("picture", options.preparation), make)

    def graph(self, options: Options) -> Engine:
        """The graph of colour and position that `options` ask for."""

        def make(picture: Picture) -> Engine:
            if options.graph == "regions":
                return SuperpixelEngine(picture.features, options.neighbours, options.position)
            from segprop.segmentation.engines.pixels import PixelEngine

            whole = Grid.whole(picture.shape, picture.spacing)
            features = picture.features if picture.grid.is_full else picture.features_on(whole)
            return PixelEngine(features, options.neighbours, options.position)

        return self._part("graph", options, make)

    def view(self, options: Options) -> "View":
        """The picture as a learner sees it."""
        from segprop.segmentation.models.view import View

        learner = options.model.learner if options.model else None
        return self._part("view", options, lambda own: View(own, learner, options.allow_foreign))

    def foreground(self, options: Options) -> Foreground:
        def make(picture: Picture) -> Foreground:
            graph = self.graph(options)
            return Foreground(picture.features, graph if isinstance(graph, SuperpixelEngine) else None)

        return self._part("foreground", options, make)

    def second_look(self, options: Options) -> SecondLook:
        def make(picture: Picture) -> SecondLook:
            return SecondLook(self.foreground(options).guesser, picture.features)

        return self._part("second look", options, make)

    def sam(self, options: Options) -> "SamSource | None":
        if not self.picture(options).wants_sam:
            return None
        from segprop.segmentation.scorers.sam.solve import SamSource

        return self._part("sam", options, SamSource)

    def boxes(self, options: Options) -> BoxSource:
        from segprop.segmentation.boxes.turned import with_turned

        def make(picture: Picture) -> BoxSource:
            sam = None if options.model else self.sam(options)
            return BoxSource(
                picture.shape, with_turned(sam.cut if sam else partial(cut_by_colour, picture), picture)
            )

        return self._part("boxes", options, make)

    def mistakes(self, options: Options) -> "MistakeFinder":
        from segprop.segmentation.network.corrections.mistake import MistakeFinder

        return self._part("mistakes", options, lambda own: MistakeFinder(own.features))

    def _part(self, name: str, options: Options, make: Callable[[Picture], Part]) -> Part:
        return self._parts.get((name, options.preparation), lambda: make(self.picture(options)))
