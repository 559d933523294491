"""SAM 2.1, a network that looks at a picture once and then outlines whatever it is pointed at."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from segprop.core.arrays.values import to_screen
from segprop.features.grid import Grid
from segprop.features.hub import as_input, load_network

SOURCE = "facebook/sam2.1-hiera-tiny"
SIDE = 1024  # of the square that any picture is stretched to
CELLS = 256, 256  # of the grid that it answers on
REMEMBERED = 128  # answers, of 1 MB each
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

    def __init__(self, image: np.ndarray) -> None:
        self._embedding = embed(to_square(image, SIDE))
        self._answers: dict[Question, Answer] = {}

    def ask(self, question: Question) -> Answer:
        answer = self._answers.pop(question, None) or self._ask(question)
        self._answers = dict([*self._answers.items(), (question, answer)][-REMEMBERED:])
        return answer

    def _ask(self, question: Question) -> Answer:
        import torch

        network, earlier = load_sam(), None
        points = torch.tensor(question.points, dtype=torch.float32, device=network.device)[None, None]
        if question.after:
            before, chosen = question.after
            earlier = torch.tensor(self.ask(before).masks[chosen], device=network.device)[None, None]
        with torch.inference_mode():
            answer = network(
                image_embeddings=self._embedding,
                input_points=points[..., :2] * SIDE - 0.5,  # it counts from the middle of the first pixel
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


def embed(square: np.ndarray) -> list[Any]:
    network = load_sam()
    return network.get_image_embeddings(as_input(Image.fromarray(square), network))


@cache
def load_sam() -> Any:
    network = load_network(SOURCE, "sam", "Sam2Model", "sam", "check the network, which the first run needs")
    # The decoder always makes four masks. This step would keep one, and the rest would cost a second pass.
    network.mask_decoder._dynamic_multimask_via_stability = lambda masks, qualities: (masks, qualities)
    network.mask_decoder.transformer.register_forward_pre_hook(_channels_last, with_kwargs=True)
    return network


def _channels_last(_module: Any, arguments: tuple, named: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
    """The order in which the decoder reads its maps. On a CPU it saves a third of each answer's time."""
    import torch

    maps = "image_embeddings", "image_positional_embeddings"
    return arguments, named | {
        name: named[name].contiguous(memory_format=torch.channels_last) for name in maps
    }
