"""Finding everything that looks like the strokes, and choosing when to."""

from pathlib import Path

import numpy as np
import pytest
from scenes import dots, glow, iou, load, save, shapes
from scipy import ndimage

import segprop
from segprop.core.annotations import Annotations
from segprop.features.picture import Picture
from segprop.io.images.read import read_image
from segprop.io.truth import read_labels
from segprop.learning import description
from segprop.segmentation.find import choose_find, choose_for_model


@pytest.mark.parametrize("noise", [0, 15])
@pytest.mark.parametrize(("count", "shape", "radius"), [(600, (400, 500), 3), (20, (40, 70, 70), 4)])
def test_every_dot_is_found_from_three(count, shape, radius, noise):
    strokes, truth = dots(count, shape, radius)
    result = segprop.segment(glow(truth, noise=noise), strokes)
    assert result.find == "all" and ndimage.label(result.labels == 1)[1] == count
    assert iou(result.labels, truth) > 0.93


def test_large_things_are_taken_as_marked(coffee):
    assert segprop.segment(*coffee).find == segprop.segment(*shapes()[:2]).find == "marked"
    with pytest.raises(segprop.InputError, match="find"):
        segprop.segment(*coffee, find="every")


def test_a_class_between_two_shades_of_another():
    strokes, truth = dots(80)
    others = ndimage.label(truth == 1)[0] % 2 == 1
    picture, truth = glow(truth, bright=110) + 110 * others, np.where(others, 2, truth)
    strokes = np.where(
        (ndimage.minimum_filter(picture > 60, 5) | (strokes > 0)) & (np.arange(260) < 100), truth, 0
    )
    found = segprop.segment(picture, strokes, find="all").labels == 1
    assert found[truth == 1].mean() > 0.9 and found[ndimage.binary_erosion(others)].mean() < 0.1


def test_a_faint_dot_is_in_doubt_and_a_plain_one_is_not():
    strokes, truth = dots(60)
    blobs = ndimage.label(truth == 1)[0]
    faint = blobs == min(set(range(1, 61)) - set(blobs[strokes == 1]))
    doubts = [segprop.segment(glow(truth) - by * faint, strokes).uncertainty for by in (115, 125, 135)]
    cores = ndimage.binary_erosion(truth == 1, iterations=2)
    assert (
        max(each[cores & faint].mean() for each in doubts) > 0.4 and doubts[0][cores & ~faint].mean() < 0.15
    )


def test_tiles_and_the_band_give_the_plain_solve(monkeypatch):
    strokes, truth = dots(100)
    picture = glow(truth, noise=40)
    plain = segprop.segment(picture, strokes, find="all", exact=True).labels
    monkeypatch.setattr(description, "TILE_VALUES", {2: 400_000})
    assert np.mean(segprop.segment(picture, strokes, find="all").labels == plain) > 0.999


@pytest.mark.parametrize("shape", [(1, 2), (1, 300), (3, 3), (2, 2, 5), (40, 50)])
def test_flat_and_thin_pictures(shape):
    strokes = np.zeros(shape, int)
    strokes.flat[[0, -1]] = 1, 2
    result = segprop.segment(np.zeros(shape), strokes, find="all", channel_axis=None)
    assert result.labels.flat[[0, -1]].tolist() == [1, 2] and np.isfinite(result.probabilities).all()


@pytest.mark.parametrize(("series", "floor"), [("nuclei/crowded", 0.78), ("membranes/slices", 0.5)])
def test_stroked_microscope_pictures_need_no_flag(data, series, floor):
    photo, strokes, truth = (
        load(next((data / "series" / series / kind).glob("00.*")))
        for kind in ("images", "scribbles", "truth")
    )
    assert iou(segprop.segment(photo, strokes).labels, truth) > floor


def test_strokes_along_a_few_lines_find_every_line_in_uneven_light():
    y, x = np.indices((240, 240))
    truth = np.where((abs((x + 12 * np.sin(y / 25)) % 30 - 15) < 1.5) | (y % 60 < 3), 1, 2)
    picture = glow(truth, ground=60, bright=40, noise=3) + x / 5
    strokes = np.where((truth == 1) & (abs(y % 120 - 60) < 25) & (abs(x - 120) < 25), 1, 0)
    strokes[(ndimage.distance_transform_edt(truth == 2) > 5) & (y % 90 == 30)] = 2
    result = segprop.segment(picture, strokes)
    assert result.find == "all" and iou(result.labels, truth) > 0.7


