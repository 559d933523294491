"""What a model believes, what it holds up to, and what it says of itself."""

import tracemalloc

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scenes import dots, glow, iou, load
from scipy import ndimage
from skimage.feature import hessian_matrix_eigvals
from skimage.morphology import skeletonize
from sklearn.linear_model import LogisticRegression

import segprop
from segprop import InputError
from segprop.features.filters import responses
from segprop.features.picture import Picture
from segprop.learning import training_set as training_set
from segprop.learning.channels import lean_on_channels
from segprop.learning.fitting import teach
from segprop.learning.perceptron import Perceptron

STROKES, TRUTH = dots(60)
SECOND, OTHER = dots(70, seed=2)[1], dots(90, seed=1)[1]


@pytest.fixture(scope="module")
def model():
    return segprop.learn([glow(TRUTH)], [STROKES])


def test_the_filters_are_those_of_scipy_and_scikit_image():
    picture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(90, 100)), 1).astype(np.float32)
    found = {}
    for kind, values in responses(picture[None], np.zeros(1), (1.0, 1.0), False):
        found.setdefault(kind, []).append(values)
    sharp = ndimage.gaussian_filter(picture, 0.7, truncate=3)
    np.testing.assert_allclose(found["range"][2], sharp - ndimage.minimum_filter(sharp, 31), atol=1e-5)
    (yy, yx), (_, xx) = (np.gradient(each) for each in np.gradient(sharp))
    np.testing.assert_allclose(
        found["curvature"][:2], 0.7**2 * hessian_matrix_eigvals([yy, yx, xx]), atol=1e-5
    )


def test_the_perceptron_learns_true_odds_and_what_no_plane_can():
    rng = np.random.default_rng(0)
    rows = rng.uniform(-2, 2, (20_000, 2)).astype(np.float32)

    def fitted(columns):
        def draw(count):
            chosen = rng.integers(len(rows), size=count)
            return rows[chosen], columns[chosen]

        scores = Perceptron.fit(draw, np.zeros(2), np.ones(2), 2, 600, 0)(rows)
        return scores[1] - scores[0]

    noisy = (rows[:, 0] + rng.logistic(size=len(rows)) > 0).astype(int)
    assert abs(fitted(noisy) - LogisticRegression().fit(rows, noisy).decision_function(rows)).mean() < 0.15
    crossed = (rows.prod(axis=1) > 0).astype(int)
    assert np.mean((fitted(crossed) > 0) == crossed) > 0.97


@pytest.mark.parametrize("grown", [ndimage.binary_dilation, ndimage.binary_erosion])
def test_masks_are_believed_where_they_leave_the_pictures_edges(grown, model):
    first, wanted = (2 - grown(each == 1).astype(np.uint8) for each in (TRUTH, OTHER))
    assert iou(segprop.learn([glow(TRUTH)], [first]).segment(glow(OTHER)).labels, wanted) > 0.8
    assert iou(model.segment(glow(OTHER)).labels, wanted) < 0.72


def test_classes_that_differ_only_in_texture():
    def textured(seed):
        rng = np.random.default_rng(seed)
        truth = 1 + (ndimage.gaussian_filter(rng.normal(size=(200, 200)), 20) > 0)
        fine, coarse = (ndimage.gaussian_filter(rng.normal(size=truth.shape), sigma) for sigma in (0.7, 2))
        return np.where(truth == 1, fine / fine.std(), coarse / coarse.std()), truth

    picture, truth = textured(2)
    model = segprop.learn(*zip(textured(0), textured(1), strict=True))
    assert np.mean(model.segment(picture).labels == truth) > 0.9


def test_the_stated_score_is_that_of_other_pictures_and_strokes_state_none(model):
    truths = [TRUTH, SECOND, OTHER]
    pictures = [glow(each, noise=130, seed=seed) for seed, each in enumerate(truths)]
    noisy = segprop.learn(pictures[:2], truths[:2])
    true = iou(noisy.segment(pictures[2]).labels, OTHER)
    assert 0.5 < true < 0.85 and abs(noisy.iou[1] - true) < 0.1
    assert not model.iou and not segprop.learn(pictures[:1], truths[:1]).iou


def test_position_counts_only_where_the_examples_show_it(model):
    halves = np.where(np.arange(200)[:, None] < 100, 3, 2)
    pictures, labels = zip(
        *((glow(each), np.where(each == 1, 1, halves)) for each in (TRUTH, SECOND)), strict=True
    )
    found = segprop.learn(pictures, labels).segment(glow(OTHER)).labels
    assert np.mean(found == np.where(OTHER == 1, 1, halves)) > 0.95
    free, picture = segprop.learn([glow(TRUTH), glow(SECOND)], [TRUTH, SECOND]), glow(OTHER, noise=30)
    for each in (model, free):
        for turn in (np.flipud, np.transpose):
            assert iou(turn(each.segment(turn(picture)).labels), each.segment(picture).labels) > 0.98


