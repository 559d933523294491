"""Accuracy on the three benchmark sets beside the peers.

It takes hours on two cores, nearly all of it in the peers, whose scores are kept in out/cache.
"""

import argparse

import embeddings
import numpy as np
import peer_scores
from common import headline, load_case, markdown, photos_of, tuning_photos

from segprop import segment

SETS = ("bsds-val", "objects", "scenes")
OURS = {
    "colour": {},
    "plain": {"plain": True},
    "dinov2": {"features": "dinov2"},
    "dinov2-plain": {"features": "dinov2", "plain": True},
    "pixels": {"graph": "pixels"},
}
PEERS = ("watershed", "random_walker", "grabcut", "sam")


def held_out(name):
    return sorted(set(photos_of(name)) - set(tuning_photos(name)))


def groups():
    return {
        "bsds-val NMI": photos_of("bsds-val"),
        "objects IoU": photos_of("objects"),
        "held out": held_out("objects"),
        "PASCAL": [photo for photo in photos_of("objects") if "_200" in photo.name],
        "scenes mIoU": photos_of("scenes"),
        "held out ": held_out("scenes"),
    }


def ours(name):
    scores = {}
    for photo in (photo for set_name in SETS for photo in photos_of(set_name)):
        image, marks, truth = load_case(photo)
        scores[photo] = headline(photo, segment(image, marks, **OURS[name]).labels, marks, truth)
    return scores


def theirs(peer):
    scores = {}
    for name in ["objects"] if peer == "grabcut" else SETS:
        setting = peer_scores.best_setting(peer, name)
        print(f"{peer} on {name}: {setting}", flush=True)
        scores |= {photo: peer_scores.scores(peer, photo, [setting])[0] for photo in photos_of(name)}
    return scores


def compare(contenders):
    results = {name: ours(name) if name in OURS else theirs(name) for name in contenders}
    rows = [
        [name, *(np.mean([scores[p] for p in own]) if own[0] in scores else "" for own in groups().values())]
        for name, scores in results.items()
    ]
    print(markdown(["Tool", *groups()], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*OURS, *PEERS], default=[*OURS, *PEERS])
    options = parser.parse_args()
    with embeddings.kept_on_disk():
        compare(options.only)
