"""Find the frame that each file of marks belongs to, by name or by number."""

import filecmp
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from segprop.core.errors import InputError
from segprop.io.folders import fold_name, list_pictures
from segprop.io.frames.clip import Clip
from segprop.io.frames.folder import natural_key
from segprop.io.images.formats import RARE_SUFFIXES, SUFFIXES
from segprop.io.shapes.reading import list_annotations, read_one_file, read_shape_lists
from segprop.io.shapes.shapes import SUFFIXES as ANNOTATION_SUFFIXES
from segprop.io.shapes.shapes import ShapeList, is_annotation


class Pairing:
    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._by_name = {fold_name(name): index for index, name in enumerate(clip.ids)}
        self._by_number: dict[str | int, list[int]] = defaultdict(list)
        for index, name in enumerate(clip.ids):
            if len(parts := natural_key(name)) > 1:
                self._by_number[parts[-2]].append(index)
        # Without its separator, clip2.png would pass for a frame of clip.mp4.
        own = re.escape(fold_name(clip.path.stem))
        self._numbered = re.compile(rf"(?:{own}[ _.-]+)?(?:(?:frame|t)[ _.-]*)?(\d+)")

    def pictures(self, scribbles: Path, ending: str = "") -> dict[int, Path]:
        """Without copies of the frames, which annotators keep beside their files. Names may have `ending`."""
        if is_annotation(scribbles):
            return {}
        paths = [scribbles] if scribbles.is_file() else list_pictures(scribbles)
        placed = ((self._find(path.stem, path, ending), path) for path in paths if not self._is_clip(path))
        pairs = [(index, path) for index, path in placed if not self._is_copy(path, index)]
        self._check_one_each(pairs)
        return dict(pairs)

    def annotations(self, scribbles: Path) -> dict[int, ShapeList]:
        """A frame that is listed with no shapes is simply not marked."""
        if is_annotation(scribbles):
            listed = read_one_file(scribbles)
        else:
            listed = read_shape_lists(list_annotations(scribbles)) if scribbles.is_dir() else []
        if faulty := next((each for each in listed if each.fault), None):
            raise InputError(f"{faulty.path}: {faulty.fault}")
        pairs = [(self._find(_stem(each.photo), each.path), each) for each in listed if each.shapes]
        self._check_one_each((index, each.path) for index, each in pairs)
        return dict(pairs)

    def _find(self, name: str, path: Path, ending: str = "") -> int:
        name = name if fold_name(name) in self._by_name else name.removesuffix(ending)
        if (index := self._by_name.get(fold_name(name))) is not None:
            return index
        numbered = self._numbered.fullmatch(fold_name(name))
        if numbered and len(found := self._by_number[int(numbered[1])]) == 1:
            return found[0]
        clip = self._clip
        raise InputError(
            f"{path}: {name!r} matches no frame of {clip.path}, whose frames are named "
            f"{clip.ids[0]} to {clip.ids[-1]}; name it after its frame, or move it away"
        )

    def _is_clip(self, path: Path) -> bool:
        return path.is_file() and path.samefile(self._clip.path)

    def _is_copy(self, path: Path, index: int) -> bool:
        frame = self._clip.files[index]
        return path.is_file() and frame.is_file() and filecmp.cmp(path, frame, shallow=False)

    def _check_one_each(self, pairs: Iterable[tuple[int, Path]]) -> None:
        seen: dict[int, Path] = {}
        for index, path in pairs:
            if index in seen:
                raise InputError(
                    f"{seen[index]} and {path.name} both mark frame {self._clip.ids[index]}; keep one of them"
                )
            seen[index] = path


def _stem(photo: str) -> str:
    name = PureWindowsPath(photo)  # which takes either slash
    return (
        name.stem if name.suffix.lower() in (*ANNOTATION_SUFFIXES, *SUFFIXES, *RARE_SUFFIXES) else name.name
    )