def test_debris_a_crowd_and_values_that_float32_cannot_tell_apart(model):
    picture = glow(OTHER)
    picture[:40, :40] = 3000
    assert iou(model.segment(picture).labels[70:], OTHER[70:]) > 0.95
    crowd = 2 - ndimage.binary_dilation(dots(221)[1] == 1, iterations=3)
    assert np.mean(crowd == 1) > 0.55 and iou(model.segment(glow(crowd)).labels, crowd) > 0.7
    assert iou(segprop.segment(1e11 + glow(TRUTH), STROKES, find="all").labels, TRUTH) > 0.95


@pytest.mark.parametrize("noise", [1, 4, 30])
def test_an_empty_field_of_any_noise_stays_empty(model, noise):
    assert (model.segment(glow(0 * OTHER, noise=noise)).labels == 2).all()


def test_a_black_border_is_ground_unless_black_was_labelled():
    stained = segprop.learn([glow(TRUTH, 220, 90)], [STROKES])
    labels = stained.segment(np.pad(glow(OTHER, 220, 90), 70)).labels
    assert iou(labels, np.pad(OTHER, 70)) > 0.9
    inked = segprop.learn([220 * (TRUTH == 2)], [STROKES])
    assert iou(inked.segment(220 * (OTHER == 2)).labels, OTHER) > 0.95


def test_a_picture_of_nothing_but_background_teaches(model):
    rod = np.zeros(TRUTH.shape, bool)
    rod[20:180, 128:131] = True
    taught = segprop.learn([glow(TRUTH), glow(rod)], masks=[TRUTH == 1, 0 * rod])
    before, after = (
        np.mean(each.segment(glow(rod[:, ::-1], seed=1)).labels == 1) for each in (model, taught)
    )
    assert before > 0.005 and after < 0.1 * before


def test_a_foreign_picture_is_refused_unless_that_is_overruled(model):
    inverted = 255 - glow(OTHER)
    with pytest.raises(InputError, match=r"lighter or darker.*allow.foreign"):
        model.segment(inverted)
    assert model.segment(inverted, allow_foreign=True).labels.shape == OTHER.shape


def test_things_without_the_examples_marker_are_in_doubt_and_channels_find_them():
    def marked(truth, marker):
        return np.dstack([glow(truth), glow(marker, seed=1)])

    half = np.where(np.arange(260) < 128, OTHER, 2)
    both = segprop.learn([marked(TRUTH, TRUTH)], [STROKES])
    sure, *doubts = (both.segment(marked(OTHER, each)).doubt for each in (OTHER, half, 0 * OTHER))
    assert min(doubts) > max(2 * sure, 0.25)
    first = segprop.learn([marked(TRUTH, TRUTH)], [STROKES], channels=[1])
    assert iou(first.segment(marked(OTHER, half)).labels, OTHER) > 0.95


def test_the_leaning_of_a_network_is_found_for_things_at_the_far_edges():
    truth = np.full((80, 90), 2, np.uint8)
    truth[60:, 70:] = 1
    learnt = np.random.default_rng(0).normal(size=(8, 9, 4)).astype(np.float32)
    picture = Picture(np.dstack([glow(truth), glow(0 * truth, seed=1)]), learnt)
    learner = teach([training_set.Labelled(picture, truth)], "all")[0]
    first, second = lean_on_channels(learner, picture, truth)
    assert learner.projection.size and first > 0.8 > 0.1 > second


def test_zero_means_one_class_in_every_mask():
    """Alone, the second would give it the id 2."""
    two = np.where(TRUTH == 1, 1 + (np.arange(260) > 128), 0)
    pictures = [glow(TRUTH) + 150 * (two == 2), glow(SECOND)]
    model = segprop.learn(pictures, masks=[two, SECOND == 1])
    assert model.classes.tolist() == [1, 2, 3] and np.mean(model.segment(pictures[1]).labels == 3) > 0.9


def test_numbered_masks_settle_what_a_mask_of_few_objects_holds():
    numbered, few = (ndimage.label(each == 1)[0] for each in (TRUTH, dots(3)[1]))
    with pytest.raises(InputError, match="mask_holds"):
        segprop.learn([glow(few > 0)], masks=[few])
    assert segprop.learn([glow(few > 0), glow(TRUTH)], masks=[few, numbered]).classes.tolist() == [1, 2]


def test_memory_does_not_grow_with_the_pictures(monkeypatch):
    def peak(count):
        tracemalloc.start()
        training_set.gather([training_set.Labelled(picture, TRUTH[:64, :64])] * count, False, False)
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    monkeypatch.setattr(training_set, "MOST_ROWS", 8000)
    picture = Picture(glow(TRUTH)[:64, :64, None])
    assert peak(90)[0] < 1.3 * peak(30)[0]


