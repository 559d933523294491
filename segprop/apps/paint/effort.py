"""How much of each suggestion the user had to correct. One that was accepted as it came proves nothing."""

from contextlib import suppress
from pathlib import Path

from segprop.apps.paint.folder import Entry, PhotoFolder
from segprop.apps.paint.sources import agreement, solve_work
from segprop.apps.paint.state import ServerState
from segprop.apps.paint.status import Status
from segprop.apps.paint.store import read_work
from segprop.apps.paint.worker import in_worker
from segprop.core.errors import InputError, MissingExtraError
from segprop.io.classes import Legend
from segprop.io.images.read import read_image

LATEST = 8  # accepted suggestions


class Effort:
    def __init__(self, photos: PhotoFolder, state: ServerState) -> None:
        self._photos, self._state = photos, state
        self._shares: dict[str, float | None] = state.recall("corrected", {})
        """By revision. None is for a mask without marks."""

    def is_up_to(self, found: dict[Entry, Status]) -> bool:
        return all(found[each].revision in self._shares for each in self._latest(found))

    def catch_up(self, found: dict[Entry, Status], legend: Legend) -> None:
        if self.is_up_to(found):
            return
        photos, shares = self._photos, {}
        for entry in self._latest(found):
            revision = found[entry].revision
            shares[revision] = self._shares.get(revision)
            if revision not in self._shares:
                with suppress(InputError, MissingExtraError, OSError):  # it is said when that photo is opened
                    shares[revision] = in_worker(_corrected, entry.image, photos.strokes(entry), legend)
        self._shares = shares
        self._state.keep("corrected", shares)

    def describe(self, found: dict[Entry, Status]) -> dict[str, object]:
        """The oldest comes first."""
        known, revisions = self._shares, (found[each].revision for each in self._latest(found))
        shares = [known[each] for each in revisions if each in known]
        return {"corrected": [each for each in shares if each is not None], "untouched": shares.count(None)}

    def _latest(self, found: dict[Entry, Status]) -> list[Entry]:
        given = self._photos.review.files if self._photos.review else {}
        accepted = (each for each, own in found.items() if own.state == "accepted" and each.stem not in given)
        return sorted(accepted, key=lambda each: found[each].changed)[-LATEST:]


def _corrected(image: Path, strokes: Path, legend: Legend) -> float | None:
    work = read_work(strokes, photo := read_image(image), legend)
    if not (work.extras.accepted and (work.strokes.ids or work.extras.boxes or work.extras.clicks)):
        return None
    return 1 - agreement(work.extras.accepted.labels, solve_work(photo, work, legend).labels)
