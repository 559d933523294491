"""Segment one photo: the one path from files to outputs, which `segment` and `batch` both take."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.arguments import Progress, files_of
from segprop.core.errors import InputError, blaming
from segprop.io.atomic import check_outputs
from segprop.io.images.formats import stem_of
from segprop.io.masks import format_suffix
from segprop.segmentation.options import Options
from segprop.segmentation.prepared import PreparedImage
from segprop.segmentation.solve import solve
from segprop.workflows.inputs import Sources
from segprop.workflows.outputs import Outputs
from segprop.workflows.request import Request

if TYPE_CHECKING:
    from segprop.io.truth import Truth


@dataclass(frozen=True)
class Segmented:
    """A finished photo, of which nothing is written yet."""

    outputs: Outputs
    paths: dict[str, Path]
    class_paths: dict[int, Path]
    truth: "Truth | None"
    description: str
    """Of its classes, and where they came from."""

    def files(self) -> dict[Path, bytes]:
        outputs, result = self.outputs, self.outputs.result
        files = outputs.files(self.paths)
        for class_id, path in self.class_paths.items():
            white = (result.numbers == result.annotations.number(class_id)) * np.uint8(255)
            files[path] = outputs.picture(white, format_suffix(path))
        return files

    def scores(self) -> dict[str, float]:
        if self.truth is None:
            return {}
        from segprop.analysis.scores import score  # slow to import

        truth = self.truth
        return (
            score(self.outputs.result.labels, truth.segmentations, truth.ignore, truth.by_id) | truth.left_out
        )


def segment_photo(
    sources: Sources, options: Options, request: Request, progress: Progress | None = None
) -> Segmented:
    """Whatever can be refused is refused before the solve."""
    image, annotations, truth = sources.read(options)
    if annotations is None:
        raise InputError(f"{sources.image}: nothing says what its classes are; give --scribbles")
    paths = request.paths(image, annotations)
    class_paths = request.class_paths(stem_of(sources.image), image, annotations)
    read = [*image.files, *annotations.files, *files_of(sources.truth)]
    check_outputs([*paths.values(), *class_paths.values()], read)
    with blaming(sources.image):
        # A class of the folder that this photo lacks has no objects here, but it cannot be cut out.
        named = annotations.names.keys() - set(request.cutting.class_ids)
        request.check_classes(sorted({*annotations.ids, *named}), sources.mask is not None)
        result = solve(PreparedImage(image), annotations, options, progress)
    outputs = Outputs(result, request.cutting, request.counting)
    if outputs.found:  # their numbers choose their format
        paths = request.paths(image, annotations, max(outputs.found.numbering()))
        check_outputs(paths.values(), read)
    return Segmented(outputs, paths, class_paths, truth, _describe(annotations, options))


def _describe(annotations: Annotations, options: Options) -> str:
    if not options.model:
        return annotations.describe()
    known, stroked = options.model.classes.tolist(), sum(annotations.counts)
    parts = [f"{len(known)} classes from the model"]
    if stroked:
        parts.append(
            f"corrected by {stroked:,} px of strokes (id {', '.join(map(str, sorted(annotations.stroked)))})"
        )
    return "; ".join(parts + [f"id {each} is new to it" for each in annotations.ids if each not in known])
