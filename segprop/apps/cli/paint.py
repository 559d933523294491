"""What `segprop paint` does."""

import webbrowser
from contextlib import suppress
from pathlib import Path
from threading import Thread

import click

from segprop.apps.cli.options import was_given
from segprop.apps.cli.terminal import remark
from segprop.apps.paint.clip_folder import ClipFolder
from segprop.apps.paint.folder import PhotoFolder
from segprop.apps.paint.frames import is_clip
from segprop.apps.paint.server import start
from segprop.segmentation.options import Options


def run(
    source: Path,
    scribbles: Path | None,
    masks: Path | None,
    mask_holds: str,
    palette: str | None,
    port: int | None,
    no_browser: bool,
    **choices: str,
) -> None:
    given = {name: value for name, value in choices.items() if was_given(name)}
    Options.of(given)  # a wrong name is refused here, and not on the page
    if (in_time := is_clip(source)) and masks:
        raise click.UsageError("--masks reviews photos; give a clip's masks to segprop track")
    photos = (ClipFolder if in_time else PhotoFolder)(source, scribbles, masks, mask_holds, palette)
    if given:
        photos.choose(given)
    server, address = start(photos, port)
    click.echo(address)
    remark(f"Strokes are saved in {click.format_filename(photos.scribbles)}. Ctrl-C stops.")
    if not no_browser:
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.serve_forever()
