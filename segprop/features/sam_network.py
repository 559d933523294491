"""Load SAM 2.1, and spare it work. But for its size and its round-off, its answers stay the same."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from segprop.features.hub import load_network, quickened, widened_products

SOURCE = "facebook/sam2.1-hiera-tiny"
REMEDY = "check the network, which the first run needs"
SIDE = 896  # of the square that any picture is stretched to. At the usual 1,024 its windows are padded
STRIDES = 4, 8, 16  # of the encoder's maps
CACHED_CELLS = 3600  # of a map at a time, to stay in the processor's cache


@cache
def load_sam() -> Any:
    """Only the encoder may take bfloat16, which is too coarse for the place of a point."""
    network = with_all_masks(load_network(SOURCE, "sam", "Sam2Model", "sam", REMEDY, partial(shrink, SIDE)))
    encoder, decoder = quickened(network.vision_encoder), widened_products(network.mask_decoder)
    encoder.backbone._get_pos_embed = cache(encoder.backbone._get_pos_embed)
    for block in encoder.backbone.blocks:
        if block.window_size and network.device.type == "cpu":
            block.forward = partial(_in_strips, block.forward, block.window_size)
    neck = encoder.neck.float()
    neck.position_encoding.forward = lambda *_: network.no_memory_embedding[None]  # only the tracker reads it
    decoder.conv_s0, decoder.conv_s1 = (
        _fold(neck.convs[-1], decoder.conv_s0),
        _fold(neck.convs[-2], decoder.conv_s1),
    )
    decoder.transformer.register_forward_pre_hook(_channels_last, with_kwargs=True)
    return network


def with_all_masks(network: Any) -> Any:
    """The decoder always makes four masks. This step would keep one, and the rest would cost another pass."""
    network.mask_decoder._dynamic_multimask_via_stability = lambda masks, qualities: (masks, qualities)
    return network


def shrink(side: int, config: Any) -> None:
    config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in STRIDES]


def _in_strips(block: Callable[..., Any], window: int, cells: Any, **named: Any) -> Any:
    """No window sees another, so a few rows of them can go through a block at a time."""
    import torch

    rows = window * max(CACHED_CELLS // (window * cells.shape[2]), 1)
    return torch.cat([block(strip, **named) for strip in cells.split(rows, 1)], 1)


def _fold(widening: Any, narrowing: Any) -> Any:
    """Make the first of two linear layers do the work of both. What is left of the second does nothing."""
    import torch

    matrix = narrowing.weight.data.flatten(1)
    widening.weight.data = torch.tensordot(matrix, widening.weight.data, 1)
    widening.bias.data = matrix @ widening.bias.data + narrowing.bias.data
    return torch.nn.Identity()


def _channels_last(_module: Any, arguments: tuple, named: dict[str, Any]) -> tuple[tuple, dict[str, Any]]:
    """The order in which the decoder reads its maps. On a CPU it saves a third of each answer's time."""
    import torch

    maps = "image_embeddings", "image_positional_embeddings"
    return arguments, named | {
        name: named[name].contiguous(memory_format=torch.channels_last) for name in maps
    }
