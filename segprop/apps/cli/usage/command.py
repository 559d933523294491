"""A command whose help groups its flags and ends with examples."""

import gc
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import cache
from importlib import import_module
from importlib.util import LazyLoader, find_spec, module_from_spec
from types import ModuleType
from typing import Any

import click

from segprop.core.imports import no_collection


class Command(click.Command):
    """It is carried out by `run` in the module of its name, which is imported only then."""

    def __init__(
        self,
        name: str,
        summary: str,
        arguments: Sequence[click.Argument],
        groups: Mapping[str, Sequence[click.Option]],
        examples: Sequence[str],
        pictures: Sequence[str] = (),
    ) -> None:
        """The files of the flags in `pictures` are decoded during that import."""
        flags = [flag for group in groups.values() for flag in group]
        super().__init__(name, callback=self._run, params=[*arguments, *flags], help=summary)
        self._groups, self._examples, self._pictures = groups, examples, pictures

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, flags in self._groups.items():
            with formatter.section(title):
                formatter.write_dl(list(filter(None, (flag.get_help_record(ctx) for flag in flags))))

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            formatter.write("".join(f"  segprop {example}\n" for example in self._examples))

    def _run(self, **flags: Any) -> int | None:
        paths = [flags[name] for name in self._pictures if flags[name]]
        with _import("segprop.io.images.formats").prefetching(paths) if paths else nullcontext():
            return _import(f"segprop.apps.cli.{self.name}").run(**flags)


@cache
def _import(name: str) -> ModuleType:
    # OpenBLAS starts a thread for each core, and they spin while they wait for our small products.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with no_collection():
        _put_off_numpys_tools()
        module = import_module(name)
        gc.freeze()
    return module


def _put_off_numpys_tools() -> None:
    """SciPy copies all of NumPy's names, which would import these: a tenth of a short run."""
    import numpy

    for name in {"f2py", "testing"} - vars(numpy).keys():
        spec = find_spec(f"numpy.{name}")
        assert spec and spec.loader
        sys.modules[spec.name] = vars(numpy)[name] = module = module_from_spec(spec)
        LazyLoader(spec.loader).exec_module(module)


def option(*names: str, **details: Any) -> click.Option:
    return click.Option(names, **details)


def argument(name: str, **details: Any) -> click.Argument:
    return click.Argument([name], **details)
