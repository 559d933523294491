"""Load a network from a folder or the Hugging Face hub. One that is cached needs no connection."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from segprop.core.errors import InputError, needing_extra

# The colour statistics that the networks were trained with.
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
FILES = "config.json", "model.safetensors"
# The default networks stay those that the weights were fitted with, whatever their publisher changes.
REVISIONS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "facebook/sam2.1-hiera-tiny": "de431c4043854a71d8101e17995dfe596bf101a5",
}


def load_network(
    source: str, family: str, loader: str, extra: str, remedy: str, adapt: Callable[[Any], None] | None = None
) -> Any:
    """On a GPU, if there is one. `family` starts the model's type; `loader` is a transformers class.
    `adapt` changes its configuration."""
    os.environ.setdefault("PYTORCH_ENABLE_MPS_FALLBACK", "1")  # for steps that Apple's GPUs lack
    with needing_extra(extra):
        import torch
        import transformers

    verbosity = transformers.logging.get_verbosity()
    try:
        local = Path(source).is_dir() or _is_cached(source)
        transformers.logging.set_verbosity_error()  # SAM's file also holds parts for video, which it lists
        transformers.logging.disable_progress_bar()
        if not local:
            print(f"Downloading {source}, once; it is kept for later runs", file=sys.stderr, flush=True)
            if sys.stderr.isatty():
                transformers.logging.enable_progress_bar()
        where = {"revision": REVISIONS.get(source, "main"), "local_files_only": local}
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False, **where)
        if not config.model_type.startswith(family):
            raise ValueError(f"it is a {config.model_type} model")
        if adapt:
            adapt(config)
        network = getattr(transformers, loader).from_pretrained(
            source, config=config if adapt else None, dtype=torch.float32, use_safetensors=True, **where
        )
    except Exception as error:  # the hub's client and the decoders share no base class
        cause = str(error).partition("\n")[0][:160]
        raise InputError(f"{source} cannot be loaded ({cause}); {remedy}") from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    gpus = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return network.to(next((name for name, found in gpus.items() if found), "cpu"))


def as_input(picture: Image.Image, network: Any) -> Any:
    """A batch of one RGB picture, where the network is."""
    import torch

    pixels = ((np.asarray(picture) / 255 - MEAN) / DEVIATION).astype(np.float32)
    return torch.from_numpy(pixels).permute(2, 0, 1)[None].to(network.device, network.dtype)


def halved_if_faster(network: Any) -> Any:
    """In bfloat16, on a processor that has instructions for it. Any other would be slowed down."""
    import torch

    abilities: dict = getattr(torch.cpu, "get_capabilities", dict)()  # older releases cannot say
    native = network.device.type == "cpu" and abilities.get("avx512_bf16")
    return network.to(torch.bfloat16) if native else network


def _is_cached(source: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(source, name, revision=REVISIONS.get(source)) for name in FILES)
    return all(isinstance(each, str) for each in found)
