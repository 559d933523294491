"""Score and time tracking on series/clips, beside its peers, and measure the command's peak memory."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import track_peers
from benchmark_speed import METER
from common import data_folder, markdown, timed
from PIL import Image

import segprop
from segprop.io.frames.listed import ListedClip
from segprop.io.frames.video_writer import CODINGS, writing_video

LENGTHS = 20, 200  # frames, for memory


class Clip(NamedTuple):
    name: str
    frames: list
    strokes: np.ndarray
    truth: np.ndarray


def read_clip(folder, length):
    def read(kind):
        return [np.asarray(Image.open(path)) for path in sorted((folder / kind).iterdir())[:length]]

    return Clip(folder.name, read("images"), read("scribbles")[0], np.stack(read("truth")))


def iou(masks, truth):
    """The object's, pooled over the frames."""
    found, wanted = (np.asarray(masks) == 1) & (truth > 0), truth == 1
    return float((found & wanted).sum() / max((found | wanted).sum(), 1))


def ours(frames, strokes, features):
    for result in segprop.track(frames, {0: strokes}, features=features):
        yield result.labels


def measure(follow, clips):
    """A row for each clip: the score of its unmarked frames, and seconds for any frame and a later one."""
    list(follow(clips[0].frames[:2], clips[0].strokes))  # imports and networks are not timed
    rows = []
    for clip in clips:
        masks = follow(clip.frames, clip.strokes)
        first, _ = timed(partial(next, masks))
        rest, later = timed(partial(list, masks))
        rows.append([iou(later, clip.truth[1:]), (first + rest) / len(clip.frames), rest / len(later)])
    return np.array(rows)


def best_sam_prompt(clips):
    """By the truth of the first frames, which nothing else sees."""

    def score(prompt):
        first = (list(track_peers.sam_video(clip.frames[:1], clip.strokes, prompt)) for clip in clips)
        return np.mean([iou(masks, clip.truth[:1]) for masks, clip in zip(first, clips, strict=True)])

    return max(track_peers.SAM_PROMPTS, key=score)


def report(results, clips):
    """Times are also given against the flow that scores best."""
    results = {name: rows[: len(clips)] for name, rows in results.items()}
    best_flow = max(
        (rows.mean(axis=0) for name, rows in results.items() if "DIS" in name), key=lambda row: row[0]
    )
    table = []
    for name, rows in results.items():
        score, *seconds = rows.mean(axis=0)
        halves = (rows[start::2, 0].mean() if len(rows) > start else "" for start in (0, 1))
        times = (
            f"{1000 * own:.0f} ({own / peer:.2f}×)" for own, peer in zip(seconds, best_flow[1:], strict=True)
        )
        table.append([name, score, *halves, *times])
    print(markdown(["", "IoU", "Even clips (tuned on)", "Odd clips", "ms a frame", "After the first"], table))
    each = ([clip.name, *(rows[index, 0] for rows in results.values())] for index, clip in enumerate(clips))
    print(markdown(["", *results], each), flush=True)


def peak_memory(clip, length, kind):
    """Of the whole command, in MB, on the clip played forwards and backwards by turns."""
    frames = islice(cycle(clip.frames + clip.frames[-2:0:-1]), length)
    with tempfile.TemporaryDirectory() as scratch:
        source, strokes = Path(scratch, kind), Path(scratch, "00000.png")
        Image.fromarray(clip.strokes).save(strokes)
        if kind == "video":
            height, width = (side // 2 * 2 for side in clip.strokes.shape)
            Image.fromarray(clip.strokes[:height, :width]).save(strokes)
            with source.open("wb") as file:
                first = ListedClip([np.zeros((height, width))], None, None)  # it only gives the size
                with writing_video(file, first, CODINGS["overlay"][".mp4"]) as write:
                    for frame in frames:
                        write(frame[:height, :width])
        else:
            source.mkdir()
            for index, frame in enumerate(frames):
                Image.fromarray(frame).save(source / f"{index:05}.jpg", quality=95)
        command = [
            sys.executable,
            "-m",
            "segprop",
            "track",
            source,
            "--scribbles",
            strokes,
            "--table",
            "--coco",
        ]
        metered = [sys.executable, "-c", METER, *command, "-o", Path(scratch, "out")]
        return round(float(subprocess.run(metered, check=True, capture_output=True).stdout))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dinov2", action="store_true", help="also with that network's features")
    parser.add_argument(
        "--sam", type=int, default=0, metavar="N", help="with `sam`, and SAM 2.1's own tracker, on N clips"
    )
    parser.add_argument("--clips", type=int, metavar="N", help="only the first N clips")
    parser.add_argument("--frames", type=int, metavar="N", help="only the first N frames of each")
    parser.add_argument("--lengths", type=int, nargs="*", default=LENGTHS, help="for memory; none to skip it")
    options = parser.parse_args()
    folders = sorted((data_folder() / "series/clips").iterdir())[: options.clips]
    clips = [read_clip(folder, options.frames) for folder in folders]

    tools = {"segprop": partial(ours, features="colour")}
    tools |= {"segprop, dinov2": partial(ours, features="dinov2")} if options.dinov2 else {}
    tools |= {f"DIS flow, {name}": partial(track_peers.flow, preset=name) for name in track_peers.PRESETS}
    results = {name: measure(follow, clips) for name, follow in tools.items()}
    report(results, clips)
    if options.lengths:
        peaks = (
            [kind, *(peak_memory(clips[0], n, kind) for n in options.lengths)] for kind in ("folder", "video")
        )
        print(markdown(["Peak MB", *(f"{length} frames" for length in options.lengths)], peaks), flush=True)
    if few := clips[: options.sam]:
        prompt = best_sam_prompt(few)
        print(f"SAM is given {prompt[0]} points on the object and {prompt[1]} on the background.\n")
        own = measure(partial(ours, features="sam"), few)
        peer = measure(partial(track_peers.sam_video, prompt=prompt), few)
        report(results | {"segprop, sam": own, "SAM 2.1 tiny": peer}, few)
        ratios = peer.mean(axis=0)[1:] / own.mean(axis=0)[1:]
        print(
            "SAM's own tracker takes {:.1f} times as long, and {:.1f} after the first frame.".format(*ratios)
        )


if __name__ == "__main__":
    main()
