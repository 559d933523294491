"""Which outputs are wanted, and where they go."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from segprop.core.annotations import Annotations
from segprop.core.errors import InputError
from segprop.core.image import Image
from segprop.io.exports import yolo
from segprop.io.masks import check_mask_path, natural_suffix
from segprop.workflows.instances import object_classes, yields_objects
from segprop.workflows.measuring import Counting
from segprop.workflows.outputs import OUTPUTS, Cutting

ANY = ".*"  # in place of a suffix: whichever turns out to suit the inputs
OF_OBJECTS = ("objects", "measurements")
MAX_PNG_OBJECTS = 65535


@dataclass(frozen=True)
class Request:
    targets: Mapping[str, Path] = field(default_factory=dict)
    """By kind of output."""
    cutting: Cutting = field(default_factory=Cutting)
    counting: Counting = field(default_factory=Counting)
    with_objects: Mapping[str, Path] = field(default_factory=dict)
    """More targets, for a picture that has objects, and whose format suits it."""
    per_class: Path | None = None
    """A folder for each class's own mask."""

    def paths(self, image: Image, annotations: Annotations, largest_number: int = 0) -> dict[str, Path]:
        """By kind. A format that cannot hold its output is refused."""
        targets, ndim = dict(self.targets), len(image.shape)
        if yields_objects(annotations, self.counting):
            targets |= {kind: path for kind, path in self.with_objects.items() if _suffixes(kind, ndim)}
        else:
            refuse_without_objects(targets)
        paths = {kind: _complete(kind, path, image, annotations) for kind, path in targets.items()}
        if largest_number > MAX_PNG_OBJECTS and "objects" in paths and paths["objects"].suffix == ".png":
            paths["objects"] = paths["objects"].with_suffix(".tif")
        if (path := paths.get("cutout")) and path.suffix.lower() != ".png" and not self.cutting.background:
            raise InputError(
                f"{path}: JPEG has no transparency; end its name in .png, or give --cutout-background"
            )
        if "yolo_labels" in paths:
            self._check_data_set(paths.get("yolo_data"), annotations)
        return paths

    def class_paths(self, stem: str, image: Image, annotations: Annotations) -> dict[int, Path]:
        if self.per_class is None:
            return {}
        suffix = natural_suffix(0, len(image.shape), image.calibration)
        return {class_id: self.per_class / f"{stem}_{class_id}{suffix}" for class_id in annotations.ids}

    def check_classes(self, ids: list[int], has_mask: bool = False) -> None:
        if missing := set(self.cutting.class_ids) - set(ids):
            raise InputError(f"no stroke has the id {min(missing)} to cut out; choose one of {ids}")
        if missing := set(self.counting.class_ids) - set(ids):
            remedy = f"choose one of {ids}" + ", or say what the mask holds with --mask-holds" * has_mask
            raise InputError(f"no class has the id {min(missing)} to split into objects; {remedy}")

    def _check_data_set(self, data: Path | None, annotations: Annotations) -> None:
        """Photos may be added to a YOLO set, but never so that its classes change under the others."""
        yolo.check_ids(ids := object_classes(annotations, self.counting))
        if data and data.is_file() and data.read_bytes() != yolo.encode_data(ids, annotations.names):
            raise InputError(f"{data}: it describes another data set; give --yolo a new folder, or use batch")


def in_folders(out: Path, kinds: Iterable[str], name: str) -> dict[str, Path]:
    """The targets of one picture among many."""
    return {kind: out / OUTPUTS[kind].folder / f"{name}{ANY}" for kind in kinds}


def refuse_without_objects(kinds: Iterable[str]) -> None:
    if flag := next(filter(None, (OUTPUTS[kind].objects_flag for kind in kinds)), None):
        raise InputError(f"--{flag} writes objects; give boxes, or name their class with --objects ID")


def _suffixes(kind: str, ndim: int) -> tuple[str, ...]:
    return OUTPUTS[kind].suffixes if ndim == 2 else OUTPUTS[kind].stack_suffixes


def _complete(kind: str, path: Path, image: Image, annotations: Annotations) -> Path:
    output, allowed = OUTPUTS[kind], _suffixes(kind, len(image.shape))
    flag = output.objects_flag or kind.replace("_", "-")
    if not allowed and kind != "mask":
        suited = "stacks, not flat pictures" if len(image.shape) == 2 else "flat pictures, not stacks"
        raise InputError(f"{path}: --{flag} is for {suited}; leave it out")
    if path.suffix == ANY:
        choose = output.default_suffix
        path = path.with_name(path.stem + (choose(image, annotations) if choose else allowed[0]))
    if kind == "mask":
        check_mask_path(path, max(annotations.ids), len(image.shape))
    elif not path.name.lower().endswith(allowed):
        raise InputError(f"{path}: --{flag} cannot write this format; end its name in {', '.join(allowed)}")
    return path
