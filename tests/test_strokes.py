"""Strokes that are thin, deep or compressed, and the names of their colours."""

import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from PIL import ImageColor
from scenes import load, save
from scipy import ndimage

import segprop
from segprop.apps.cli.main import cli
from segprop.apps.paint.folder import PhotoFolder
from segprop.core.errors import InputError
from segprop.core.image import Image
from segprop.core.palette import NAMED, colour_name, ids_of_brushes
from segprop.io.classes import FOLDER_LEGEND, Legend, Style
from segprop.io.codings import VOC_COLOURS
from segprop.io.masks import encode_mask
from segprop.io.strokes.read import read_strokes

BRUSHES = np.uint8([[0, 0, 0], [255, 0, 0], [0, 0, 255], [0, 255, 0], [255, 255, 0]])


def waves(photo, classes=2, width=5):
    strokes = np.zeros(photo.shape[:2], np.uint8)
    columns = np.arange(10, strokes.shape[1] - 10)
    for class_id in range(1, classes + 1):
        rows = len(strokes) * class_id / (classes + 1) + 8 * np.sin(columns / 11 + class_id)
        strokes[rows.astype(int), columns] = class_id
    return ndimage.maximum_filter(strokes, width)


def painted(under, strokes, brushes=BRUSHES):
    return np.where(strokes[..., None] > 0, brushes[strokes], under).astype(brushes.dtype)


def check(path, photo, strokes, ids, unmarked=None):
    read = read_strokes(path, Image(photo), unmarked)
    assert read.ids == sorted(ids)
    found = np.array([0, *(ids.index(each) + 1 for each in read.ids)])[read.marks]
    assert np.mean((found == strokes)[strokes > 0]) > 0.75
    assert np.mean((found == ndimage.maximum_filter(strokes, 5))[found > 0]) > 0.99


@pytest.fixture
def photo(coffee):
    return coffee[0][100:340, 150:400]


@pytest.mark.parametrize("quality", [75, 90])
@pytest.mark.parametrize("width", [1, 2, 3, 12])
def test_strokes_on_a_jpeg_copy_keep_their_ids(photo, tmp_path, width, quality):
    strokes = waves(photo, 4, width)
    check(save(tmp_path / "s.jpg", painted(photo, strokes), quality=quality), photo, strokes, [1, 2, 3, 4])


