"""A batch that counts objects writes a page to check it by."""

import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from scenes import dots, glow, save
from scipy import ndimage

import segprop
from segprop.core.image import Image
from segprop.core.objects import Object
from segprop.segmentation.engines.probabilities import ProbabilityMap
from segprop.segmentation.result import Result
from segprop.workflows.check.measures import COARSE, FINE, doubt_of_count, sharpness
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
    links = [each for each in re.findall('(?:src|href)="([^"]*)', page) if not each.startswith("data:")]
    assert sorted(Path("out", unquote(each)) for each in links) == sorted(Path("out/previews").iterdir())
    assert "blurred" not in page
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


def test_a_blurred_picture_is_flagged_whatever_its_count_and_its_row_opens_its_preview(run, page):
    rng = np.random.default_rng(0)
    for name, (count, blur, gain) in {
        "a": (8, 1, 1),
        "b": (2, 1, 0.3),
        "c": (9, 1, 1),
        "d #1": (8, 3, 1),
    }.items():
        photo = gain * ndimage.gaussian_filter(field(count)[0].astype(float), blur) + rng.normal(
            9, 2, (60, 200)
        )
        save(Path(f"in/{name}.png"), photo.astype(np.uint8)), save(Path(f"m/{name}.png"), field(count)[1])
    assert run("batch", "in", "--masks", "m", "-o", "out", "--jobs", 1, "--objects", 1).status == 0
    page.goto(Path("out/check.html").absolute().as_uri())
    assert page.locator("figcaption:has-text('blurred') b").all_inner_texts() == ["d #1"]
    page.locator("tr:has-text('blurred') a").click()
    page.wait_for_function("document.images.length == 1 && document.images[0].naturalWidth > 0")


@pytest.mark.filterwarnings("error")
def test_the_sharpness_of_an_edge_is_what_its_blur_predicts():
    """Across an edge, the slopes under each blur are Gaussians, whose products have known integrals."""
    for blur in (1.5, 2, 4):
        fine, coarse = (blur**2 + 1 / 3 + each**2 for each in (FINE, COARSE))  # the slope blurs by 1/3
        edge = ndimage.gaussian_filter1d(1.0 * (np.arange(99) > 50), blur)
        for shape in ((40, 99), (3, 600, 99)):
            found = sharpness(Image(np.broadcast_to(edge, shape)[..., None]))
            assert found == pytest.approx(2 * (coarse / (3 * fine + coarse)) ** 0.5 - 1, rel=0.05)
    assert sharpness(Image(np.zeros((1, 1, 3)))) is None


@pytest.mark.parametrize("ndim", [2, 3])
def test_two_things_counted_as_one_add_doubt_and_an_oval_does_not(ndim):
    *others, x = np.indices((40,) * ndim) - 20
    across = np.square(others).sum(axis=0)
    oval, pair = (Object(1, (), each) for each in (4 * across + x**2 < 300, across + (abs(x) - 8) ** 2 < 81))
    assert doubt_of_count(0.1, [oval]) == pytest.approx(0.1, abs=0.03) and doubt_of_count(0.1, []) == 0.1
    assert doubt_of_count(0.1, [pair]) > 0.2


def test_a_faint_uncertainty_of_the_ground_is_no_doubt_and_a_close_call_is():
    def doubt(count, ground, things):
        truth = dots(count)[1]
        result = segprop.segment(glow(truth), mask=truth)
        shares = np.array([[things, 1 - things], [1 - ground, ground]])
        solved = ProbabilityMap.from_nodes(shares, truth - 1, True)
        return Result(result.image, result.annotations, solved, result).doubt

    assert doubt(2, 0.85, 0.99) == doubt(30, 0.85, 0.99) == 0
    assert doubt(30, 0.99, 0.55) > doubt(30, 0.99, 0.7) > 0.2
