"""Load a network from a folder or the Hugging Face hub. One that is cached needs no connection."""

import logging
import os
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from segprop.core.errors import InputError, needing_extra
from segprop.core.imports import no_collection

# The colour statistics that the networks were trained with.
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CACHED_ROWS = 256  # of attention at a time, to stay in the processor's cache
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
    if "transformers" not in sys.modules and all(map(find_spec, ("torch", "transformers"))):
        logging.getLogger("segprop.waiting").info("loading PyTorch and %s, which takes a few seconds", source)
    with needing_extra(extra), no_collection():
        import torch
        import transformers

    verbosity = transformers.logging.get_verbosity()
    try:
        with no_collection():  # only now does it import the model's code
            kind = getattr(transformers, loader)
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
        network = kind.from_pretrained(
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


def quickened(network: Any) -> Any:
    """In bfloat16, on a processor that has instructions for it. Any other would be slowed down by that."""
    import torch
    from transformers import AttentionInterface

    if network.device.type != "cpu" or not has_bfloat16():
        return widened_products(network)
    AttentionInterface.register("segprop", _attend)
    network.config._attn_implementation = "segprop"  # its public setter prints warnings about SAM
    return network.to(torch.bfloat16)


def widened_products(network: Any) -> Any:
    """PyTorch's products in float32 use only part of an AMD processor's vector units. oneDNN's use all."""
    import torch

    for layer in network.modules():
        if type(layer) is torch.nn.Linear and layer.weight.is_cpu and torch.backends.mkldnn.is_available():
            vars(layer).update(forward=partial(_multiply, layer))
    return network


def has_bfloat16() -> bool:
    import torch

    abilities: dict = getattr(torch.cpu, "get_capabilities", dict)()  # older releases cannot say
    return bool(abilities.get("avx512_bf16"))


def _attend(_module: Any, query: Any, key: Any, value: Any, *_: Any, scaling: float, **__: Any) -> Any:
    """PyTorch's fused attention gains nothing from bfloat16 on a processor. This takes half its time."""
    import torch

    parts = [(rows @ key.mT).softmax(-1) @ value for rows in (query * scaling).split(CACHED_ROWS, -2)]
    return torch.cat(parts, -2).transpose(1, 2).contiguous(), None


def _multiply(layer: Any, rows: Any) -> Any:
    """As a convolution, which is how oneDNN is reached without a copy."""
    import torch

    picture = rows.reshape(1, 1, -1, rows.shape[-1]).permute(0, 3, 1, 2)
    found = torch.mkldnn_convolution(picture, layer.weight[..., None, None], layer.bias, [0], [1], [1], 1)
    return found.permute(0, 2, 3, 1).reshape(*rows.shape[:-1], -1)


def _is_cached(source: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    found = (try_to_load_from_cache(source, name, revision=REVISIONS.get(source)) for name in FILES)
    return all(isinstance(each, str) for each in found)
