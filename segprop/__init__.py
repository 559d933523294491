"""Draw a few strokes on a photo and get a mask."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from segprop.errors import ConvergenceWarning, InputError

if TYPE_CHECKING:
    from segprop.api.segmenter import Segmenter, segment
    from segprop.learning.learn import learn
    from segprop.learning.loading import load_model
    from segprop.learning.model import Model
    from segprop.segmentation.result import Result
    from segprop.tracking.track import track

__version__ = "0.2.0"
__all__ = [
    "ConvergenceWarning",
    "InputError",
    "Model",
    "Result",
    "Segmenter",
    "learn",
    "load_model",
    "segment",
    "track",
]

# Imported on first use, so that `segprop --help` loads no numerical library.
_HOMES = {
    "Model": "learning.model",
    "Result": "segmentation.result",
    "Segmenter": "api.segmenter",
    "learn": "learning.learn",
    "load_model": "learning.loading",
    "segment": "api.segmenter",
    "track": "tracking.track",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"segprop.{_HOMES[name]}"), name)
    if name in ("estimators", "methods"):
        return import_module(f"segprop.{name}")
    raise AttributeError(f"module 'segprop' has no attribute {name!r}")
