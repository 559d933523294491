"""From the flags that were given to the library's own values."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import segprop
from segprop.io.annotations import read_choices
from segprop.segmentation.options import PARAMETERS, Options
from segprop.workflows.measuring import Counting
from segprop.workflows.outputs import OUTPUTS, Cutting

CUTTING = ("cutout_class", "cutout_crop", "cutout_background")


def take_options(flags: dict[str, Any], scribbles: Path | None = None) -> Options:
    """Remove the flags that decide a mask. What the painting page chose stands in for those not given."""

    names = [name for name in (*PARAMETERS, *Options.__annotations__) if name in flags]
    given = {name: value for name in names if (value := flags.pop(name)) is not None and was_given(name)}
    if "model" in given:
        given["model"] = segprop.load_model(given["model"])  # imported only now
    saved = read_choices(scribbles)
    if "objects" in flags and not was_given("objects"):
        flags["objects"] = saved.get("objects", ())
    return Options.of(saved, **given)


def was_given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT


def check_needs(**needs: tuple[str, object]) -> None:
    """Refuse a flag that says how to read an input which is not given. Each comes with that input's flag."""
    for name, (flag, given) in needs.items():
        if was_given(name) and not given:
            raise click.UsageError(f"--{name.replace('_', '-')} needs {flag}")


def take_counting(options: dict[str, Any]) -> Counting:
    """Remove `--objects`, `--skeleton` and `--min-size` from `options`."""

    skeletons = tuple(sorted(set(options.pop("skeleton"))))
    counting = Counting(
        tuple(sorted({*options.pop("objects"), *skeletons})), options.pop("min_size"), skeletons
    )
    if counting.min_size is not None and not counting.class_ids:
        raise click.UsageError("--min-size needs --objects ID")
    return counting


def take_cutting(options: dict[str, Any]) -> Cutting:
    """Remove the cutout's flags from `options`."""

    class_ids, crop, background = (options.pop(name) for name in CUTTING)
    return Cutting(tuple(sorted(set(class_ids))), crop, background)


def take_extras(flags: dict[str, Any]) -> tuple[str, ...]:
    """The kinds of output whose folder is asked for, as by `--overlays`."""
    asked = {kind for kind, output in OUTPUTS.items() if flags.pop(output.folder, False)}
    return tuple(sorted(asked | ({"cutout"} if cutting_flag() else set())))


def cutting_flag() -> str | None:
    """One of the cutout's flags that was given."""
    return next((f"--{name.replace('_', '-')}" for name in CUTTING if was_given(name)), None)
