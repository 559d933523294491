"""What `segprop crop` does."""

from pathlib import Path

import click

from segprop.io.slides.opening import SlideFile
from segprop.workflows.slides.crop import save_crop


def run(
    image: Path,
    crop: tuple[int, ...] | None,
    output: Path,
    series: int | None,
    time: int | None,
    axes: str | None,
    spacing: tuple[float, ...] | None,
) -> None:
    save_crop(SlideFile(image, axes, spacing, series, time), crop, output)
    click.echo(click.format_filename(output))
