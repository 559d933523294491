"""The tools that tracking is measured against.

Each takes frames and the first one's strokes, with 1 for the object, and yields a mask for every frame.
"""

from functools import cache
from itertools import pairwise

import cv2
import numpy as np
from peers import spread_out
from PIL import Image

import segprop
from segprop.core.arrays.resample import resample
from segprop.features.hub import as_input, load_network
from segprop.features.sam_network import SOURCE

SIDE = 1024  # that SAM's tracker sees as it comes
PRESETS = {
    "ultrafast": cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST,
    "fast": cv2.DISOPTICAL_FLOW_PRESET_FAST,
    "medium": cv2.DISOPTICAL_FLOW_PRESET_MEDIUM,
}
# Points along the object's strokes, and along the background's.
SAM_PROMPTS = (2, 0), (4, 0), (8, 0), (3, 3)


def flow(frames, strokes, preset):
    """segprop's first mask, carried along DIS optical flow. It stays soft, so that no rounding adds up."""
    estimator = cv2.DISOpticalFlow_create(PRESETS[preset])
    yield (first := segprop.segment(frames[0], strokes).labels)
    share = (first == 1).astype(np.float32)
    places = np.dstack(np.indices(strokes.shape, np.float32)[::-1])
    for before, now in pairwise(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames):
        origins = places + estimator.calc(now, before, None)
        share = cv2.remap(share, origins, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        yield np.where(share > 0.5, 1, 2)


def sam_video(frames, strokes, prompt):
    """SAM 2.1 tiny's own tracker. Its processor would need torchvision, so the session is filled here."""
    import torch
    from transformers import Sam2VideoInferenceSession

    network, (height, width) = load_sam_video(), strokes.shape
    squares = (Image.fromarray(frame).resize((SIDE, SIDE), Image.Resampling.BILINEAR) for frame in frames)
    video = torch.cat([as_input(square, network) for square in squares])
    devices = dict.fromkeys(("inference_device", "inference_state_device"), network.device)
    session = Sam2VideoInferenceSession(video, height, width, dtype=torch.float32, **devices)
    points, labels = _sam_points(strokes, prompt)
    asked = {
        "point_coords": torch.tensor(points, dtype=torch.float32)[None, None],
        "point_labels": torch.tensor(labels)[None, None],
    }
    session.add_point_inputs(session.obj_id_to_idx(1), 0, asked)
    session.obj_with_new_inputs = [1]
    for answer in network.propagate_in_video_iterator(session, start_frame_idx=0):
        logits = answer.pred_masks[0, 0].cpu().numpy()
        yield np.where(resample(logits, strokes.shape) > 0, 1, 2)


@cache
def load_sam_video():
    return load_network(SOURCE, "sam", "Sam2VideoModel", "sam", "check the network")


def _sam_points(strokes, prompt):
    chosen = [
        (place, int(class_id == 1))
        for class_id, count in enumerate(prompt, 1)
        if count
        for place in spread_out(np.argwhere(strokes == class_id), count)
    ]
    places, labels = zip(*chosen, strict=True)
    return (np.array(places) / strokes.shape * SIDE)[:, ::-1].copy(), labels
