"""The tools that segprop is measured against.

Each takes a photo and returns a function from strokes, and one of its `SETTINGS`, to a mask.
"""

from functools import cache, partial

import numpy as np
from PIL import Image
from scipy import ndimage

from segprop.evaluation import baselines

SAM_SIDE = 1024
SETTINGS = {
    "watershed": [{"sigma": sigma} for sigma in (0.5, 1, 2, 3, 4)],
    "random_walker": [{"beta": beta} for beta in (25, 50, 130, 400, 1000)],
    "grabcut": [{"rounds": rounds} for rounds in (1, 2, 5)],
    "sam": [
        {"points": points, "against": against} for points in (2, 3, 6, 12) for against in ("classes", "zero")
    ],
}


def watershed(photo):
    return partial(baselines.watershed, photo)


def random_walker(photo):
    return partial(baselines.random_walker, photo)


def grabcut(photo):
    """For two classes, of which 1 is the object. It starts from the nearest stroke."""
    import cv2

    def segment(marks, rounds):
        nearest = marks[tuple(ndimage.distance_transform_edt(marks == 0, return_indices=True)[1])]
        states = [cv2.GC_FGD, cv2.GC_BGD, cv2.GC_PR_FGD]
        state = np.select([marks == 1, marks == 2, nearest == 1], states, cv2.GC_PR_BGD).astype(np.uint8)
        cv2.setRNGSeed(0)
        cv2.grabCut(photo, state, None, None, None, rounds, cv2.GC_INIT_WITH_MASK)
        return np.where(np.isin(state, (cv2.GC_FGD, cv2.GC_PR_FGD)), 1, 2)

    return segment


def sam(photo):
    """SAM 2.1 tiny, asked for each class in turn: its own points are positive, the others' negative.

    The highest logit wins. With `against="zero"` the last class, the background where there is one, is not
    asked for, and takes whatever no other claims.
    """
    import torch

    model = _sam_model()
    square = np.asarray(Image.fromarray(photo).resize((SAM_SIDE, SAM_SIDE), Image.Resampling.BILINEAR))
    pixels = (square / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    embedding = model.get_image_embeddings(torch.tensor(pixels.transpose(2, 0, 1)[None]).float())

    def segment(marks, points, against):
        classes = np.unique(marks[marks > 0])
        clicks = [_spread_out(np.argwhere(marks == each), points) for each in classes]
        owners = np.repeat(classes, [len(each) for each in clicks])
        places = (np.vstack(clicks) / marks.shape * SAM_SIDE)[:, ::-1]
        answer = model(
            image_embeddings=embedding,
            input_points=torch.tensor(np.tile(places, (1, len(classes), 1, 1))).float(),
            input_labels=torch.tensor(owners == classes[None, :, None]).long(),
            multimask_output=False,
        )
        logits = torch.nn.functional.interpolate(answer.pred_masks[0], marks.shape, mode="bilinear")[:, 0]
        if against == "zero":
            logits[-1] = 0
        return np.where(marks > 0, marks, classes[logits.argmax(0).numpy()])

    return segment


@cache
def _sam_model():
    from transformers import Sam2Model

    return Sam2Model.from_pretrained("facebook/sam2.1-hiera-tiny").requires_grad_(False)


def _spread_out(pixels, count):
    """The pixel nearest the middle, then again and again the one farthest from those chosen."""
    chosen = [pixels[np.linalg.norm(pixels - pixels.mean(axis=0), axis=1).argmin()]]
    while len(chosen) < count:
        chosen.append(pixels[np.linalg.norm(pixels[:, None] - chosen, axis=2).min(axis=1).argmax()])
    return np.array(chosen)
