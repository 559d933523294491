"""The key of a result: a digest of the options, the inputs and the code. It is reused only under that key."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import segprop
from segprop.features.backbone import COLOUR_ONLY, SAM, load_backbone, names_a_folder
from segprop.features.sam_network import load_sam
from segprop.io.writer import digest, digest_file
from segprop.segmentation.options import Options

LIBRARIES = ("numpy", "scipy", "pyamg", "scikit-image", "pillow", "pillow-heif", "tifffile", "imagecodecs")
NETWORK_LIBRARIES = ("torch", "transformers")


def describe_settings(options: Options, *choices: object) -> str:
    """Each choice needs a `repr` that tells all of it. A network is read, so call this once for a run."""
    model = options.model and options.model.digest
    return repr((replace(options, model=None), model, choices, _describe_features(str(options.features))))


def make_key(settings: str, files: Iterable[Path] = ()) -> str:
    contents = [(path.name, digest_file(path)) for path in files]
    return digest(ascii((describe_code(), settings, contents)).encode())


@cache
def describe_code() -> str:
    """Of this process, which on a cluster may differ from the one that asked."""
    return repr((segprop.__version__, _digest_source(Path(segprop.__file__).parent), _versions(LIBRARIES)))


def _describe_features(name: str) -> object:
    if name == COLOUR_ONLY:
        return None
    if names_a_folder(name):
        return _digest_source(Path(name)), _versions(NETWORK_LIBRARIES)
    networks = [load_backbone(name), *([load_sam()] if name == SAM else [])]
    return *(getattr(each.config, "_commit_hash", None) for each in networks), _versions(NETWORK_LIBRARIES)


def _digest_source(folder: Path) -> str:
    names = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    lasting = (
        name for name in names if not any(part.startswith((".", "__pycache__")) for part in name.parts)
    )
    return digest(ascii([(name.as_posix(), digest_file(folder / name)) for name in lasting]).encode())


def _versions(libraries: Iterable[str]) -> dict[str, str]:
    found = {}
    for name in libraries:
        with suppress(PackageNotFoundError):  # as in a frozen application
            found[name] = version(name)
    return found