@pytest.mark.parametrize("name", ["s.jpg", "s.webp"])
@pytest.mark.parametrize("ground", ["photo", "half-blank photo", "white", "black"])
@pytest.mark.parametrize("width", [2, 6])
def test_a_lossy_file_saved_again_as_png(photo, tmp_path, width, ground, name):
    if ground == "half-blank photo":
        photo = photo.copy()
        photo[:, photo.shape[1] // 3 :] = 255
    strokes = waves(photo, 3, width)
    lossy = save(tmp_path / name, painted({"white": 255, "black": 0}.get(ground, photo), strokes))
    check(save(tmp_path / "s.png", load(lossy)), photo, strokes, [1, 2, 3])


@pytest.mark.parametrize("white", [np.uint16(65535), np.uint16(4095), np.float32(1)])
def test_deep_soft_strokes_read_as_at_8_bits(photo, tmp_path, white):
    strokes = waves(photo)
    soft = ndimage.gaussian_filter(np.array([0, 0.5, 1])[strokes], 1)
    tifffile.imwrite(tmp_path / "s.tif", (soft * white).astype(white.dtype))
    check(tmp_path / "s.tif", photo, strokes, [12, 11])


@pytest.mark.parametrize("depth", [1, np.uint16(16), np.uint16(257)])
def test_paint_on_a_16_bit_copy(photo, tmp_path, depth):
    strokes, copy = waves(photo), photo * np.uint16(257 if depth == 1 else depth)
    tifffile.imwrite(tmp_path / "s.tif", painted(copy, strokes, BRUSHES * np.uint16(257)), photometric="rgb")
    check(tmp_path / "s.tif", photo * depth, strokes, [1, 2])


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("step", [np.uint8(1), np.uint16(300)])
def test_many_thin_ids_are_not_shades(photo, tmp_path, step, width):
    strokes = waves(photo, 20, width) * step
    read = read_strokes(save(tmp_path / "s.png", strokes), Image(photo))
    assert np.array_equal(read.to_ids(read.marks), strokes)


def test_ids_in_lossless_webp(photo, tmp_path):
    strokes = waves(photo, 3)
    check(save(tmp_path / "s.webp", strokes, lossless=True), photo, strokes, [1, 2, 3])


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("name", ["s.jpg", "s.webp"])
@pytest.mark.parametrize("width", [1, 3, 9])
@pytest.mark.parametrize("levels", [[0, 128, 255], [128, 0, 255]])
def test_a_lossy_trimap_is_recovered(photo, tmp_path, levels, width, name, again):
    strokes = waves(photo, 2, width)
    path = save(tmp_path / name, np.uint8(levels)[strokes])
    path = save(tmp_path / "s.png", load(path)) if again else path
    check(path, photo, strokes, levels[1:], levels[0])


@pytest.mark.parametrize("name", ["s.jpg", "s.webp"])
@pytest.mark.parametrize("levels", [[0, 1, 2], [0, 10, 20], [0, 85, 170]])
def test_other_lossy_ids_are_refused(photo, tmp_path, levels, name):
    path = save(tmp_path / name, np.uint8(levels)[waves(photo)], quality=95)
    with pytest.raises(InputError, match=r"lossy compression.*; save the original as PNG"):
        read_strokes(path, Image(photo))


@pytest.mark.parametrize("width", [2, 5])
def test_a_palettes_colours_in_a_jpeg_are_brushes(photo, tmp_path, width):
    strokes, palette = waves(photo, 2, width), np.uint8([[0, 0, 0], [31, 119, 180], [174, 199, 232]])
    check(save(tmp_path / "s.jpg", palette[strokes]), photo, strokes, [2, 14])


CALLED = {
    "red": "red crimson firebrick tomato #ed1c24",
    "blue": "blue navy royalblue dodgerblue steelblue #1f77b4 #00a2e8",
    "pale blue": "#aec7e8 lightblue lightskyblue",
    "green": "lime green darkgreen forestgreen #22b14c",
    "pale green": "palegreen",
    "yellow": "yellow gold",
    "magenta": "magenta",
    "cyan": "cyan turquoise",
    "orange": "orange darkorange #ff7f27",
    "purple": "purple indigo darkviolet #a349a4",
    "brown": "saddlebrown sienna maroon",
    "pink": "pink lightpink hotpink #ffaec9",
    "white": "white ivory",
    "grey": "grey silver dimgrey",
    "black": "black #101828",
}


@pytest.mark.parametrize("name", CALLED)
def test_colours_are_called_what_people_call_them(name):
    assert {code: colour_name(ImageColor.getrgb(code)) for code in CALLED[name].split()} == dict.fromkeys(
        CALLED[name].split(), name
    )


def test_each_named_brush_keeps_its_id():
    assert ids_of_brushes(list(NAMED.values())) == list(range(1, 14))
    assert ids_of_brushes([(174, 199, 232), (0, 0, 255)]) == [14, 2]


@pytest.mark.parametrize("width", [2, 4])
def test_strokes_that_cross_in_a_jpeg_make_no_third_class(photo, tmp_path, width):
    strokes = waves(photo, 1, width)
    strokes[20:-20, 100 : 100 + width] = 2
    path = save(tmp_path / "s.jpg", painted(photo, strokes), quality=85)
    assert read_strokes(path, Image(photo)).ids == [1, 2]


@pytest.mark.parametrize("quality", [60, 75, 95, 100])
@pytest.mark.parametrize("width", [3, 12])
def test_small_ids_that_were_once_a_jpeg_are_refused(photo, tmp_path, width, quality):
    blurred = load(save(tmp_path / "s.jpg", waves(photo, 2, width), quality=quality))
    with pytest.raises(InputError, match="lossy compression"):
        read_strokes(save(tmp_path / "s.png", blurred), Image(photo))


def test_a_stroke_stack_of_three_slices_is_not_taken_for_colours(tmp_path):
    ids = np.zeros((3, 20, 30), np.uint8)
    ids[0, 5], ids[2, 15] = 1, 2
    tifffile.imwrite(tmp_path / "strokes.tif", ids, photometric="rgb", planarconfig="separate")
    found = read_strokes(tmp_path / "strokes.tif", Image(np.zeros((3, 20, 30, 1))))
    assert np.array_equal(found.to_ids(found.marks), ids)


def test_no_data_is_no_stroke(tmp_path):
    ids = np.full((20, 30), -9999, np.int16)
    ids[5], ids[15] = 1, 2
    tifffile.imwrite(tmp_path / "strokes.tif", ids, extratags=[(42113, "s", 0, "-9999")])
    assert read_strokes(tmp_path / "strokes.tif", Image(np.zeros((20, 30, 1)))).counts == [30, 30]


def indexed(strokes, order, canvas, spare=()):
    """Red and blue strokes, with the canvas and those two at these places of the palette."""
    picture, palette = PIL.Image.fromarray(np.uint8(order)[strokes]), np.zeros((3, 3), np.uint8)
    palette[order] = canvas, *BRUSHES[1:3]
    picture.putpalette([*palette.flat, *spare])
    return picture


@pytest.mark.parametrize("name", ["s.gif", "s.png", "s.bmp"])
@pytest.mark.parametrize(
    ("order", "canvas"), [([1, 0, 2], 255), ([0, 2, 1], 255), ([2, 1, 0], 0), ([2, 1, 0], None)]
)
def test_an_editors_palette_goes_by_its_colours(photo, tmp_path, name, order, canvas):
    strokes, clear = waves(photo), {"transparency": order[0]} if canvas is None else {}
    indexed(strokes, order, [canvas or 0] * 3).save(tmp_path / name, optimize=False, **clear)
    check(tmp_path / name, photo, strokes, [1, 2])


@pytest.mark.parametrize("mode", ["adaptive", "web", "grey"])
def test_strokes_that_pillow_made_a_gif_of(photo, tmp_path, mode):
    strokes = waves(photo)
    picture = PIL.Image.fromarray(strokes * 3 if mode == "grey" else BRUSHES[strokes])
    (picture.convert("P") if mode == "web" else picture).save(tmp_path / "s.gif", optimize=mode != "web")
    check(tmp_path / "s.gif", photo, strokes, [3, 6] if mode == "grey" else [1, 2])


def test_beside_a_class_file_only_the_pages_own_palette_holds_ids(photo, tmp_path):
    strokes = waves(photo)
    classes = {1: Style("sky", NAMED["blue"]), 2: Style("roof", NAMED["red"])}
    (tmp_path / FOLDER_LEGEND).write_bytes(Legend(classes).encode())
    for canvas in (0, 255):
        indexed(strokes, [0, 1, 2], [canvas] * 3).save(tmp_path / "s.png")
        check(tmp_path / "s.png", photo, strokes, [2, 1])
    (tmp_path / "s.png").write_bytes(encode_mask(strokes, {1: NAMED["red"], 2: NAMED["blue"]}, ".png"))
    check(tmp_path / "s.png", photo, strokes, [1, 2])


@pytest.mark.parametrize("clear", [{}, {"transparency": 0}])
@pytest.mark.parametrize("spare", [[], [255] * 3, np.repeat(range(3, 256), 3), VOC_COLOURS[3:].ravel()])
def test_a_palette_that_could_mean_either_is_asked_about(photo, tmp_path, spare, clear):
    strokes, path = waves(photo), tmp_path / "s.png"
    indexed(strokes, [0, 1, 2], [0] * 3, spare).save(path, **clear)
    check(path, photo, strokes, [1, 2])
    indexed(strokes, [0, 2, 1], [0] * 3, spare).save(path, **clear)
    with pytest.raises(InputError, match=r"s\.png.*--palette"):
        read_strokes(path, Image(photo))
    assert np.array_equal(ids_in(path, photo, palette="colours"), strokes)
    assert np.array_equal(ids_in(path, photo, palette="ids"), np.uint8([0, 2, 1])[strokes])


def ids_in(path, photo, **options):
    read = read_strokes(path, Image(photo), **options)
    return read.to_ids(read.marks)


@pytest.mark.parametrize(
    "palette",
    [
        VOC_COLOURS,
        VOC_COLOURS[:4],
        [(0, 0, 0), NAMED["blue"], NAMED["green"], NAMED["red"], *[(0, 0, 0)] * 252],  # as segprop writes
        [(0, 0, 0), (255, 0, 0), (0, 200, 0), (0, 0, 255)],
        [(0, 0, 0), *np.random.default_rng(0).integers(0, 256, (255, 3))],
    ],
)
def test_palettes_that_hold_ids(photo, tmp_path, palette):
    picture = PIL.Image.fromarray(strokes := waves(photo, 3))
    picture.putpalette(np.uint8(palette).tobytes())
    picture.save(tmp_path / "s.png")
    assert np.array_equal(ids_in(tmp_path / "s.png", photo), strokes)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_pages_file_keeps_its_ids_without_its_class_list(tmp_path, version):
    path = shutil.copy(Path(__file__).parent / f"samples/paint-{version}/a.png", tmp_path)
    assert np.array_equal(ids_in(path, np.zeros((*load(path).shape, 3))), load(path))


@pytest.mark.parametrize("mode", ["P", "RGB"])
@pytest.mark.parametrize(
    "colours",
    [
        [NAMED["blue"], (16, 32, 48), NAMED["red"]],
        [(255, 0, 0), (235, 20, 20), (200, 0, 0)],
        [(255, 255, 255), (128, 128, 128), (60, 60, 60)],
    ],
)
def test_a_pages_file_that_an_editor_saved_again(photo, tmp_path, colours, mode):
    """ImageMagick lists the colours in an order of its own, and then white for a background."""
    strokes, classes = waves(photo, 3), dict(zip([1, 2, 5], colours, strict=True))
    legend = Legend({key: Style(str(key), colour) for key, colour in classes.items()})
    (tmp_path / FOLDER_LEGEND).write_bytes(legend.encode())
    picture = PIL.Image.fromarray(np.uint8([0, 3, 2, 1])[strokes])
    picture.putpalette(np.uint8([(0, 0, 0), *colours[::-1], (255, 255, 255)]).tobytes())
    picture.convert(mode).save(tmp_path / "s.png")
    assert np.array_equal(ids_in(tmp_path / "s.png", photo), np.uint8([0, *classes])[strokes])


def test_every_reader_of_strokes_is_told_what_a_palette_holds(run, photo, tmp_path):
    strokes = waves(photo := photo[:60, :80], width=3)
    path, marked = Path("strokes/a.png"), strokes > 0
    save(Path("photos/a.png"), photo), path.parent.mkdir()
    indexed(strokes, [0, 2, 1], [0] * 3).save(path)
    for command in cli.commands.values():
        names = {each.name for each in command.params}
        assert ("palette" in names) == ("scribbles" in names or "scribble_file" in names), command.name
    assert run("segment", "photos/a.png", "--scribbles", path).refused("a.png", "--palette")
    for command in ("batch", "track"):
        run(command, "photos", "--scribbles", "strokes", "--palette", "colours", "-o", command)
        assert np.array_equal(load(f"{command}/masks/a.png")[marked], strokes[marked])
    assert run("learn", "photos", "--scribbles", "strokes", "--palette", "ids", "-o", "m.segprop").status == 0
    results = (
        segprop.segment(photo, path, palette="colours"),
        segprop.learn([photo], [path], palette="colours").segment(photo, path, palette="colours"),
        *segprop.track([photo], {0: path}, palette="colours"),
    )
    assert all(np.array_equal(each.labels[marked], strokes[marked]) for each in results)
    PhotoFolder(Path("photos/a.png"), path.parent, palette="ids")  # it is remembered
    assert np.array_equal(ids_in(path, photo), np.uint8([0, 2, 1])[strokes])


def test_ids_on_a_canvas_of_255(photo, tmp_path):
    strokes = waves(photo)
    check(save(tmp_path / "s.png", np.uint8([255, 0, 15])[strokes]), photo, strokes, [0, 15])


@pytest.mark.parametrize(("width", "quality"), [(1, 75), (2, 60), (2, 75)])
@pytest.mark.parametrize("name", ["124084", "65019"])
def test_thin_strokes_on_a_warm_jpeg_gain_no_class(data, tmp_path, name, width, quality):
    photo = load(next(data.glob(f"bsds-train/images/{name}.*")))[:300, :320]
    strokes = np.uint8([0, 1, 2, 1, 1])[waves(photo, 4, width)]
    path = save(tmp_path / "s.jpg", painted(photo, strokes), quality=quality)
    assert read_strokes(path, Image(photo)).ids == [1, 2]


def test_a_short_stroke_in_a_jpeg_is_still_a_class(photo, tmp_path):
    strokes = waves(photo, 2, 4)
    strokes[20:23, 30:45] = 3
    check(save(tmp_path / "s.jpg", painted(photo, strokes), quality=80), photo, strokes, [1, 2, 3])
