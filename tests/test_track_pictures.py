"""The overlays of tracks, and the page that checks them."""

import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

from segprop.analysis.drawing.tracks import TRAIL, Trails, draw_tracks
from segprop.core.objects import Object, Objects, Track
from segprop.workflows.check.lineage import MOST_TRACKS, rows_of
from segprop.workflows.check.tracks import encode_track_check

SHAPE = 100, 200


def frame(corners, depth=()):
    """Squares of side 9, by number. In a stack they lie in slice 2."""
    members = []
    for number, (x, y) in corners.items():
        box = *[slice(2, 3)] * len(depth), slice(y, y + 9), slice(x, x + 9)
        members.append(Object(1, box, np.ones([side.stop - side.start for side in box], bool), number=number))
    return Objects((*depth, *SHAPE), tuple(members))


def black(depth=()):
    return np.zeros((*depth, *SHAPE, 3), np.uint8)


def test_an_object_keeps_its_colour_whatever_else_is_there():
    alone = draw_tracks(black(), frame({70000: (10, 10)}), Trails())
    among = draw_tracks(black(), frame({3: (10, 10), 4: (30, 10), 70000: (50, 10)}), Trails())
    assert (alone[12, 12] == among[12, 52]).all()
    assert len({tuple(among[12, x]) for x in (12, 32, 52, 72)}) == 4


@pytest.mark.parametrize("depth", [(), (4,)])
def test_a_trail_is_short_and_leads_to_its_object(depth):
    trails = Trails()
    for index in range(15):
        picture = draw_tracks(black(depth), frame({1: (10 * index, 40)}, depth), trails)
    if depth:
        assert not picture[[0, 1, 3]].any()
    drawn = np.flatnonzero((picture[2] if depth else picture)[44].any(axis=-1))
    assert drawn.tolist() == list(range(144 - 10 * TRAIL, 149))


@pytest.mark.parametrize("depth", [(), (4,)])
def test_the_page_shows_only_the_ends_that_have_no_reason(depth):
    tracks = {1: Track(1, 0, 9), 2: Track(1, 0, 3), 3: Track(1, 4, 9, 2), 4: Track(1, 4, 9, 2)}
    tracks |= {5: Track(1, 2, 6), 6: Track(1, 0, 1), 7: Track(1, 7, 9), 8: Track(1, 0, 6)}
    corners = {number: (20 * number, 0 if number == 5 else 40) for number in tracks}  # 5 is at the edge
    frames = [
        frame({n: corners[n] for n, own in tracks.items() if own.first <= index <= own.last}, depth)
        for index in range(10)
    ]

    def rgb_of(index):
        picture = black(depth)
        picture[(2,) * len(depth)] = 25 * index
        return picture

    page = encode_track_check(frames, tracks, rgb_of, {1: "<b>cell"}).decode()
    assert "8 tracks in 10 frames" in page and "1 division and 3 loose ends" in page and "<b>cell" not in page
    assert "4 in the first frame, and 4 in the last" in page
    assert re.findall(r"<b>Frames (\d) and (\d)</b> · \s*Object (\d) (\w+) at x (\d+)", page) == [
        ("6", "7", "8", "vanishes", "164"),
        ("1", "2", "6", "vanishes", "124"),
    ]
    pair = np.array(Image.open(io.BytesIO(base64.b64decode(re.search('jpeg;base64,([^"]+)', page)[1]))))
    assert abs(pair[4, [4, -4], 0] - 0.6 * 25 * np.array([6, 7])).max() < 4  # dimmed as every overlay is


def test_a_clip_with_no_objects_has_a_page():
    assert b"0 tracks in 1 frame<" in encode_track_check([frame({})], {}, None, {})


def test_a_long_lineage_is_cut_short_with_mothers_between_their_daughters():
    tracks = {number: Track(1, number // 2, number // 2, number // 2 * 2 - 1) for number in range(2, 5000)}
    rows = rows_of({1: Track(1, 0, 0), 9999: Track(1, 0, 9), **tracks})
    assert len(rows) == MOST_TRACKS and 9999 not in rows and rows[2] < rows[1] < rows[3]
