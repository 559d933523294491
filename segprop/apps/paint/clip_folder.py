"""A clip as a folder of frames. Its work is a painted folder, which `segprop track` reads."""

from pathlib import Path
from typing import Any

from segprop.apps.paint.folder import Entry, PhotoFolder
from segprop.apps.paint.frames import Reader
from segprop.apps.paint.photo import OpenPhoto
from segprop.apps.paint.store import Work
from segprop.core.errors import InputError
from segprop.io.atomic import write_files
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import ANCHOR, read_anchor
from segprop.io.images.formats import SUFFIXES, stem_of, suffix_of


class OpenFrame(OpenPhoto):
    """Only its marks are saved. A mask of those alone would overrule what is tracked."""

    def edit(self, strokes: Path, edit: Any, *rest: Any, **named: Any) -> Any:
        edit = edit | {"afresh": True} if isinstance(edit, dict) else edit
        return super().edit(strokes, edit, *rest, **named)

    def _solve_ahead(self, work: Work) -> None:
        pass


class ClipFolder(PhotoFolder):
    def __init__(self, source: Path, scribbles: Path | None, palette: str | None, reader: Reader) -> None:
        if scribbles and suffix_of(scribbles) in SUFFIXES:
            raise InputError(f"{scribbles}: the strokes of a clip need a folder of their own; name one")
        if len(reader.clip(source).sample.shape) != 2:
            raise InputError(f"{source}: painting on 3-D stacks is not here yet; use segprop track")
        scribbles = scribbles or source.with_name(f"{stem_of(source)}-scribbles")
        super().__init__(source, scribbles, palette=palette, reader=reader)

    @property
    def clip(self) -> Clip:
        return self.reader.clip(self.source)

    def keep_anchor(self, painted: list[str], last: str) -> None:
        """Or two dabs that correct an earlier frame would be all that the clip is tracked from."""
        is_known = read_anchor(self.clip, self.folder) is not None
        if painted == [last] or (painted and not is_known):
            write_files({self.folder / ANCHOR: f"{painted[0]}\n".encode()})

    def _list_photos(self, _: object) -> dict[str, Entry]:
        clip = self.clip
        entries = (Entry(self.source / clip.file_name(index), None) for index in range(len(clip)))
        return {each.key: each for each in entries}

    def _read(self, image: Path) -> OpenPhoto:
        return OpenFrame(image, self.reader.picture(image), self.class_list)
