"""Score a mask against the truth, as `segprop score` does."""

from numbers import Integral

from segprop.analysis import scores
from segprop.core.arguments import ImageLike
from segprop.core.errors import check_type
from segprop.io.images.raster import Raster
from segprop.io.truth import Ignore, read_pair
from segprop.segmentation.result import Result


def score(
    mask: "Result | ImageLike", truth: "Result | ImageLike", *, ignore: Ignore = "auto"
) -> dict[str, float]:
    """How well any tool's mask agrees with the truth, under the keys of `segprop score --json`.

    Args:
        mask: A result, an array of ids, a path or a Pillow image.
        truth: The same, or the path of a BSDS .mat.
        ignore: The truth's value that is left out of every score, or None. By default it follows the
            truth's coding, and a truth whose coding is ambiguous is refused.
    """
    if not (isinstance(ignore, str) and ignore == "auto"):
        check_type("ignore", ignore, Integral | None, 'a value of the truth, None or "auto"')
    labels, known = read_pair(
        _as_raster(mask) if isinstance(mask, Result) else mask,
        truth.labels if isinstance(truth, Result) else truth,
        ignore,
    )
    return scores.score(labels, known.segmentations, known.ignore, known.by_id) | known.left_out


def _as_raster(result: Result) -> Raster:
    return Raster(
        result.labels, "ZYX"[-result.labels.ndim :], calibration=result.image.calibration, no_data=0
    )
