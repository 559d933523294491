"""Draw a few strokes on a photo and get a mask."""

import lazy_loader

__version__ = "0.5.0"

# The names are in __init__.pyi. They load on first use, so that `segprop --help` needs no numerical library.
__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name != "estimators"]  # it needs an extra


def __dir__() -> list[str]:
    return __all__
