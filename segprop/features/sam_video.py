"""SAM 2.1's tracker, at half its usual size. Its memory is handed in and out as arrays, so none piles up."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from segprop.features.hub import as_input, halved_if_faster, load_network
from segprop.features.sam import SOURCE

SIDE = 512
STRIDES = 4, 8, 16  # of the encoder's maps


class Encoded(NamedTuple):
    """What the tracker remembers of one frame. All but `positions` have a row per object."""

    features: np.ndarray
    pointers: np.ndarray
    positions: np.ndarray
    shown: np.ndarray


def encode_masks(square: np.ndarray, masks: Iterable[np.ndarray]) -> Encoded:
    """Of a frame whose objects are known. Their masks cover it at any resolution."""
    import torch

    session = _new_session()
    for number, mask in enumerate(masks):
        cover = Image.fromarray(mask.astype(np.float32)).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        session.add_mask_inputs(session.obj_id_to_idx(number), 0, torch.tensor(np.array(cover))[None, None])
        session.obj_with_new_inputs.append(number)
    return _run(session, square, 0, is_key=True)[1]


def follow(
    square: np.ndarray, keys: Sequence[Encoded], recent: Sequence[Encoded]
) -> tuple[np.ndarray, Encoded]:
    """Log odds that cover the frame, with the objects last, and what to remember of it."""
    import torch

    session = _new_session()
    for time, each in enumerate((*keys, *recent)):
        for number, own in enumerate(zip(each.features, each.pointers, strict=True)):
            tensors = (torch.tensor(array, dtype=session.dtype) for array in (*own, each.positions))
            kept = dict(zip(("maskmem_features", "object_pointer", "maskmem_pos_enc"), tensors, strict=True))
            session.store_output(session.obj_id_to_idx(number), time, None, kept, time < len(keys))
    return _run(session, square, len(keys) + len(recent), is_key=False)


def _run(session: Any, square: np.ndarray, time: int, is_key: bool) -> tuple[np.ndarray, Encoded]:
    """The objects share one pass of the encoder."""
    network = load_tracker()
    answer = network(session, frame_idx=time, frame=as_input(Image.fromarray(square), network))
    odds = answer.pred_masks[:, 0].float().cpu().numpy()

    def outputs(name: str) -> np.ndarray:
        found = (session.get_output(number, time, name, is_key) for number in range(len(odds)))
        return np.array([each.float().cpu().numpy() for each in found])

    shown = outputs("object_score_logits").ravel() > 0
    encoded = Encoded(
        outputs("maskmem_features"), outputs("object_pointer"), outputs("maskmem_pos_enc")[0], shown
    )
    return np.moveaxis(odds, 0, -1), encoded


def _new_session() -> Any:
    network = load_tracker()
    from transformers import Sam2VideoInferenceSession

    return Sam2VideoInferenceSession(inference_device=network.device, dtype=network.dtype)


@cache
def load_tracker() -> Any:
    remedy = "check the network, which the first run needs"
    return halved_if_faster(load_network(SOURCE, "sam", "Sam2VideoModel", "sam", remedy, _shrink))


def _shrink(config: Any) -> None:
    config.image_size = config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in STRIDES]
    config.memory_attention_rope_feat_sizes = [SIDE // STRIDES[-1]] * 2
