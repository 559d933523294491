from contextlib import suppress
from pathlib import Path

import click

from segprop.commands import options
from segprop.commands.options import PATH
from segprop.commands.terminal import remark


@click.command()
@click.argument("source", metavar="IMAGE_OR_DIR", type=PATH)
@click.option(
    "--scribbles",
    type=PATH,
    help="Where strokes go: a folder, or a .png for one photo.  [default: scribbles/ beside the photos]",
)
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.method
@options.features
def paint(
    source: Path, scribbles: Path | None, port: int | None, no_browser: bool, method: str, features: str
) -> None:
    """Paint strokes in the browser and watch the mask follow."""
    import secrets
    import webbrowser
    from threading import Thread

    from segprop.jobs.settings import Settings
    from segprop.methods import make_method
    from segprop.paint.album import Album
    from segprop.paint.server import listen, make_app

    Settings(make_method(method), features)  # a wrong name is refused here, and not on the page
    album, token = Album(source, scribbles), secrets.token_urlsafe(24)
    server = listen(make_app(album, method, features, token), port or 0)
    address = f"http://127.0.0.1:{server.port}/{token}/"
    click.echo(address)
    remark(f"Strokes are saved in {click.format_filename(album.scribbles)}. Ctrl-C stops.")
    if not no_browser:
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.serve_forever()
