import numpy as np
import pytest
from PIL import Image
from scenes import load, save, shapes
from scipy import ndimage

import segprop
from segprop.analysis.drawing.cutout import draw_cutout
from segprop.analysis.matting import alpha as solving
from segprop.analysis.matting import enlarge, laplacian, matte
from segprop.core.errors import ConvergenceWarning

SEGMENT = "segment", "set/images/a.png", "--scribbles", "set/scribbles/a.png"
Y, X = np.indices((180, 220))
RADIUS, ANGLE = np.hypot(Y - 90, X - 110), np.arctan2(Y - 90, X - 110)
BODY = (45.5 - RADIUS).clip(0, 1)
STRANDS = 0.8 * (1.2 - RADIUS * abs(np.sin(25 * ANGLE)) / 25).clip(0, 1) * (RADIUS < 70)
FURRY = np.maximum(BODY, STRANDS)
TRIMAP = np.select([RADIUS < 40, RADIUS > 75], [1, 2]).astype(np.uint8)
STROKES = np.select([abs(RADIUS - 20) < 2, abs(RADIUS - 85) < 2], [1, 2]).astype(np.uint8)
FRONT = np.dstack([200 - Y / 4, 120 + X / 8, 60 + 0 * X])


def composite(alpha, clutter=40):
    rng = np.random.default_rng(0)
    behind = (30, 70, 150) + clutter * ndimage.gaussian_filter(rng.normal(0, 3, FRONT.shape), (4, 4, 0))
    mixed = behind + alpha[..., None] * (FRONT - behind) + rng.normal(0, 1, FRONT.shape)
    return mixed.clip(0, 255).round().astype(np.uint8)


def error(cutout, alpha=FURRY):
    return abs(cutout[..., 3] / 255 - alpha).sum()


def test_the_laplacian_is_the_papers():
    rng = np.random.default_rng(0)
    rgb, alpha = rng.integers(0, 256, (7, 9, 3), np.uint8), rng.random((7, 9))
    rgb[:4, :4] = rgb[0, 0]
    dense, free = np.zeros((63, 63)), rng.random(63) < 0.6
    for window in np.lib.stride_tricks.sliding_window_view(np.arange(63).reshape(7, 9), (3, 3)).reshape(
        -1, 9
    ):
        colours = rgb.reshape(-1, 3)[window] / 255
        colours -= colours.mean(axis=0)
        inverse = np.linalg.inv((colours.T @ colours + laplacian.FLATNESS * np.eye(3)) / 9)
        dense[np.ix_(window, window)] += np.eye(9) - (1 + colours @ inverse @ colours.T) / 9
    matrix, rhs = laplacian.matting_system(rgb, free.reshape(7, 9), alpha)
    assert np.allclose(matrix.toarray(), dense[free][:, free])
    assert np.allclose(rhs, -dense[free][:, ~free] @ alpha.ravel()[~free])


@pytest.mark.parametrize("grey", [False, True])
def test_multigrid_reaches_the_direct_answer_in_few_iterations(monkeypatch, grey):
    photo = composite(FURRY)[..., [0, 0, 0] if grey else [0, 1, 2]]
    monkeypatch.setattr(solving, "MAX_ITERATIONS", 40)
    iterated = draw_cutout(photo, BODY > 0.5, marked=TRIMAP > 0)[..., 3].astype(int)
    monkeypatch.setattr(solving, "DIRECT_SIZE", 10**6)
    assert abs(iterated - draw_cutout(photo, BODY > 0.5, marked=TRIMAP > 0)[..., 3]).max() <= 5


def test_an_unfinished_solve_is_not_hidden(monkeypatch):
    monkeypatch.setattr(solving, "MAX_ITERATIONS", 2)
    with pytest.warns(ConvergenceWarning, match="cutout"):
        draw_cutout(composite(FURRY), BODY > 0.5, marked=TRIMAP > 0)


def test_a_trimap_is_matted_as_well_as_by_pymatting():
    pymatting = pytest.importorskip("pymatting")
    photo = composite(FURRY)
    theirs = pymatting.estimate_alpha_cf(photo / 255, np.array([0.5, 1, 0])[TRIMAP])
    assert error(segprop.segment(photo, TRIMAP).cutout()) <= abs(theirs - FURRY).sum()


def test_a_trimap_gives_strands_in_their_own_colour():
    cutout = segprop.segment(composite(FURRY), TRIMAP).cutout()
    assert error(cutout) < 0.15 * abs(BODY - FURRY).sum()
    assert abs(cutout[..., :3] - FRONT)[(FURRY > 0.2) & (FURRY < 0.8)].mean() < 5
    assert (cutout[TRIMAP == 1, 3] == 255).all() and not cutout[TRIMAP == 2].any()


