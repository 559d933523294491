"""One line that says how things stand, or what is wrong."""

from collections.abc import Iterator
from contextlib import contextmanager

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QLabel

from segprop.core.errors import InputError, MissingExtraError, one_line

ERROR_STYLE = "color: #f0643c"  # legible on the dark theme and the light


class StatusLabel(QLabel):
    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)  # it holds the names of layers and files
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(True)
        self.setMinimumWidth(1)  # or a long path would widen the dock

    def say(self, news: str | Exception) -> None:
        if isinstance(news, str):
            self.setText(news)
        elif isinstance(news, InputError | MissingExtraError | OSError):
            self.setText(one_line(news))
        else:
            self.setText(f"{type(news).__name__}: {one_line(news)}")
        self.setStyleSheet("" if isinstance(news, str) else ERROR_STYLE)

    @contextmanager
    def telling_errors(self) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            self.say(error)