def test_a_few_clicks_on_like_things_find_them_all():
    truth = dots(36, radius=9)[1]
    centres = ndimage.center_of_mass(truth == 1, ndimage.label(truth == 1)[0], [1, 9, 20])
    y, x = np.unravel_index(ndimage.distance_transform_edt(truth == 2).argmax(), truth.shape)
    clicks = [(round(x), round(y), 1) for y, x in centres] + [(int(x), int(y), 2)]
    assert iou(segprop.segment(glow(truth), clicks=clicks).labels, truth) > 0.9


def choice(picture, marks):
    return choose_find(picture, Annotations.from_ids(marks))


def case_of(path, *folders):
    name = path.name.partition(".")[0]
    labels = (read_labels(next((path.parent.parent / folder).glob(f"{name}.*"))) for folder in folders)
    return Picture(read_image(path).pixels), *labels


def test_most_choices_are_right_on_drawn_fields_and_stacks_that_no_fit_saw():
    pytest.importorskip("cv2")
    from finding.mix import DRAWN, drawn_case

    are_right = {"all": [], "marked": []}
    for case in map(drawn_case, range(DRAWN, DRAWN + 60)):
        for _, marks, right in case.markings:
            if len(np.unique(marks[marks > 0])) > 1:
                are_right[right].append(choice(case.picture, marks) == right)
    assert np.mean(are_right["all"]) > 0.7 and np.mean(are_right["marked"]) > 0.9


@pytest.mark.parametrize("name", ["objects", "scenes", "bsds-val"])
def test_no_held_out_photo_is_taken_for_a_field(data, name):
    paths = sorted((data / name / "images").iterdir())[1::2]
    assert {choice(*case_of(path, "scribbles")) for path in paths} == {"marked"}


def test_outlined_slices_of_an_organ_mean_that_organ(data):
    for path in sorted((data / "volumes/images").iterdir())[1::2]:
        picture, truth = case_of(path, "truth")
        assert choice(picture, truth * (np.arange(truth.shape[1]) % 5 == 0)[:, None]) == "marked"


def test_three_clicks_among_crowded_nuclei_find_them_all(data):
    clicks = [(374, 414, 1), (393, 79, 1), (674, 39, 1), (402, 385, 2)]
    photo = next((data / "series/nuclei/crowded/images").glob("02.*"))
    assert iou(segprop.segment(photo, clicks=clicks).labels, case_of(photo, "truth")[1]) > 0.7


def test_corrections_on_membranes_still_ask_for_all(data):
    pytest.importorskip("cv2")
    from finding.marks import corrected
    from network.chance import rng

    rng.bit_generator.state = np.random.default_rng(0).bit_generator.state
    paths = sorted((data / "series/membranes/slices/images").iterdir())[:3]
    cases, first = [case_of(path, "truth") for path in paths], case_of(paths[0], "scribbles")[1]
    later = [corrected(first, truth, picture.pixels[..., 0]) * (first == 0) for picture, truth in cases]
    later[0] += first
    assert choose_for_model((picture, own) for (picture, _), own in zip(cases, later, strict=True)) == "all"


def test_the_choice_holds_as_more_things_are_stroked():
    strokes, truth = dots(60)
    picture, blobs = (
        Picture(glow(truth)[..., None]),
        ndimage.label(ndimage.binary_erosion(truth == 1, None, 2))[0],
    )
    for count in (2, 3, 5, 10, 30, 60):
        assert choice(picture, np.where((blobs > 0) & (blobs <= count), 1, 2 * (strokes == 2))) == "all"


def test_a_model_scales_a_large_scene_down_and_not_a_large_field():
    photo, strokes, _ = shapes(750, 1000)
    assert choose_for_model([(Picture(photo), strokes)]) == "marked"
    strokes, truth = dots(900, (750, 1000))
    picture = Picture(glow(truth)[..., None])
    assert choose_for_model([(picture, strokes)]) == choose_for_model([(picture, truth)]) == "all"


@pytest.mark.parametrize("shape", [(1, 2), (1, 300), (3, 3), (2, 2, 5), (40, 50)])
def test_a_blank_picture_has_nothing_more_to_find(shape):
    strokes = np.zeros(shape, int)
    strokes.flat[[0, -1]] = 1, 2
    assert choice(Picture(np.zeros((*shape, 1))), strokes) == "marked"


@pytest.mark.parametrize(("count", "is_close"), [(8, True), (60, False)])
def test_a_close_call_names_the_other_choice(run, count, is_close):
    strokes, truth = dots(count)
    photo = save(Path("a.png"), glow(truth).clip(0, 255).astype(np.uint8))
    said = run("segment", photo, "--scribbles", save(Path("s.png"), strokes)).err
    assert ("--find all" in said and "--find marked" in said) == is_close
