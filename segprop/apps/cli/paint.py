"""What `segprop paint` does."""

import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import click

from segprop.apps.cli.options import check_needs, was_given
from segprop.apps.cli.terminal import remark
from segprop.apps.paint.clip_folder import ClipFolder
from segprop.apps.paint.folder import PhotoFolder
from segprop.apps.paint.frames import Reader
from segprop.apps.paint.server import start
from segprop.segmentation.options import Options


def run(
    source: Path,
    scribbles: Path | None,
    masks: Path | None,
    mask_holds: str,
    palette: str | None,
    axes: str | None,
    series: int | None,
    port: int | None,
    no_browser: bool,
    **choices: str,
) -> None:
    given = {name: value for name, value in choices.items() if was_given(name)}
    Options.of(given)  # a wrong name is refused here, and not on the page
    if (reader := Reader(axes, series)) != Reader() and source.is_dir():
        raise click.UsageError("--series and --axes are for one file; give that in place of the folder")
    check_needs(series=("--scribbles, as each series has strokes of its own", scribbles))
    if (in_time := reader.is_clip(source)) and masks:
        raise click.UsageError("--masks reviews photos; give a clip's masks to segprop track")
    photos = (
        ClipFolder(source, scribbles, palette, reader)
        if in_time
        else PhotoFolder(source, scribbles, masks, mask_holds, palette, reader)
    )
    if given:
        photos.choose(given)
    server, address = start(photos, port)
    click.echo(address)
    remark(f"Strokes are saved in {click.format_filename(photos.scribbles)}. Ctrl-C stops.")
    if not no_browser:
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.serve_forever()
