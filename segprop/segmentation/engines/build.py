"""The one place where engines are built. Those that a run may not need are imported only here."""

from typing import Literal, overload

from segprop.features.superpixel_features import SuperpixelFeatures
from segprop.features.transform import HasFeatures
from segprop.segmentation.engines import Engine, EngineName
from segprop.segmentation.engines.superpixels import SuperpixelEngine


@overload
def build_engine(
    name: Literal["superpixels"],
    picture: HasFeatures,
    neighbours: int | None = None,
    position: float | None = None,
    measures: SuperpixelFeatures | None = None,
) -> SuperpixelEngine: ...
@overload
def build_engine(
    name: EngineName, picture: HasFeatures, neighbours: int | None = None, position: float | None = None
) -> Engine: ...
def build_engine(
    name: EngineName,
    picture: HasFeatures,
    neighbours: int | None = None,
    position: float | None = None,
    measures: SuperpixelFeatures | None = None,
) -> Engine:
    """`measures` are the picture's own, if they have been measured already."""
    if name == "superpixels":
        return SuperpixelEngine(picture.features, neighbours, position, measures)
    if name == "pixels":
        from segprop.segmentation.engines.pixels import PixelEngine

        return PixelEngine(picture.features, neighbours, position)
    from segprop.segmentation.engines.band import BandEngine

    return BandEngine(picture)
