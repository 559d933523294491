"""A batch that counts objects writes a page to check it by."""

import re
from pathlib import Path

import numpy as np
from scenes import save

from segprop.workflows.check.pictures import PictureCounts, SizeGroup, furthest, most_in_doubt


def field(count):
    y, x = np.indices((60, 200))
    mask = (np.hypot(y - 30, x % 20 - 10) < 6) & (x < 20 * count)
    return np.where(mask, 200, 20).astype(np.uint8), (2 - mask).astype(np.uint8)


def test_the_page_shows_counts_and_the_odd_picture_and_keeps_names_as_text(run):
    for name, count in {"a": 8, "b": 8, "c": 9, "d": 8, "e&'{{1}}": 2}.items():
        save(Path(f"in/{name}.png"), field(count)[0]), save(Path(f"s/{name}.png"), field(count)[1])
    Path("in/broken.png").write_bytes(b"no"), save(Path("s/broken.png"), field(1)[1])
    command = ("batch", "in", "--scribbles", "s", "-o", "out", "--jobs", 1, "--name", "1=<script>")
    run(*command)
    assert not Path("out/check.html").exists()
    run(*command, "--objects", 1)
    page = Path("out/check.html").read_text("utf-8")
    assert "Class 1, &lt;script&gt;: 35 objects" in page and "<script" not in page and "broken" in page
    assert re.findall("<b>(.*)</b> · count", page) == ["e&amp;&#39;{{1}}"]
    assert page.count("data:image/jpeg") == 6
    assert all(each.startswith("data:") for each in re.findall('(?:src|href)="([^"]*)', page))
    run(*command, "--objects", 1, "--min-size", 999)
    assert "0 objects" in Path("out/check.html").read_text("utf-8")


def test_pictures_are_ranked_by_doubt_and_by_distance():
    rows = [(50, 100, 0.1), (52, 101, 0.3), (49, 300, 0.2), (0, 100, 0.0), (51, 99, 0.1), (50, 98, 0.1)]
    pictures = [
        PictureCounts(str(at), doubt, {1: count}, {SizeGroup(1, "µm²"): size}, {}, None)
        for at, (count, size, doubt) in enumerate(rows)
    ]
    assert [each.id for each, _ in most_in_doubt(pictures)][:2] == ["1", "2"]
    assert [reason for _, reason in furthest(pictures)] == [
        "count of class 1: 0, where 50 is usual",
        "median size of class 1: 300 µm², where 100 is usual",
    ]
