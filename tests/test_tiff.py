"""A picture is read as viewers show it, however it was saved."""

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps
from scenes import save, shapes

import segprop
from segprop.core.errors import InputError
from segprop.io.images.formats import read_raster
from segprop.io.images.read import read_image
from segprop.io.truth import read_labels, read_truth

PHOTO, STROKES, TRUTH = shapes()
GREY = PHOTO[..., 1]
ALPHA = np.uint8([0, 0, 128, 255])[TRUTH]
STACK = np.stack([GREY + np.uint8(index) for index in range(5)])


@pytest.fixture
def tiff(tmp_path):
    def write(array, **options):
        tifffile.imwrite(tmp_path / "a.tif", array, **options)
        return tmp_path / "a.tif"

    return write


def upright(array, orientation):
    picture = Image.fromarray(array)
    picture.getexif()[274] = orientation
    return np.asarray(ImageOps.exif_transpose(picture))


def no_data(value):
    return [(42113, "s", 0, str(value), True)]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_at_every_depth(tiff, orientation):
    tags = {"extratags": [(274, "H", 1, orientation, False)]}
    for array in (GREY, GREY * np.uint16(257), PHOTO):
        assert np.array_equal(read_raster(tiff(array, **tags)).pixels, upright(array, orientation))
    planes = np.array([*PHOTO.transpose(2, 0, 1), ALPHA]) * np.uint16(257)
    raster = read_raster(tiff(planes, photometric="rgb", planarconfig="separate", **tags))
    assert np.array_equal(raster.pixels // 257, upright(PHOTO, orientation))
    assert np.array_equal(raster.alpha, upright(ALPHA, orientation))
    assert np.array_equal(read_labels(tiff(STACK, **tags)), [upright(each, orientation) for each in STACK])


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "CMYK", "YCbCr"])
def test_colour_models_agree_with_pillow(tmp_path, mode):
    picture = Image.fromarray(np.dstack([PHOTO, ALPHA]) if "A" in mode else PHOTO).convert(mode)
    picture.save(tmp_path / "a.tif")
    picture.convert("RGBA").save(tmp_path / "a.png")
    assert np.array_equal(read_image(tmp_path / "a.tif").rgb, read_image(tmp_path / "a.png").rgb)


def test_deep_inks_and_lab(tiff):
    from skimage.color import rgb2lab

    inks = np.dstack([255 - PHOTO, ALPHA])
    wanted = Image.frombytes("CMYK", GREY.shape[::-1], inks.tobytes()).convert("RGB")
    assert np.allclose(read_image(tiff(inks * np.uint16(257), photometric=5)).pixels / 257, wanted, atol=1)
    lab = np.rint(rgb2lab(PHOTO) * [655.35, 256, 256]).astype(int).astype(np.uint16)
    assert np.allclose(read_image(tiff(lab, photometric="cielab")).pixels / 257, PHOTO, atol=1)


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_white_is_zero_inverts_a_photo_but_not_ids(tiff, kind):
    assert np.array_equal(read_image(tiff(~kind(GREY), photometric="miniswhite")).pixels[..., 0], GREY)
    assert np.array_equal(read_labels(tiff(kind(TRUTH), photometric="miniswhite")), TRUTH)


@pytest.mark.parametrize("kind", ["unassalpha", "assocalpha"])
@pytest.mark.parametrize("white", [np.uint16(65535), np.float32(1)])
def test_deep_transparency_looks_like_8_bit(tiff, tmp_path, white, kind):
    colours = PHOTO * (ALPHA[..., None] / 255 if kind == "assocalpha" else 1)
    deep = (np.dstack([colours, ALPHA]) / 255 * white).astype(white.dtype)
    photo = read_image(tiff(deep, photometric="rgb", extrasamples=[kind]))
    wanted = read_image(save(tmp_path / "a.png", np.dstack([PHOTO, ALPHA])))
    assert np.allclose(photo.pixels / white * 255, wanted.pixels, atol=1)
    assert np.array_equal(photo.alpha, ALPHA)


