"""Each frame's objects wait among the checkpoints until all can be linked, and serve a later run too."""

from collections.abc import Callable, Iterator

from segprop.core.errors import blaming
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import ClipMarks
from segprop.segmentation.linking.found import Found
from segprop.segmentation.linking.link import Linked
from segprop.segmentation.tracking.tracked import Tracked, key_of
from segprop.workflows.measuring import Counting
from segprop.workflows.runner.run import Bar
from segprop.workflows.video.checkpoints import Checkpoints


class Finding:
    def __init__(self, clip: Clip, marks: ClipMarks, counting: Counting, checkpoints: Checkpoints) -> None:
        self._clip, self._marks, self._counting, self._checkpoints = clip, marks, counting, checkpoints
        self.names: dict[int, str] = {}
        """Of the checkpoints, by frame."""

    def add(self, frame: Tracked, before_change: Callable[[], None]) -> None:
        class_ids, min_size = self._counting.class_ids, self._counting.min_size
        edits = self._marks.on(frame.index).edits  # which change no mask
        name = self.names[frame.index] = (
            f"objects-{key_of(frame.index, frame.key, class_ids, min_size, edits)}"
        )
        if not self._checkpoints.get(name):
            before_change()
            with blaming(self._clip.describe(frame.index)):
                self._checkpoints[name] = Found.of(frame.result(), class_ids, min_size).to_bytes()

    def link(self, followed: bool, bar: Bar) -> Linked:
        return Linked(self._frames(bar), self._clip.sample.spacing, followed)

    def _frames(self, bar: Bar) -> Iterator[Found]:
        with bar("Linking", "frame") as progress:
            for index in range(len(self.names)):
                if not (contents := self._checkpoints.get(self.names[index])):
                    raise OSError("a checkpoint was lost during the run; run it again")
                yield Found.from_bytes(contents)
                progress(index + 1, len(self.names))
