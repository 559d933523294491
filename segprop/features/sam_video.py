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
SURE, ALIKE = 4, 0.7  # the log odds that an object is there; the cosine to its remembered pointers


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
    odds, found, scores = _run(session, square, len(keys) + len(recent), is_key=False)
    # After a cut it takes the next best thing for the object, and is only a little less sure of it.
    likeness = np.max(
        [each.shown * _cosines(found.pointers, each.pointers) for each in (*keys, *recent)], axis=0
    )
    mistaken = found.shown & (scores < SURE) & (likeness < ALIKE)
    odds[..., mistaken], last = -np.inf, (recent or keys)[-1]
    found.features[mistaken], found.pointers[mistaken] = last.features[mistaken], last.pointers[mistaken]
    return odds, found


def _cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first, second = (each.reshape(len(each), -1) for each in (first, second))
    return (first * second).sum(axis=1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


def _run(session: Any, square: np.ndarray, time: int, is_key: bool) -> tuple[np.ndarray, Encoded, np.ndarray]:
    """Last come the log odds that each object is there. They all share one pass of the encoder."""
    network = load_tracker()
    answer = network(session, frame_idx=time, frame=as_input(Image.fromarray(square), network))
    odds = answer.pred_masks[:, 0].float().cpu().numpy()

    def outputs(name: str) -> np.ndarray:
        found = (session.get_output(number, time, name, is_key) for number in range(len(odds)))
        return np.array([each.float().cpu().numpy() for each in found])

    scores = outputs("object_score_logits").ravel()
    encoded = Encoded(
        outputs("maskmem_features"), outputs("object_pointer"), outputs("maskmem_pos_enc")[0], scores > 0
    )
    return np.moveaxis(odds, 0, -1), encoded, scores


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
