"""Paths and Pillow images give what the commands give, and a result can be shown and saved."""

import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from clips import moving_disc
from PIL import Image
from scenes import dots, glow, load, save, shapes, volume

import segprop
from segprop import InputError
from segprop.segmentation.models.storage import encode_model

PHOTO, STROKES, TRUTH = shapes(60, 80)
INKS = np.array([[0, 0, 0], [255, 0, 0], [250, 220, 20], [30, 90, 245]], np.uint8)  # the ids 1, 4 and 2
FRAMES, FRAME_STROKES, FRAME_TRUTH = moving_disc(3)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("a.png"), PHOTO, dpi=(254, 254))
    save(Path("ids.png"), STROKES)


def write(name, document):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(document if isinstance(document, str) else json.dumps(document))
    return name


def legend(stem, names, **choices):
    classes = [{"id": key, "name": name, "colour": f"#{key:02x}80ff"} for key, name in names.items()]
    write(f"{stem}.classes.json", {"version": 2, "classes": classes} | choices)
    return f"{stem}.png"


def labelme(name, *listed):
    entries = [{"label": label, "shape_type": kind, "points": points} for label, kind, points in listed]
    return write(name, {"imagePath": f"{Path(name).stem}.png", "shapes": entries})


def coco():
    images = [
        {"id": key, "file_name": name, "height": 60, "width": 80}
        for key, name in enumerate(("b.png", "a.png"))
    ]
    boxes = [{"id": 1, "image_id": 1, "category_id": 0, "bbox": [7, 11, 34, 26]}]
    return write(
        "all.json", {"images": images, "annotations": boxes, "categories": [{"id": 0, "name": "disc"}]}
    )


def on_photo():
    return save(Path("s.png"), np.where(STROKES[..., None] > 0, INKS[STROKES], PHOTO))


KINDS = {
    "ids": lambda: save(Path("s.png"), STROKES * 7),
    "large ids": lambda: save(Path("s.png"), STROKES * np.uint16(300)),
    "a layer": lambda: save(Path("s.png"), np.dstack([INKS[STROKES], np.uint8(255) * (STROKES > 0)])),
    "on the photo": on_photo,
    "a class file": lambda: legend("ids", {1: "ground", 2: "disc", 3: "box"}, method="lnp", merged=[[3, 2]]),
    "labelme": lambda: labelme(
        "a.json",
        ("disc", "rectangle", [[7, 11], [41, 37]]),
        ("box", "polygon", [[50, 21], [70, 21], [70, 50]]),
    ),
    "coco": coco,
    "yolo": lambda: write("classes.txt", "disc") and write("a.txt", "0 0.3 0.4 0.42 0.42"),
    "voc": lambda: write(
        "a.xml",
        "<annotation><object><name>disc</name><bndbox><xmin>8</xmin><ymin>12</ymin><xmax>41</xmax>"
        "<ymax>37</ymax></bndbox></object></annotation>",
    ),
}


def assert_as_the_command(result, run, *arguments, mask="mask.png"):
    ran = run("segment", *arguments, "-o", mask, "--overlay", "overlay.tif", "--probabilities", "shares.npy")
    assert ran.status == 0, ran
    result.save(f"own/{mask}")
    assert Path("own", mask).read_bytes() == Path(mask).read_bytes()
    assert np.array_equal(result.probabilities, np.load("shares.npy"))
    assert np.array_equal(result.overlay(), tifffile.imread("overlay.tif"))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_stroke_file_gives_the_files_of_the_command(run, kind):
    strokes = KINDS[kind]()
    result = segprop.segment("a.png", strokes)
    assert_as_the_command(result, run, "a.png", "--scribbles", strokes, "--cutout", "cutout.png")
    assert np.array_equal(result.cutout(), load("cutout.png"))
    assert np.array_equal(result.labels, load("mask.png"))
    if result.given:
        assert np.array_equal(result.objects() > 0, load("a_objects.png") == 1)


def test_a_given_method_goes_before_the_class_files(run):
    strokes = legend("ids", {1: "ground", 2: "disc", 3: "box"}, method="lnp")
    result = segprop.segment("a.png", strokes, "eftp")
    assert_as_the_command(result, run, "a.png", "--scribbles", strokes, "--method", "eftp")
    assert not np.array_equal(result.probabilities, segprop.segment("a.png", strokes).probabilities)


def test_boxes_and_clicks_add_to_a_stroke_file(run):
    path = save(Path("s.png"), STROKES * (STROKES == 1))
    flags = "--box", "7,11,41,37,5", "--click", "60,36,3"
    for strokes in (path, Image.open(path)):
        result = segprop.segment("a.png", strokes, boxes=[(7, 11, 41, 37, 5)], clicks=[(60, 36, 3)])
        assert_as_the_command(result, run, "a.png", "--scribbles", path, *flags)


