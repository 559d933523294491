"""One self-contained HTML page."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from PIL import Image

from segprop.evaluation.plots import plot_effort, plot_spread
from segprop.evaluation.statistics import Rows, plus_minus, score_names
from segprop.files.pillow import with_picture
from segprop.pictures.figure import encode_figure

GALLERY_IMAGES = 300  # the worst, so that the page stays light however large the data set
THUMBNAIL = 320


def render_report(summary: Mapping[str, Any], rows: Mapping[str, Rows], out: Path) -> bytes:
    plots = {"spread": plot_spread(rows)} if rows else {}
    if "interaction" in summary:
        plots["effort"] = plot_effort(summary["interaction"], summary["correction"])
    names = score_names(next(iter(rows.values()), []))
    images = sorted(zip(*rows.values(), strict=True), key=lambda image: image[0][next(iter(names))])
    environment = Environment(loader=PackageLoader("segprop.evaluation", "."), autoescape=True)
    environment.filters["plus_minus"] = plus_minus
    page = environment.get_template("report.html").render(
        summary,
        names=names,
        methods=list(rows),
        plots={name: _embed(encode_figure(plot, ".png"), "png") for name, plot in plots.items()},
        gallery=images[:GALLERY_IMAGES],
        thumbnail=lambda row: with_picture(out / row["overlay"], _thumbnail),
    )
    return page.encode(errors="backslashreplace")


def _thumbnail(picture: Image.Image) -> str:
    picture.thumbnail((THUMBNAIL, THUMBNAIL))
    picture.save(buffer := io.BytesIO(), "JPEG", quality=75)
    return _embed(buffer.getvalue(), "jpeg")


def _embed(contents: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(contents).decode()}"
