"""Whether a clip is followed from frame to frame, or each frame is scored by a learner."""

from segprop.core.errors import InputError, blaming
from segprop.features.picture import Picture
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import ClipMarks
from segprop.segmentation.find import choose_for_model
from segprop.segmentation.models.kind import Kind
from segprop.segmentation.options import Options
from segprop.segmentation.plan import make_plan
from segprop.segmentation.tracking.columns import MOST_FOLLOWED
from segprop.segmentation.tracking.learnt import LearntTracker
from segprop.segmentation.tracking.tracker import Tracker

FEW = 8  # objects, which are followed whatever they look like


def choose_tracker(clip: Clip, marks: ClipMarks, options: Options) -> "Tracker | LearntTracker":
    sample = clip.sample
    with blaming(clip.describe(0)):
        sample.channels(options.channels)
        if options.model:
            options.model.kind.check(Kind.of(sample))
    is_learnt = options.model or _finds_all(clip, marks, options)
    return (LearntTracker if is_learnt else Tracker)(clip, marks, options)


def _finds_all(clip: Clip, marks: ClipMarks, options: Options) -> bool:
    """The frame with the most marks decides, since the others may be mere corrections."""
    if options.wants_sam and options.insists_on("features"):
        if options.find == "all" and options.insists_on("find"):
            raise InputError("--find all does not ask SAM; give --features dinov2")
        return False
    if options.find == "marked" or (
        options.find == "auto" and 0 in marks.classes.ids
    ):  # no model has an id 0
        return False
    if marks.objects.total() > MOST_FOLLOWED:
        return True
    own = marks.on(index := marks.fullest())
    is_whole = own.mask is not None or bool(own.object_ids)
    if is_whole and (options.find == "all" or own.boxes or marks.objects.total() <= FEW):
        return options.find == "all"
    photo = clip.photo(index)
    picture = Picture(photo.channels(options.channels), spacing=photo.spacing)
    if is_whole:  # a learner keeps more of a crowd of like things, such as nuclei
        numbers = own.outlines_as_strokes().marks if own.mask is None else own.mask
        return choose_for_model([(picture, numbers)]) == "all"
    return make_plan(picture, marks[index], options).find == "all"
