"""The program: its commands, and how it ends."""

import io
import logging
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

from segprop import __version__
from segprop.apps.cli.usage import batch, crop, evaluate, fetch, learn, paint, score, scribble, segment, track
from segprop.core.errors import InputError, MissingExtraError, one_line
from segprop.io.atomic import DISK_FULL

NO_SPACE = "the disk is full; free some space or choose another place with -o, and run again"


class Remarks(logging.Handler):
    """What the library says while the user waits."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(one_line(Warning(record.getMessage())), err=True)


@click.group(
    commands=[
        each.command for each in (segment, paint, learn, crop, batch, track, evaluate, score, scribble, fetch)
    ],
    epilog="Try: segprop paint photos, or segprop segment photo.jpg --scribbles strokes.png",
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 100},
)
@click.version_option(__version__, prog_name="segprop")
def cli() -> None:
    """Draw a few strokes on a photo and get a mask."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Exit with 0 when done, 1 when the work failed, and 2 when the call or an input was wrong."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows has no character for most names
            stream.reconfigure(errors="backslashreplace")
    log = logging.getLogger("segprop.waiting")
    log.handlers = [Remarks()]
    log.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: click.echo(f"warning: {message}", err=True)
            sys.exit(cli.main(arguments, "segprop", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "segprop"
        _fail(InputError(f"{error.format_message().rstrip('.?')}; see '{command} --help'"), 2)
    except (InputError, MissingExtraError) as error:
        _fail(error, 2)
    except OSError as error:
        if error.errno in DISK_FULL:
            error = OSError(f"{error.filename or 'an output'}: {NO_SPACE}")
        _fail(error, 1)
    except MemoryError:
        _fail(MemoryError("out of memory; scale the image down, or close other programs"), 1)
    except click.Abort:
        _fail(InterruptedError("interrupted; what was finished is kept"), 130)


def _fail(error: Exception, status: int) -> NoReturn:
    click.echo(f"segprop: {one_line(error)}", err=True)
    sys.exit(status)