def test_measurements_that_tifffile_called_rgba_stay_measurements(tiff):
    four = np.dstack([PHOTO, GREY]) * np.uint16(16)
    assert np.array_equal(read_image(tiff(four, photometric="rgb")).pixels, four)
    path = tiff(STACK[:4], photometric="rgb", planarconfig="separate")
    assert np.array_equal(read_image(path, "ZYX").pixels[..., 0], STACK[:4])
    assert np.array_equal(read_truth(path, axes="ZYX").segmentations[0], STACK[:4])


@pytest.mark.parametrize(
    ("compression", "arguments", "lossy"),
    [
        *[(name, None, False) for name in ("lzw", "packbits", "zstd", "lzma", "png")],
        *[("webp", {"lossless": lossless, "level": 95}, not lossless) for lossless in (True, False)],
        ("jpeg", None, True),
    ],
)
def test_compressions(tiff, compression, arguments, lossy):
    raster = read_raster(tiff(PHOTO, compression=compression, compressionargs=arguments))
    assert raster.lossy == lossy
    assert np.abs(raster.pixels - PHOTO.astype(int)).mean() <= 8 * lossy


@pytest.mark.parametrize(("stack", "axes"), [(STACK, "ZYX"), (np.stack([PHOTO, ~PHOTO]), "ZYXC")])
def test_a_stack_written_slice_by_slice(tiff, stack, axes):
    for each in stack:
        tiff(each, append=True)
    path = tiff(stack[0, ::7, ::7], append=True, subfiletype=1)
    assert np.array_equal(read_image(path, axes).pixels.squeeze(), stack)
    with pytest.raises(InputError, match="--axes"):
        read_image(path)


def test_slices_stored_in_different_ways_keep_their_order(tiff):
    for index, each in enumerate(STACK[:4]):
        path = tiff(each, append=True, metadata=None, compression="zlib" if index % 2 else None)
    assert np.array_equal(read_image(path, "ZYX").pixels[..., 0], STACK[:4])


def test_a_stack_written_a_few_slices_at_a_time(tiff):
    for slab in np.split(STACK, [2, 4]):
        path = tiff(slab, append=True)
    assert np.array_equal(read_image(path, "ZYX").pixels[..., 0], STACK)


@pytest.mark.parametrize("value", [np.float32(-3.4e38), np.int16(-9999), np.uint16(65535), np.uint8(0)])
def test_the_no_data_tag(tiff, value):
    hole = TRUTH == 2
    path = tiff(np.where(hole, value, (GREY | 1).astype(value.dtype)), extratags=no_data(value))
    assert np.array_equal(read_image(path).missing, hole)
    assert np.array_equal(read_labels(path) == 0, hole)
    with pytest.raises(InputError, match="every pixel is missing"):
        read_image(tiff(np.full((4, 5), value), extratags=no_data(value)))


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_an_empty_channel_counts_for_nothing(channels):
    clean = np.float32(PHOTO[..., :channels]) * 40
    wanted = segprop.segment(clean, STROKES).labels
    assert np.array_equal(segprop.segment(np.insert(clean, 0, np.nan, axis=-1), STROKES).labels, wanted)
    with pytest.raises(InputError, match="every pixel is missing"):
        segprop.segment(clean * np.nan, STROKES)


def test_heic_is_turned_once(tmp_path):
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(PHOTO)).save(tmp_path / "a.heic", exif=exif.tobytes(), quality=90)
    assert np.abs(read_image(tmp_path / "a.heic").pixels - PHOTO.astype(int)).mean() < 8


def test_batch_passes_over_no_picture(run, tmp_path):
    for name in "abcd":
        save(tmp_path / "strokes" / f"{name}.png", STROKES)
    save(tmp_path / "photos/a.jfif", PHOTO)
    save(tmp_path / "photos/b.tga", PHOTO)
    for name in ("a.CR2", "c.dng", "d.czi", "notes.txt"):
        (tmp_path / "photos" / name).write_bytes(b"unreadable")
    ran = run("batch", "photos", "--scribbles", "strokes", "-o", "out", "--jobs", 1)
    assert ran.status == 1
    assert "c.dng" in ran.err and "d.czi" in ran.err
    assert sorted(path.name for path in (tmp_path / "out/masks").iterdir()) == ["a.png", "b.png"]
