"""The one list of classes. Each change is made to what the file holds now, so none undoes another."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import count
from pathlib import Path
from threading import RLock

from segprop.core.palette import BRIGHT, NAMED, default_colours, family
from segprop.io.atomic import write_files
from segprop.io.classes import MAX_ID, Legend, Style, fold_class, read_class_file

BACKGROUND = "Background"
FIRST = Legend({1: Style("Object", NAMED["red"]), 2: Style(BACKGROUND, NAMED["blue"])}, background=2)


class ClassList:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = RLock()
        """Held for any change to the folder."""

    def read(self) -> Legend:
        return read_class_file(self.path) or FIRST

    def change(self, make: Callable[[Legend], Legend] = lambda legend: legend) -> Legend:
        """The one way to the file. The first classes are in none until then."""
        with self.lock:
            if (legend := make(self.read())) != read_class_file(self.path):
                write_files({self.path: legend.encode()})
            return legend

    def include(self, ids: Collection[int], with_background: bool = False) -> Legend:
        """Marks from elsewhere may have ids that have no name yet, and boxes need a class for the rest."""

        def completed(legend: Legend) -> Legend:
            for class_id in sorted(set(ids) - {*legend.classes, *legend.merged}):
                legend = with_class(legend, class_id)
            return with_rest(legend) if with_background else legend

        legend = self.read()
        return legend if completed(legend) == legend else self.change(completed)


def with_class(legend: Legend, class_id: int, name: str = "") -> Legend:
    """With a name and, while there is one, a hue of its own, by which an editor's strokes are told apart."""
    usual, taken = unnamed(class_id), set(map(family, legend.colours.values()))
    colour = next((each for each in (usual.colour, *BRIGHT) if family(each) not in taken), usual.colour)
    names = (f"{name or usual.name}{f' ({number})' * (number > 1)}" for number in count(1))
    style = Style(next(each for each in names if class_called(legend, each) is None), colour)
    return replace(legend, classes=dict(sorted((legend.classes | {class_id: style}).items())))


def with_rest(legend: Legend) -> Legend:
    """With a background, if it has none."""
    if legend.background is not None:
        return legend
    return replace(with_class(legend, legend.unused_id, BACKGROUND), background=legend.unused_id)


def class_called(legend: Legend, name: str) -> int | None:
    return next((key for key, own in legend.names.items() if fold_class(own) == fold_class(name)), None)


def unnamed(class_id: int) -> Style:
    return Style(f"Class {class_id}", default_colours(range(MAX_ID + 1))[class_id])
