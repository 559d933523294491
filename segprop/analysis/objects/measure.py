"""The size, place, shape and brightness of objects, as the rows of a table."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from segprop.analysis.objects.nesting import Contents, contents_of, enclosing
from segprop.analysis.objects.shape import boundary_size, solidity
from segprop.analysis.objects.skeleton import measure_skeleton
from segprop.analysis.objects.tally import Tally
from segprop.core.arrays.tiles import relative, widened
from segprop.core.calibration import Calibration
from segprop.core.objects import Object, Objects, size_name

SKELETON = ("skeleton_length", "mean_width", "junctions")
ROWS_AT_ONCE = 20_000


class ShapeMeasures(NamedTuple):
    """What only an object's whole mask can tell. The skeleton is measured if it is asked for."""

    boundary: float | None = None
    solidity: float | None = None
    skeleton_length: float | None = None
    mean_width: float | None = None
    junctions: int | None = None
    contents: Contents | None = None


@dataclass(frozen=True)
class Measurer:
    """How the objects of one picture are measured."""

    shape: tuple[int, ...]
    channels: int
    scale: Calibration
    skeletons: Collection[int] = ()
    """The classes that are measured along their centre lines."""

    @property
    def columns(self) -> list[str]:
        axes, channels = "xyz"[: len(self.shape)], range(1, self.channels + 1)
        return [
            size_name(len(axes)),
            *(f"centre_{axis}" for axis in axes),
            *(f"{axis}{end}" for end in "01" for axis in axes),
            *("length", "width", "roundness", "on_edge"),
            *(f"mean_{channel}" for channel in channels),
            *(f"{name}_{channel}" for name in ("sum", "min", "max", "std") for channel in channels),
            *(self._boundary, "solidity", "inside"),
            *(SKELETON if self.skeletons else ()),
        ]

    def measure(self, objects: Objects, pixels: np.ndarray) -> Iterator[dict[str, float | None]]:
        """A row for each object. `pixels` has its channels last."""
        if not objects:
            return iter(())
        tally, class_ids = Tally.of_objects(objects, pixels), [each.class_id for each in objects]
        numbers = _small_over_large(objects, tally.sizes) if len(set(class_ids)) > 1 else None
        shapes = [
            self.shape_of(each, number, None if numbers is None else numbers[self.around(each.box)])
            for number, each in enumerate(objects, 1)
        ]
        return self.rows(tally, shapes, class_ids, objects.numbering())

    def around(self, box: tuple[slice, ...]) -> tuple[slice, ...]:
        return widened(box, [1] * len(box), self.shape)

    def shape_of(self, one: Object, number: int, numbers: np.ndarray | None) -> ShapeMeasures:
        """`numbers` are the objects `around` its box, if any may lie inside it."""
        middle = ((span.start + span.stop - 1) / 2 for span in one.box[-2:])
        steps = self.scale.steps_at(*middle).tolist() if self.scale.by_row else self.scale.steps
        shape = ShapeMeasures(boundary_size(one.mask, steps), solidity(one.mask))
        if one.class_id in self.skeletons:
            length, junctions = measure_skeleton(one.mask, steps)
            section = np.count_nonzero(one.mask) * math.prod(steps) / length
            width = section if one.mask.ndim == 2 else 2 * math.sqrt(section / math.pi)
            shape = shape._replace(skeleton_length=length, mean_width=width, junctions=junctions)
        if numbers is not None:
            mask = np.zeros(numbers.shape, bool)
            mask[relative(one.box, self.around(one.box))] = one.mask
            shape = shape._replace(contents=contents_of(mask, numbers, number))
        return shape

    def rows(
        self,
        tally: Tally,
        shapes: Sequence[ShapeMeasures],
        class_ids: Sequence[int],
        numbering: Sequence[int],
    ) -> Iterator[dict[str, Any]]:
        contents = {number: each.contents for number, each in enumerate(shapes, 1) if each.contents}
        inside = {inner: numbering[outer - 1] for inner, outer in enclosing(contents, class_ids).items()}
        names = self._boundary, "solidity", *SKELETON
        for start in range(0, len(shapes), ROWS_AT_ONCE):
            columns = tally.only(np.s_[start : start + ROWS_AT_ONCE]).measurements(self.shape, self.scale)
            for index, cells in enumerate(
                zip(*(each.tolist() for each in columns.values()), strict=True), start
            ):
                row = {name: cell for name, cell in zip(columns, cells, strict=True) if not math.isnan(cell)}
                row |= {
                    "object": numbering[index],
                    "class": class_ids[index],
                    "inside": inside.get(index + 1),
                }
                yield row | dict(zip(names, shapes[index], strict=False))

    @property
    def _boundary(self) -> str:
        return "perimeter" if len(self.shape) == 2 else "surface"


def _small_over_large(objects: Objects, sizes: np.ndarray) -> np.ndarray:
    order = np.argsort(-sizes, kind="stable")
    return Objects(objects.shape, tuple(objects.members[index] for index in order)).numbers(
        (order + 1).tolist()
    )
