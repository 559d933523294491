"""The masks before each edit, so that an undo gives them back exactly, even across a restart."""

import json
import re
from contextlib import suppress
from pathlib import Path

from segprop.io.classes import Legend
from segprop.io.extras import Extras

MOST_STEPS = 300


class UndoStore:
    """The page names each step, beginning with the time. None of this is work, so it may be lost."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, step: object, before: Extras) -> None:
        with suppress(OSError, ValueError):
            self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(exist_ok=True)
            with self._path(step).open("xb") as file:  # an edit that is sent twice keeps its first
                file.write(Extras(accepted=before.accepted, mask=before.mask).encode())
            for old in sorted(self._folder.iterdir(), key=str)[:-MOST_STEPS]:
                old.unlink()

    def recall(self, step: object, legend: Legend) -> Extras | None:
        with suppress(OSError, ValueError):
            return Extras.parse(json.loads(self._path(step).read_bytes())).renumbered(
                legend.merged, legend.heirs
            )
        return None

    def _path(self, step: object) -> Path:
        if not (isinstance(step, str) and re.fullmatch("[0-9a-z-]{1,60}", step)):
            raise ValueError("no step")
        return self._folder / step
