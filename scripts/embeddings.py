"""The networks' embeddings, kept on disk. They are kept in float16."""

import hashlib
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
from common import CACHE

from segprop.features.backbone import PATCHES, describe
from segprop.features.sam import embed


@contextmanager
def kept_on_disk():
    with (
        patch("segprop.features.sam.embed", sam_embedding),
        patch("segprop.features.picture.describe", dinov2_features),
    ):
        yield


def sam_embedding(rgb, network):
    return [each.to(network.device) for each in _kept("sam", rgb, lambda rgb: embed(rgb, network))]


def dinov2_features(image, name, count=PATCHES):
    import torch

    return _kept(f"dinov2-{count}", image, lambda own: [torch.from_numpy(describe(own, name, count))])[
        0
    ].numpy()


def _kept(network, image, work):
    import torch

    path = CACHE / network / hashlib.sha256(np.ascontiguousarray(image)).hexdigest()
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.save([each.half().cpu() for each in work(image)], path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return [each.float() for each in torch.load(path)]