def test_a_background_completes_a_stroke_file_of_one_class():
    strokes = STROKES * (STROKES == 2)
    found = segprop.segment(PHOTO, save(Path("s.png"), strokes), background=9)
    assert np.array_equal(found.labels, segprop.segment(PHOTO, strokes, background=9).labels)


def test_a_trimap_is_read_as_for_a_cutout(run):
    from scipy import ndimage

    inner, outer = (
        grow(TRUTH == 2, iterations=3) for grow in (ndimage.binary_erosion, ndimage.binary_dilation)
    )
    save(Path("s.png"), np.select([inner, outer], [255, 128]).astype(np.uint8))
    assert run("segment", "a.png", "--scribbles", "s.png", "--cutout", "cutout.png").status == 0
    assert np.array_equal(segprop.segment("a.png", "s.png").cutout(), load("cutout.png"))


def test_a_stack_keeps_its_spacing(run):
    stack, strokes, _ = volume((8, 32, 32))
    scale = {"resolution": (2, 2), "metadata": {"axes": "ZYX", "spacing": 2.0, "unit": "um"}}
    tifffile.imwrite("stack.tif", stack, imagej=True, **scale)
    tifffile.imwrite("strokes.tif", strokes)
    result = segprop.segment("stack.tif", "strokes.tif")
    assert_as_the_command(result, run, "stack.tif", "--scribbles", "strokes.tif", mask="mask.tif")
    assert np.array_equal(
        result.probabilities, segprop.segment(stack, strokes, spacing=(4, 1, 1)).probabilities
    )
    assert result.objects().any()
    with pytest.raises(InputError, match="flat"):
        result.cutout()


def test_channel_axis_explains_a_file():
    np.save("planes.npy", np.moveaxis(PHOTO, -1, 0))
    found = segprop.segment("planes.npy", "ids.png", channel_axis=0)
    assert np.array_equal(found.labels, segprop.segment(PHOTO, STROKES).labels)
    with pytest.raises(InputError, match="channel_axis is 7"):
        segprop.segment("planes.npy", "ids.png", channel_axis=7)


