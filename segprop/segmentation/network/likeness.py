"""Which superpixels look alike, and which lie near each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from segprop.core.arrays.likeness import likeness


@dataclass(frozen=True)
class Likeness:
    """Each kernel has a row per superpixel and a column per landmark. A difference of 1 is a large one."""

    appearance: np.ndarray
    places: np.ndarray
    step: int = 1
    """Every so many superpixels are landmarks."""

    @cached_property
    def by_look(self) -> np.ndarray:
        return likeness(self.appearance, self.appearance[:: self.step])

    @cached_property
    def by_place(self) -> np.ndarray:
        return likeness(self.places, self.places[:: self.step], 2)

    @cached_property
    def by_both(self) -> np.ndarray:
        return self.by_look * self.by_place
