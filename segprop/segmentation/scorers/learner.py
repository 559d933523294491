"""A learner's scores as evidence: those of a model, or of one that this picture's own marks teach."""

from dataclasses import replace

import numpy as np

from segprop.core.annotations import Annotations
from segprop.core.cache import Cache
from segprop.core.evidence import Evidence, Guide
from segprop.core.limits import check_find_all
from segprop.features.picture import Picture
from segprop.learning.fitting import fit
from segprop.learning.learner import Learner
from segprop.learning.overview import Overview
from segprop.learning.training_set import Labelled, gather
from segprop.propagation.methods.base import Method
from segprop.segmentation.engines.band import usual_step_of

UNKNOWN = 8  # how far a class that the learner lacks is behind its last


class LearnerScorer:
    def __init__(self, picture: Picture, learner: Learner | None, allow_foreign: bool = False) -> None:
        """Without a `learner`, one is taught by the marks of each call."""
        self._picture, self._learner, self._allow_foreign = picture, learner, allow_foreign
        self._last: Cache[tuple[Learner, np.ndarray, Guide | None]] = Cache()

    def score(self, marked: Evidence, annotations: Annotations, method: Method) -> Evidence:
        key = None if self._learner else (marked.markers.where.tobytes(), marked.markers.columns.tobytes())
        learner, scores, guide = self._last.get(key, lambda: self._learn_and_predict(marked))
        if len(scores) < len(marked.classes):
            known, scores = scores, np.repeat([scores.min(axis=0) - UNKNOWN], len(marked.classes), 0)
            scores[np.searchsorted(marked.classes, learner.classes)] = known
        return replace(marked, scores=np.moveaxis(scores, 0, -1), pull=learner.pull, guide=guide)

    def _taught_by(self, marked: Evidence) -> Learner:
        check_find_all(self._picture.shape, len(marked.classes))
        labels = np.zeros(self._picture.shape, np.uint8)
        labels[tuple(marked.markers.where)] = marked.markers.columns + 1
        return fit(gather([Labelled(self._picture, labels)], False, False), "all")[0]

    def _learn_and_predict(self, marked: Evidence) -> tuple[Learner, np.ndarray, Guide | None]:
        learner = self._learner or self._taught_by(marked)
        return learner, *self._predict(learner, self._allow_foreign or not self._learner)

    def _predict(self, learner: Learner, allow_foreign: bool) -> tuple[np.ndarray, Guide | None]:
        """Scores with their classes first. Those of a shrunken picture have no guide at full size."""
        if learner.find == "all":
            check_find_all(self._picture.shape, len(learner.classes))
        picture = self._picture if learner.find == "all" else self._picture.on_grid()
        overview = Overview.of_whole(picture.pixels, learner.least_contrast)
        predictor, probe = learner.measure(
            overview, picture.spacing, lambda boxes: [picture.pixels[box] for box in boxes], allow_foreign
        )
        scores, levelled, reach = predictor(picture)
        if picture is not self._picture or learner.pull:
            return scores, None
        return scores, Guide(levelled, reach / np.array(picture.spacing), usual_step_of(probe))
