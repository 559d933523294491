"""Patch features from DINOv2, a vision transformer whose features tell objects and their parts apart."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from segprop.core.arrays.values import to_screen
from segprop.core.errors import InputError
from segprop.features.hub import as_input, load_network, quickened

COLOUR_ONLY, SAM = "colour", "sam"
SHORT_NAMES = dict.fromkeys(("dinov2", SAM), "facebook/dinov2-small")  # SAM's graph has these features too
PATCHES = 1400
FEW_PATCHES = 500  # beside SAM, which draws the outlines


def describe(image: np.ndarray, model_name: str, count: int = PATCHES) -> np.ndarray:
    """A grid of feature vectors that covers the picture. Channels are last in both."""
    model = load_backbone(model_name)
    if image.ndim != 3:
        network = "SAM" if model_name == SAM else "DINOv2"
        raise InputError(f"{network} sees flat pictures, not stacks; use the colour features")
    rgb = to_screen(image.astype(np.float32))  # stretched, so that the scale of values does not matter
    import torch

    aspect = rgb.shape[1] / rgb.shape[0]
    rows, columns = (min(max(round((count * each) ** 0.5), 1), count) for each in (1 / aspect, aspect))
    side = model.config.patch_size
    resized = Image.fromarray(rgb).resize((columns * side, rows * side), Image.Resampling.BICUBIC)
    with torch.inference_mode():
        tokens = model(as_input(resized, model)).last_hidden_state[0]
        patches = torch.nn.functional.normalize(tokens[-rows * columns :].float(), dim=1)
    return patches.cpu().numpy().reshape(rows, columns, -1)


def names_a_folder(name: str) -> bool:
    """A short name wins over a folder of that name, and an empty one is not the current folder."""
    return name not in ("", COLOUR_ONLY, *SHORT_NAMES) and Path(name).is_dir()


@lru_cache(maxsize=1)
def load_backbone(name: str) -> Any:
    """`name` is a short name, a DINOv2 model on the Hugging Face hub, or a folder that holds one."""
    source = SHORT_NAMES.get(name, name)
    if not (names_a_folder(name) or re.fullmatch(r"\w[\w.-]*/[\w.-]+", source)):
        raise InputError(
            f"there are no features {name!r}; choose {COLOUR_ONLY}, dinov2, sam, or a model's folder"
        )
    remedy = "check the network, or name a folder that holds a DINOv2 model"
    extra = SAM if name == SAM else "dinov2"
    return quickened(load_network(source, "dinov2", "AutoModel", extra, remedy))