@pytest.mark.parametrize("grey, flags", [(128, ()), (127, ()), (128, ("--unmarked", 128))])
def test_the_command_takes_a_black_grey_and_white_trimap(run, tmp_path, grey, flags):
    part = np.s_[70:110, 90:200]  # here the object touches the edge more than the rest does
    save(tmp_path / "t.png", np.uint8([grey, 255, 0])[TRIMAP[part]])
    photo = save(tmp_path / "a.png", composite(FURRY)[part])
    assert run("segment", photo, "--scribbles", "t.png", "--cutout", "c.png", *flags).status == 0
    assert error(load("c.png"), FURRY[part]) < 0.2 * abs(BODY - FURRY)[part].sum()
    assert np.unique(load("a_mask.png")).tolist() == [0, 255]


@pytest.mark.parametrize("flags", [(), ("--unmarked", 128)])
@pytest.mark.parametrize("part", [np.s_[:, :], np.s_[75:105, 75:195]], ids=["mostly black", "mostly white"])
@pytest.mark.parametrize("name", ["t.png", "t.jpg"])
def test_a_trimap_is_read_from_a_jpeg_too_and_gets_no_hint(run, tmp_path, name, part, flags):
    trimap = np.uint8([128, 255, 0])[TRIMAP[part]]
    save(tmp_path / name, trimap)
    photo = save(tmp_path / "a.png", composite(FURRY)[part])
    ran = run("segment", photo, "--scribbles", name, "--cutout", "c.png", *flags)
    assert ran.status == 0 and "--unmarked" not in ran.err
    assert np.mean((load("a_mask.png") == trimap)[trimap != 128]) > 0.999
    assert error(load("c.png"), FURRY[part]) < 0.25 * abs(BODY - FURRY)[part].sum()


def test_grey_and_white_strokes_are_no_trimap(run, tmp_path):
    strokes, photo = save(tmp_path / "s.png", np.uint8([0, 128, 255])[STROKES]), composite(BODY)
    assert (
        run("segment", save(tmp_path / "a.png", photo), "--scribbles", strokes, "--cutout", "c.png").status
        == 0
    )
    assert np.unique(load("a_mask.png")).tolist() == [128, 255]


@pytest.mark.parametrize("alpha", [FURRY, ndimage.gaussian_filter(BODY, 2)], ids=["hair", "blur"])
def test_strokes_alone_find_hair_and_blur(alpha):
    cutout = segprop.segment(composite(alpha), STROKES).cutout()
    assert error(cutout, alpha) < 0.25 * abs(BODY - alpha).sum()


def test_a_hard_edge_stays_crisp_on_a_busy_background():
    opacity = draw_cutout(composite(BODY, clutter=150), BODY > 0.5)[..., 3]
    assert (opacity[RADIUS < 43] > 245).all() and (opacity[RADIUS > 47] < 10).all()


def test_a_wire_of_another_colour_does_not_fade():
    photo, wire = composite(BODY, clutter=150), (Y == 12) & (abs(X - 110) < 80)
    photo[wire] = 110
    assert (draw_cutout(photo, (BODY > 0.5) | wire)[wire, 3] == 255).all()


def test_a_stroke_across_hair_removes_it():
    stroke = (abs(Y - 90) < 10) & (X > 160)
    cutout = draw_cutout(composite(FURRY), BODY > 0.5, marked=stroke)
    assert not cutout[stroke].any() and cutout[:, :55].any()


def test_tiles_leave_no_seams(monkeypatch):
    soft = ((75 - RADIUS) / 35).clip(0, 1)
    whole = draw_cutout(composite(soft), soft > 0.5, marked=TRIMAP > 0)[..., 3].astype(int)
    for name, value in {"AT_ONCE": 10_000, "TILE": 3000, "HALO": 12}.items():
        monkeypatch.setattr(matte, name, value)
    assert abs(draw_cutout(composite(soft), soft > 0.5, marked=TRIMAP > 0)[..., 3] - whole).max() < 15


def test_a_huge_band_is_solved_on_a_smaller_copy_and_keeps_its_strands(monkeypatch):
    monkeypatch.setattr(matte, "MOST_UNKNOWN", 4000)
    monkeypatch.setattr(enlarge, "TILE", 900)
    odd = np.s_[:-1, :-1]
    cutout = draw_cutout(composite(FURRY)[odd], BODY[odd] > 0.5, marked=TRIMAP[odd] > 0)
    assert error(cutout, FURRY[odd]) < 0.25 * abs(BODY - FURRY).sum()
    assert abs(cutout[..., :3] - FRONT[odd])[(FURRY[odd] > 0.2) & (FURRY[odd] < 0.8)].mean() < 10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 2), (3, 3), (1, 9000), (9000, 2), (3, 3000), (90, 90)])
