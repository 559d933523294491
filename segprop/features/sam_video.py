"""SAM 2.1's tracker, at half its usual size. Its memory is handed in and out as arrays, so none piles up."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from segprop.features.backbone import SAM, describe, load_backbone
from segprop.features.hub import as_input, load_network, quickened
from segprop.features.sam_network import REMEDY, SOURCE, STRIDES, shrink

SIDE = 512
WINDOWS = 8, 4, 16, 8  # of the encoder's stages. The usual 14 and 7 would pad these maps by 70%
NOW = 16  # the frame's place in a session, after all that is remembered
PORTRAIT = 168  # the side of an object's picture
SURE, ALIKE = 8, 0.5  # log odds that an object is there which need no check; the likeness that tells nothing
DOUBT = 3  # the log odds against an object that its likeness may outweigh, after a cut
CUT = 0.3  # the likeness below which two frames are of different shots


class Encoded(NamedTuple):
    """What the tracker remembers of one frame. The first four have a row per object."""

    features: np.ndarray
    pointers: np.ndarray
    portraits: np.ndarray
    shown: np.ndarray
    positions: np.ndarray
    scene: np.ndarray
    marked: np.ndarray = np.empty(0)
    """The patches under the frame's marks."""
    numbers: np.ndarray = np.empty(0)
    """The class of each."""


class View:
    """One frame. The encoder sees it once, however many objects and memories it is asked about."""

    def __init__(self, square: np.ndarray) -> None:
        self.picture = Image.fromarray(square)

    @cached_property
    def patches(self) -> np.ndarray:
        """DINOv2's, since SAM's own features hardly tell one thing from another."""
        return describe(np.asarray(self.picture), SAM)

    def empty_session(self) -> Any:
        self._session.reset_tracking_data()  # it keeps the encoder's maps
        return self._session

    @cached_property
    def _session(self) -> Any:
        network = load_tracker()
        from transformers import Sam2VideoInferenceSession

        # By default its state goes to the processor and back, in copies that nothing waits for.
        places = "inference_device", "inference_state_device", "video_storage_device"
        return Sam2VideoInferenceSession(dtype=network.dtype, **dict.fromkeys(places, network.device))


def encode_masks(view: View, masks: Iterable[np.ndarray]) -> Encoded:
    """Of a frame whose objects are known. Their masks cover it at any resolution."""
    import torch

    session = view.empty_session()
    for number, mask in enumerate(masks):
        cover = Image.fromarray(mask.astype(np.float32)).resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        session.add_mask_inputs(session.obj_id_to_idx(number), NOW, torch.tensor(np.array(cover))[None, None])
        session.obj_with_new_inputs.append(number)
    return _run(session, view.picture, is_key=True)[1]


def follow(
    view: View, keys: Sequence[Encoded], recent: Sequence[Encoded], after_cut: bool = False
) -> tuple[np.ndarray, Encoded, bool]:
    """Log odds that cover the frame, with the objects last; what to remember; whether SAM is sure of any."""
    import torch

    session = view.empty_session()
    for time, each in enumerate((*keys, *recent), NOW - len(keys) - len(recent)):
        for number, own in enumerate(zip(each.features, each.pointers, strict=True)):
            tensors = (torch.tensor(array, dtype=session.dtype) for array in (*own, each.positions))
            kept = dict(zip(("maskmem_features", "object_pointer", "maskmem_pos_enc"), tensors, strict=True))
            session.store_output(session.obj_id_to_idx(number), time, None, kept, time < NOW - len(recent))
    # SAM gives no mask of what it doubts. Within a shot that stands, or a twin would replace a hidden thing.
    benefit, judge = DOUBT * after_cut, load_tracker().mask_decoder.pred_obj_score_head
    with judge.register_forward_hook(lambda _module, _given, scores: scores + benefit):
        odds, found, scores = _run(session, view.picture, is_key=False)
    last = (recent or keys)[-1]
    for number, score in enumerate(scores - benefit):
        seen = [each.portraits[number] for each in (*keys, last) if each.shown[number]]
        if not (found.shown[number] and seen and _is_there(score, found.portraits[number], seen)):
            odds[..., number] = -np.inf
            for new, old in zip(found[:4], last[:4], strict=True):
                new[number] = old[number]  # it is remembered as it was last seen
    return odds, found, bool((scores - benefit > DOUBT).any(where=odds.max(axis=(0, 1)) > 0))


def is_cut(before: Encoded, after: Encoded) -> bool:
    return bool(_look(before.scene.tobytes()) @ _look(after.scene.tobytes()) < CUT)


def _is_there(score: float, portrait: np.ndarray, seen: list[np.ndarray]) -> bool:
    """After a cut SAM takes the next best thing, and is as sure of it as of an object that has changed.
    DINOv2 tells the two apart, so its likeness is added to SAM's log odds."""
    if score >= SURE:
        return True
    likeness = max(_look(portrait.tobytes()) @ _look(each.tobytes()) for each in seen)
    return score + SURE * (likeness / ALIKE - 1) > 0


@lru_cache(64)
def _look(portrait: bytes) -> np.ndarray:
    """DINOv2's summary of it, of length 1."""
    import torch

    network, picture = load_backbone(SAM), Image.frombytes("RGB", (PORTRAIT, PORTRAIT), portrait)
    with torch.inference_mode():
        summary = network(as_input(picture, network)).pooler_output[0].float().cpu().numpy()
    return summary / np.linalg.norm(summary)


def _portrait(picture: Image.Image, odds: np.ndarray) -> np.ndarray:
    """What lies in the box around an object, or all of the picture if there is none."""
    box = Image.fromarray(odds > 0).resize(picture.size).getbbox()
    return np.asarray(picture.resize((PORTRAIT, PORTRAIT), Image.Resampling.BILINEAR, box))


def _run(session: Any, picture: Image.Image, is_key: bool) -> tuple[np.ndarray, Encoded, np.ndarray]:
    """Last come the log odds that each object is there."""
    network = load_tracker()
    answer = network(session, frame_idx=NOW, frame=as_input(picture, network))
    odds = answer.pred_masks[:, 0].float().cpu().numpy()

    def outputs(name: str) -> np.ndarray:
        found = (session.get_output(number, NOW, name, is_key) for number in range(len(odds)))
        return np.array([each.float().cpu().numpy() for each in found])

    scores = outputs("object_score_logits").ravel()
    encoded = Encoded(
        outputs("maskmem_features"),
        outputs("object_pointer"),
        np.array([_portrait(picture, each) for each in odds]),
        scores > 0,
        outputs("maskmem_pos_enc")[0],
        np.asarray(picture.resize((PORTRAIT, PORTRAIT), Image.Resampling.BILINEAR)),
    )
    return np.moveaxis(odds, 0, -1), encoded, scores


@cache
def load_tracker() -> Any:
    return quickened(load_network(SOURCE, "sam", "Sam2VideoModel", "sam", REMEDY, _shrink))


def _shrink(config: Any) -> None:
    shrink(SIDE, config)
    config.vision_config.backbone_config.window_size_per_stage = list(WINDOWS)
    config.image_size, config.memory_attention_rope_feat_sizes = SIDE, [SIDE // STRIDES[-1]] * 2