@pytest.mark.parametrize(("size", "weight"), [(20, 0), (24, 1), (28, 0.5)])
def test_text_is_as_thin_as_its_ink(size, weight):
    page = Image.new("L", (320, 200))
    for row in range(5):
        font = ImageFont.load_default(size)
        ImageDraw.Draw(page).text((10, 6 + 36 * row), "The quick brown fox", 255, font, stroke_width=weight)
    ink, strokes = np.asarray(page) > 127, np.zeros((200, 320), np.uint8)
    strokes[:38, :70], strokes[194:197, 20:300] = skeletonize(ink)[:38, :70], 2
    assert iou(segprop.segment(255 - np.asarray(page), strokes, find="all").labels, ink) > 0.88


@pytest.mark.parametrize("ids", [(1, 2), (2, 1)])
def test_a_stroke_on_a_faint_line_in_a_dark_corner_does_not_claim_the_corner(ids):
    rows, columns = np.indices((200, 240))
    lines, corner = (rows + 8 * np.sin(columns / 15)) % 40 < 3, columns > 170
    light = ndimage.gaussian_filter(np.where(corner, 70.0, 170), 6)
    picture = light * (1 - 0.25 * lines) + np.random.default_rng(0).normal(0, 4, lines.shape)
    strokes = np.zeros(lines.shape, np.uint8)
    strokes[lines & (rows > 20) & (rows < 100) & (columns < 120)] = ids[0]
    strokes[lines & (rows > 100) & (rows < 140) & (columns > 190)] = ids[0]
    strokes[58:61, 10:150] = ids[1]
    assert iou(segprop.segment(picture, strokes, find="all").labels == ids[0], lines) > 0.75


def test_corrections_that_disagree_about_an_outline_leave_no_rings():
    """People draw one outline a little within the edge, and the next a little beyond it."""
    strokes, truth = dots(30, radius=9)
    picture = ndimage.gaussian_filter(glow(truth), 1.5)
    blobs = ndimage.label(truth == 1)[0]
    for number in (5, 10, 15):
        strokes[ndimage.binary_erosion(blobs == number + 2, iterations=4)] = 1
        depth = ndimage.distance_transform_edt(blobs == number)
        strokes[(depth > 0) & (depth < 1.5)] = 2
        away = ndimage.distance_transform_edt(blobs != number + 1)
        strokes[(away > 1) & (away < 2.5)] = 1
    labels = segprop.learn([picture], [strokes]).segment(picture[::-1]).labels
    assert iou(labels, truth[::-1]) > 0.8 and ndimage.label(labels == 1)[1] == 30


def test_strokes_on_a_dim_cytoplasm_raise_the_threshold():
    strokes, truth = dots(24, radius=6)
    cytoplasm = ndimage.binary_dilation(truth == 1, iterations=7) & (truth == 2)
    strokes[:70][ndimage.binary_erosion(cytoplasm)[:70]] = 2
    assert iou(segprop.segment(glow(truth) + 72 * cytoplasm, strokes, find="all").labels, truth) > 0.95


def test_strokes_on_rods_as_bright_as_the_things_overrule_the_threshold():
    strokes, truth = dots(24, radius=6)
    rods = (np.arange(260) % 40 < 3) & ~ndimage.binary_dilation(truth == 1, iterations=4)
    strokes[:70][ndimage.binary_erosion(rods)[:70]] = 2
    found = segprop.segment(glow(truth) + 160 * rods, strokes, find="all").labels == 1
    assert ndimage.label(found)[1] == 24 and not found[rods].any()


def test_soft_things_of_one_shade_end_at_half_their_height():
    strokes, truth = dots(30, radius=9)
    assert (
        iou(segprop.segment(ndimage.gaussian_filter(glow(truth), 2), strokes, find="all").labels, truth)
        > 0.93
    )


def test_one_more_right_stroke_changes_little(data):
    image, objects, strokes = (
        load(data / "series/nuclei/stained" / kind / "00.png") for kind in ("images", "objects", "scribbles")
    )
    before = segprop.segment(image, strokes, find="all").labels
    missed = np.bincount(objects[before == 2])[1:].argmax() + 1
    strokes = np.where(skeletonize(objects == missed), 1, strokes)
    after = segprop.learn([image], [strokes], find="all").segment(image).labels
    assert iou(after, before) > 0.9


def test_nuclei_that_fade_through_a_time_lapse_are_found_whole(data):
    lapse = data / "lapses/dividing"
    model = segprop.learn([lapse / "images/000.png"], [lapse / "scribbles/000.png"])
    assert iou(model.segment(lapse / "images/064.png").labels, load(lapse / "tracks/064.png") > 0) > 0.75


def test_ground_that_is_stroked_only_along_rims_stays_the_ground():
    strokes, truth = dots(80, radius=9)
    away = ndimage.distance_transform_edt(truth == 2)
    strokes[:70][((away > 1) & (away < 3))[:70]] = 2
    strokes[-70:][((truth == 1) & ~ndimage.binary_erosion(truth == 1))[-70:]] = 1
    assert (
        iou(segprop.segment(ndimage.gaussian_filter(glow(truth), 2), strokes, find="all").labels, truth)
        > 0.85
    )
