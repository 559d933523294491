"""Patch features from DINOv2, a vision transformer whose features tell objects and their parts apart."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from segprop.arrays.values import to_screen
from segprop.errors import InputError, needing_extra

COLOUR_ONLY = "colour"
SHORT_NAMES = {"dinov2": "facebook/dinov2-small"}
PATCHES = 1400
# The colour statistics that the model was trained with.
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def describe(image: np.ndarray, model_name: str) -> np.ndarray:
    """A grid of feature vectors that covers the picture. Channels are last in both."""
    model = load_model(model_name)
    if image.ndim != 3:
        raise InputError("DINOv2 sees flat pictures, not stacks; use the colour features")
    rgb = to_screen(image.astype(np.float32))  # stretched, so that the scale of values does not matter
    import torch

    aspect = rgb.shape[1] / rgb.shape[0]
    rows, columns = (min(max(round((PATCHES * each) ** 0.5), 1), PATCHES) for each in (1 / aspect, aspect))
    side = model.config.patch_size
    resized = Image.fromarray(rgb).resize((columns * side, rows * side), Image.Resampling.BICUBIC)
    pixels = ((np.asarray(resized) / 255 - MEAN) / DEVIATION).astype(np.float32)
    with torch.inference_mode():
        tokens = model(torch.from_numpy(pixels).permute(2, 0, 1)[None]).last_hidden_state[0]
        patches = torch.nn.functional.normalize(tokens[-rows * columns :], dim=1)
    return patches.numpy().reshape(rows, columns, -1)


@lru_cache(maxsize=1)
def load_model(name: str) -> Any:
    """`name` is "dinov2", a DINOv2 model on the Hugging Face hub, or a folder that holds one."""
    source = SHORT_NAMES.get(name, name)
    if not (Path(source).is_dir() or re.fullmatch(r"\w[\w.-]*/[\w.-]+", source)):
        raise InputError(f"there are no features {name!r}; choose {COLOUR_ONLY}, dinov2, or a model's folder")
    with needing_extra("dinov2"):
        import torch
        import transformers
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        if not config.model_type.startswith("dinov2"):
            raise ValueError(f"it is a {config.model_type} model")
        return transformers.AutoModel.from_pretrained(source, dtype=torch.float32, use_safetensors=True)
    except Exception as error:  # the hub's client and the decoders share no base class
        raise InputError(
            f"{source} cannot be loaded ({str(error).partition(chr(10))[0][:160]}); "
            "check the network, or name a folder that holds a DINOv2 model"
        ) from error
