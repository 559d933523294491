"""Everything besides the files that decides a mask."""

from dataclasses import dataclass, field
from pathlib import Path

from segprop.errors import blaming
from segprop.features.backbone import COLOUR_ONLY, load_model
from segprop.files.photos import Photo, read_photo
from segprop.files.resize import resize_photo, resize_scribbles
from segprop.files.scribbles import Scribbles, read_scribbles
from segprop.methods import EFTP
from segprop.methods.base import Method
from segprop.segmentation.segmenter import Segmenter


@dataclass(frozen=True)
class Settings:
    method: Method = field(default_factory=EFTP)
    features: str = COLOUR_ONLY
    size: int | None = None
    unmarked: int | None = None
    axes: str | None = None
    spacing: tuple[float, ...] | None = None
    exact: bool = False

    def __post_init__(self) -> None:
        if self.features != COLOUR_ONLY:
            load_model(self.features)  # so that a wrong name is said once, and not for every photo

    def read(self, image: Path, scribbles: Path) -> tuple[Photo, Scribbles]:
        """The photo and its strokes, as they are saved."""
        photo = read_photo(image, self.axes, self.spacing)
        return photo, read_scribbles(scribbles, photo, self.unmarked)

    def resize(self, image: Path, photo: Photo, scribbles: Scribbles) -> tuple[Photo, Scribbles]:
        if self.size is None:
            return photo, scribbles
        with blaming(image):
            return resize_photo(photo, self.size), resize_scribbles(scribbles, self.size)

    def segmenter(self, photo: Photo) -> Segmenter:
        return Segmenter(
            photo.pixels, self.method, features=self.features, channel_axis=-1, spacing=photo.spacing
        )
