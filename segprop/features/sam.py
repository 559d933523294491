"""SAM 2.1, a network that looks at a picture once and then outlines whatever it is pointed at."""

from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from segprop.core.arrays.values import to_screen
from segprop.features.grid import Grid
from segprop.features.hub import as_input
from segprop.features.sam_network import SIDE, STRIDES, load_sam

CELLS = (SIDE // STRIDES[0],) * 2  # of the grid that it answers on
REMEMBERED = 128  # answers, of 0.8 MB each
OUTSIDE, INSIDE, TOP_LEFT, BOTTOM_RIGHT = range(4)


class Point(NamedTuple):
    """At a share of the picture's width and height."""

    x: float
    y: float
    role: int


class Question(NamedTuple):
    points: tuple[Point, ...]
    after: "tuple[Question, int] | None" = None
    """An earlier question, and which of its masks this one corrects."""


class Answer(NamedTuple):
    masks: np.ndarray
    """Four maps of log odds that cover the picture: SAM's one best guess, then three of different extents."""
    qualities: np.ndarray
    """The IoU that SAM expects of each."""


class Sam:
    """One picture. Answers are remembered, so a new stroke pays only for the questions that it changes."""

    def __init__(self, image: np.ndarray, network: Any = None) -> None:
        self._network = network or load_sam()
        self._side = self._network.config.prompt_encoder_config.image_size
        self._embedding = embed(to_square(image, self._side), self._network)
        self._answers: dict[Question, Answer] = {}

    def ask(self, question: Question) -> Answer:
        answer = self._answers.pop(question, None) or self._ask(question)
        self._answers = dict([*self._answers.items(), (question, answer)][-REMEMBERED:])
        return answer

    def _ask(self, question: Question) -> Answer:
        import torch

        network, earlier = self._network, None
        points = torch.tensor(question.points, dtype=torch.float32, device=network.device)[None, None]
        if question.after:
            before, chosen = question.after
            earlier = torch.tensor(self.ask(before).masks[chosen], device=network.device)[None, None]
        with torch.inference_mode():
            answer = network(
                image_embeddings=self._embedding,
                input_points=points[..., :2] * self._side - 0.5,  # from the first pixel's middle
                input_labels=points[..., 2].long(),
                input_masks=earlier,
                multimask_output=False,
            )
        return Answer(*(each[0, 0].float().cpu().numpy() for each in (answer.pred_masks, answer.iou_scores)))


def to_square(image: np.ndarray, side: int) -> np.ndarray:
    """In 8-bit RGB."""
    shape = image.shape[:-1]
    ample = Grid(shape, tuple(max(each // side, 1) for each in shape), (1, 1)).shrink(image)
    rgb = Image.fromarray(to_screen(ample.astype(np.float32)))
    return np.asarray(rgb.resize((side, side), Image.Resampling.BILINEAR))


def embed(square: np.ndarray, network: Any) -> list[Any]:
    return network.get_image_embeddings(as_input(Image.fromarray(square), network.vision_encoder))