@pytest.mark.parametrize(
    "mode",
    ["L", "LA", "La", "P", "PA", "RGBA", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV", "LAB", "I", "I;16", "F"],
)
def test_a_pillow_image_of_any_mode(mode):
    through = {"La": "LA", "RGBa": "RGBA", "PA": "P", "I;16": "L"}.get(mode, "RGB")
    picture = Image.fromarray(PHOTO).convert(through, dither=0).convert(mode, dither=0)
    result = segprop.segment(picture, Image.fromarray(INKS[STROKES]))
    assert np.mean(result.labels == np.array([0, 1, 4, 2])[TRUTH]) > 0.9
    if Image.getmodebase(mode) != "L":
        assert np.abs(result.cutout([1, 2, 4])[..., :3] - PHOTO.astype(int)).mean() < 20


@pytest.mark.parametrize("name", ["turned.jpg", "turned.png", "turned.webp", "turned.tif"])
def test_a_pillow_image_is_turned_like_its_file_and_left_as_it_was(name):
    exif = Image.Exif()
    exif[274] = 6
    save(Path(name), np.rot90(PHOTO), exif=exif)
    with Image.open(name) as picture, Image.open(name) as untouched:
        result = segprop.segment(picture, STROKES)
        assert np.array_equal(picture, untouched)
    assert np.array_equal(result.overlay(), segprop.segment(name, "ids.png").overlay())
    assert np.mean(result.labels == TRUTH) > 0.98


def test_a_turned_grey_tiff_that_pillow_would_scramble():
    tifffile.imwrite("turned.tif", np.rot90(PHOTO[..., 0]), extratags=[(274, "H", 1, 6)])
    found = segprop.segment(Image.open("turned.tif"), STROKES)
    assert np.array_equal(found.overlay(), segprop.segment(PHOTO[..., 0], STROKES).overlay())


def test_a_segmenter_takes_files_and_previews_them():
    segmenter, strokes = segprop.Segmenter(Path("a.png")), on_photo()
    ids = np.array([0, 1, 4, 2])[STROKES]
    for call in (segmenter.preview, segmenter.segment):
        assert np.mean(call(strokes).labels == call(ids).labels) > 0.999
    assert segmenter.preview(coco()).classes.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: segprop.segment("gone.png", "ids.png"), "gone.png: there is no such file"),
        (lambda: segprop.segment("a.png", "gone.png"), "gone.png: there is no such file"),
        (lambda: segprop.segment("a.png", "."), "it is a folder"),
        (lambda: segprop.segment("a.png", Image.new("L", (9, 9))), "it is 9×9 but the photo is 80×60"),
        (lambda: segprop.segment("a.png", Image.fromarray(STROKES * (STROKES == 1))), "only one class"),
        (lambda: segprop.segment(PHOTO, coco()), "give the image as a path"),
        (lambda: segprop.segment("a.png", "ids.png", spacing=(1, 1, 1)), "give 2 positive numbers"),
        (
            lambda: segprop.segment(Image.open(io.BytesIO(Path("a.png").read_bytes()[:999])), STROKES),
            "cannot be read",
        ),
        (lambda: segprop.score(TRUTH, TRUTH[1:]), "the truth: it is 80×59"),
        (lambda: segprop.track(["a.png"], {3: "ids.png"}), "marks for frame 3"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_save_never_replaces_an_input(monkeypatch):
    model = segprop.learn(["a.png"], ["ids.png"])
    results = [
        segprop.segment("a.png", "ids.png"),
        segprop.segment(Image.open("a.png"), Image.open("ids.png")),
        model.segment(PHOTO),
        model.segment("a.png", "ids.png"),
        *segprop.track(["a.png"], {0: "ids.png"}),
    ]
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    for each in (*results, model):
        for name in ("../a.png", "../ids.png"):
            with pytest.raises(InputError, match="also an input"):
                each.save(name)
    with pytest.raises(InputError, match="keeps ids"):
        results[0].save("mask.jpg")
    assert not list(Path().iterdir())


def test_a_result_of_arrays_is_saved_and_shown_as_from_files():
    strokes = STROKES.astype(int) * 7
    result = segprop.segment(np.moveaxis(PHOTO, -1, 0), strokes, channel_axis=0)
    twin = segprop.segment("a.png", save(Path("s.png"), STROKES * 7))
    strokes[:] = 7  # as a notebook's next cell might
    result.save("mask.npy")
    assert result.labels.dtype == int and np.load("mask.npy").dtype == np.uint8
    assert np.array_equal(np.load("mask.npy"), twin.labels)
    assert np.array_equal(pickle.loads(pickle.dumps(result)).overlay(), twin.overlay())


def test_a_cutout_of_several_classes_cropped_or_on_a_colour():
    result = segprop.segment(PHOTO, STROKES)
    assert np.mean((result.cutout([2, 3])[..., 3] > 127) == (TRUTH > 1)) > 0.99
    cropped, whole = result.cutout(2, crop=True), result.cutout(2)
    assert cropped.size < whole.size / 3 and cropped.sum() == whole.sum()
    for colour in ("teal", "#008080", (0, 128, 128), np.uint8([0, 128, 128])):
        assert result.cutout(2, background=colour)[0, 0].tolist() == [0, 128, 128, 255]
    with pytest.raises(InputError, match="no class has the id 9"):
        result.cutout([2, 9])


def shown(result):
    return np.asarray(Image.open(io.BytesIO(result._repr_png_())))


def test_a_notebook_shows_the_overlay_small():
    result = segprop.segment(*shapes(200, 300)[:2])
    assert np.array_equal(shown(result), result.overlay())
    photo, strokes, _ = shapes(200, 2000)
    large = segprop.Segmenter(photo).preview(strokes)
    expected = np.asarray(Image.fromarray(large.overlay()).resize((800, 80)), int)
    assert np.median(np.abs(shown(large) - expected)) < 5


def test_a_notebook_shows_the_slice_that_was_stroked():
    stack, strokes, _ = volume((6, 256, 24))
    strokes[[1, 4]] = 0
    strokes[0, :20] = 1  # more pixels, but of one class
    result = segprop.Segmenter((stack * 40 + 128).clip(0, 255).astype(np.uint8)).preview(strokes)
    assert np.array_equal(shown(result), result.overlay()[3])


@pytest.mark.parametrize("annotated", [False, True])
def test_a_model_from_files_is_that_of_the_command(run, annotated):
    strokes, truth = dots(12, (60, 80))
    for seed, name in enumerate("ab"):
        save(Path(f"images/{name}.png"), glow(truth, seed=seed).clip(0).astype(np.uint8))
    save(Path("strokes/a.png"), strokes * 3)
    given = legend("strokes/a", {3: "dot", 6: "ground"})
    if annotated:
        given = labelme(
            "shapes/a.json", ("ground", "line", [[0, 0], [70, 0]]), ("dot", "line", [[7, 7], [8, 7]])
        )
    assert run("learn", "images", "--scribbles", Path(given).parent, "-o", "model").status == 0
    for model in (
        segprop.learn(["images/a.png", "images/b.png"], [given, None]),
        segprop.learn("images", Path(given).parent),
    ):
        assert encode_model(model) == Path("model").read_bytes()
    assert isinstance(segprop.load_model("model"), segprop.Model)
    assert_as_the_command(model.segment("images/b.png"), run, "images/b.png", "--model", "model")
    result = model.segment("images/b.png", given)
    assert_as_the_command(result, run, "images/b.png", "--model", "model", "--scribbles", given)
    if not annotated:
        assert np.array_equal(model.segment("images/b.png", Image.open(given)).overlay(), result.overlay())


@pytest.mark.parametrize("annotated", [False, True])
def test_tracking_files_gives_the_masks_of_the_command(run, annotated):
    paths = [save(Path(f"frames/{index}.png"), frame) for index, frame in enumerate(FRAMES)]
    if annotated:
        given = labelme("strokes/1.json", ("disc", "rectangle", [[12, 10], [33, 31]]))
    else:
        given = save(Path("strokes/1.png"), INKS[FRAME_STROKES[1]])
    assert run("track", "frames", "--scribbles", "strokes", "-o", "out", "--overlays").status == 0
    ways = [("frames", "strokes"), (iter(paths), {1: given}), (map(Image.open, paths), {1: given})]
    for frames, strokes in ways:
        for path, result in zip(paths, segprop.track(frames, strokes), strict=True):
            result.save("mask.png")
            assert Path("mask.png").read_bytes() == Path("out/masks", path.name).read_bytes()
            # With objects, the command's overlays show their trails.
            own, folder = (result.objects(), "objects") if annotated else (result.overlay(), "overlays")
            assert np.array_equal(own, load(Path("out", folder, path.name)))


def test_tracking_a_time_series_keeps_its_scale():
    scale = {"resolution": (2, 2), "metadata": {"axes": "TYX", "unit": "um"}}
    tifffile.imwrite("series.tif", FRAMES[..., 0], imagej=True, **scale)
    *_, last = segprop.track("series.tif", {0: FRAME_STROKES[0]})
    last.save("mask.tif")
    with tifffile.TiffFile("mask.tif") as saved:
        assert saved.pages.first.resolution == (2, 2)
        assert np.mean(saved.asarray() == FRAME_TRUTH[-1]) > 0.98


def test_tracking_mixes_arrays_files_and_boxes():
    paths = [save(Path(f"frames/{index}.png"), frame) for index, frame in enumerate(FRAMES)]
    first = Image.fromarray(FRAME_STROKES[0])
    for results in (
        segprop.track(paths, {0: FRAME_STROKES[0]}),
        segprop.track(FRAMES, {0: first, 1: FRAME_STROKES[1]}, boxes={2: [(16, 10, 37, 31)]}),
        segprop.track(FRAMES, {0: FRAME_STROKES[0]}),
    ):
        assert (
            np.mean((np.stack([each.cutout(1)[..., 3] for each in results]) > 127) == (FRAME_TRUTH == 1))
            > 0.98
        )


@pytest.mark.parametrize("truth", [TRUTH, TRUTH - 1, np.uint8(255) * (TRUTH == 2), INKS[TRUTH]])
def test_scores_are_those_of_the_command(run, truth):
    result = segprop.Segmenter(PHOTO[:, ::-1]).preview(STROKES)
    result.save("mask.png")
    save(Path("truth.png"), truth)
    for ignore in (0, None):
        expected = json.loads(
            run("score", "mask.png", "truth.png", "--json", "--ignore", str(ignore).lower()).out
        )
        for pair in (
            (result, truth),
            ("mask.png", Path("truth.png")),
            (Image.open("mask.png"), Image.open("truth.png")),
        ):
            assert segprop.score(*pair, ignore=ignore) == expected
    assert segprop.score(result.labels, result)["ari"] == 1


def test_arrays_load_no_reader():
    script = (
        "import sys, numpy as np, segprop\n"
        "strokes = np.diag([1, 2] + [0] * 14)\n"
        "segprop.segment(np.eye(16), strokes), segprop.learn, segprop.track\n"
        "print([name for name in sys.modules if name in ('pillow_heif', 'tifffile', 'segprop.workflows')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_the_package_lists_its_public_names():
    assert set(dir(segprop)) - {"estimators", "__version__"} == set(segprop.__all__)
    assert all(getattr(segprop, name) for name in dir(segprop))
    assert Path(segprop.__file__).with_name("py.typed").is_file()