@pytest.mark.parametrize("levels", [1, 256])
def test_flat_tiny_and_thin_pictures_keep_their_marks(shape, levels):
    rng = np.random.default_rng(0)
    photo, order = (
        rng.integers(0, levels, (*shape, 3), np.uint8),
        np.linspace(0, 1, np.prod(shape)).reshape(shape),
    )
    for mask in (order > 0.5, order >= 0, order < 0, order == 1, rng.random(shape) < 0.5):
        for marked in (order < 0, abs(order - 0.5) > 0.25):
            assert np.array_equal(draw_cutout(photo, mask, marked=marked)[marked, 3], 255 * mask[marked])


def test_several_classes_cropped_and_on_a_colour(run, dataset):
    wanted, both = shapes()[2] > 1, ("--cutout-class", 2, "--cutout-class", 3)
    assert run(*SEGMENT, *both, "--cutout", "all.png").status == 0
    assert np.mean((load("all.png")[..., 3] > 127) == wanted) > 0.999
    run(*SEGMENT, *both, "--cutout", "crop.png", "--cutout-crop")
    whole = Image.open("all.png")
    assert whole.getbbox() != (0, 0, *whole.size)
    assert np.array_equal(load("crop.png"), whole.crop(whole.getbbox()))
    share = load("all.png")[..., 3:] / 255
    for name, spelling, colour in (("a.png", "00b140", (0, 177, 64)), ("a.jpg", "black", (0, 0, 0))):
        assert run(*SEGMENT, *both, "--cutout", name, "--cutout-background", spelling).status == 0
        assert abs(load(name)[..., :3] - share * load("all.png")[..., :3] - (1 - share) * colour).mean() < 3


def test_bad_cutout_flags_are_refused(run, dataset):
    assert run(*SEGMENT, "--cutout-crop").refused("--cutout-crop", "--cutout FILE")
    assert run(*SEGMENT, "--cutout", "c.jpg").refused("c.jpg", "--cutout-background")
    for colour in ("sky", "#00000080", "rgb(999,0,0)"):
        assert run(*SEGMENT, "--cutout", "c.png", "--cutout-background", colour).refused(colour, "white")


def test_a_batch_redraws_its_cutouts_when_their_flags_change(run, dataset):
    command = "batch", "set/images", "--scribbles", "set/scribbles", "-o", "out", "--jobs", 1
    assert run(*command, "--cutouts").status == run(*command, "--cutout-background", "red").status == 0
    assert load("out/cutouts/c.png")[0, 0].tolist() == [255, 0, 0, 255]


@pytest.mark.parametrize("screen", [(30, 190, 70), (20, 60, 220)])
@pytest.mark.parametrize("length", [10, 22])
def test_fur_that_the_mask_closed_keeps_none_of_a_screens_colour(screen, length):
    rng = np.random.default_rng(0)
    tips = 52 + length * np.interp(ANGLE, np.linspace(-np.pi, np.pi, 300), rng.random(300))
    alpha = ndimage.gaussian_filter(((tips - RADIUS) / 10).clip(0, 1), 0.5)
    photo = (screen + alpha[..., None] * (FRONT - screen) + rng.normal(0, 2, FRONT.shape)).astype(np.uint8)
    cutout = draw_cutout(photo, ndimage.binary_closing(alpha > 0.2, iterations=2))
    soft = (alpha > 0.2) & (alpha < 0.95)
    assert np.mean(abs(cutout[..., :3] - FRONT).max(axis=-1)[soft] > 30) < 0.03
    assert abs(cutout[..., 3] / 255 - alpha)[soft].mean() < 0.05


def test_gaps_are_opened_in_a_ragged_thing_but_not_in_a_smooth_one_or_under_a_stroke():
    holes = (np.hypot(Y - 90, abs(X - 110) - 25) < 4) & (RADIUS < 45)
    leafy = (RADIUS < 45) | ((RADIUS < 70) & (abs(np.sin(25 * ANGLE)) < 0.45))
    stroke = (Y == 90) & (X > 110) & (RADIUS < 40)
    opacity = draw_cutout(composite(1.0 * (leafy & ~holes), clutter=5), leafy, marked=stroke)[..., 3]
    assert opacity[holes & (X < 110)].mean() < 25 and opacity[holes & (X > 110)].min() == 255
    assert opacity[(RADIUS < 43) & ~holes].mean() > 250
    eyes = draw_cutout(composite(BODY * ~holes, clutter=5), BODY > 0.5)[holes, 3]
    assert eyes.min() == 255


@pytest.mark.parametrize("ground", [0, 255])
def test_shade_and_shine_do_not_pass_for_the_ground(ground):
    lit = 0.7 * ((RADIUS - 25) / 20).clip(0, 1)[..., None]
    photo = np.where(BODY[..., None] > 0.5, FRONT + lit * (ground - FRONT), ground).astype(np.uint8)
    assert draw_cutout(photo, BODY > 0.5)[RADIUS < 36, 3].min() == 255
