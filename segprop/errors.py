"""What segprop raises and warns."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The call or an input is wrong. The message gives the cause and the remedy."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


class ConvergenceWarning(UserWarning):
    """A solve stopped before the labels were settled."""


class UnreachedWarning(UserWarning):
    """Some points lie in a part of the graph that holds no label."""


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Put a file's name in front of any complaint about its contents."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into the command that mends it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs the '{extra}' extra ({error.name} is missing); "
            f'in the segprop folder, run: pip install ".[{extra}]"'
        ) from error


def one_line(error: BaseException) -> str:
    """A message fit for a terminal, whatever characters a file's name has brought into it."""
    text = str(error) or type(error).__name__
    if isinstance(error, OSError) and error.filename and error.strerror:
        text = f"{error.filename}: {error.strerror}"
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
