"""A clip's cutouts, as videos for an editor."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from segprop.analysis.drawing.cutout import draw_cutout
from segprop.analysis.matting.steady import Cut, steady
from segprop.io.frames.clip import Clip
from segprop.io.frames.marks import ClipMarks
from segprop.io.truth import read_labels
from segprop.io.writer import Writer, save
from segprop.workflows.runner.run import Runner
from segprop.workflows.video.summaries import pieces_of, video_writer


def write_cutout_videos(
    targets: Mapping[str, Path],
    clip: Clip,
    marks: ClipMarks,
    masks: Sequence[Path],
    class_ids: Sequence[int],
    runner: Runner,
) -> None:
    """`targets` are by kind: "alpha" or "matte". All are made in one pass, since matting is slow."""
    with ExitStack() as stack:
        files = {}
        for kind, path in targets.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            files[kind] = stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
        with ExitStack() as writing, runner.bar("Cutting out", "frame") as progress:
            writers = {
                kind: writing.enter_context(video_writer(clip, kind, targets[kind])(file))
                for kind, file in files.items()
            }
            for done, cutout in enumerate(steady(_cuts(clip, marks, masks, class_ids)), 1):
                for kind, write in writers.items():
                    write(cutout if kind == "alpha" else cutout[..., [3, 3, 3]])
                progress(done, len(clip))
        contents = {targets[kind]: pieces_of(file) for kind, file in files.items()}
        save(contents, clip.path, writer=Writer([], runner.say))


def _cuts(clip: Clip, marks: ClipMarks, masks: Sequence[Path], class_ids: Sequence[int]) -> Iterator[Cut]:
    for index, labels in enumerate(map(read_labels, masks)):
        photo, own = clip.photo(index), marks.on(index)
        rgb, marked = photo.true_rgb, own.marks > 0
        cutout = draw_cutout(rgb, np.isin(labels, class_ids), photo.alpha, marked=marked)
        yield Cut(rgb, cutout, bool(marked.any() or own.clicks or own.object_ids))
