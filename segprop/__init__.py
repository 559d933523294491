"""Draw a few strokes on a photo and get a mask."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from segprop.errors import ConvergenceWarning, InputError

if TYPE_CHECKING:
    from segprop.segmentation.result import Result
    from segprop.segmentation.segmenter import Segmenter, segment

__version__ = "0.2.0"
__all__ = ["ConvergenceWarning", "InputError", "Result", "Segmenter", "segment"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `segprop --help` loads no numerical library.
    if name in ("Result", "Segmenter", "segment"):
        return getattr(import_module("segprop.segmentation.segmenter"), name)
    if name in ("estimators", "methods"):
        return import_module(f"segprop.{name}")
    raise AttributeError(f"module 'segprop' has no attribute {name!r}")
