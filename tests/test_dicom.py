"""DICOM files and folders, against the arrays that they were made from and against ITK."""

import gzip
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from test_scans import BALL, MARKS, TURN, VOXELS, X, dicom, itk, nibabel, write

from segprop.core.errors import InputError
from segprop.io.images.formats import read_raster
from segprop.io.images.raster import Selection
from segprop.io.images.read import read_image

pydicom = pytest.importorskip("pydicom")
SAMPLES = Path(pydicom.__file__).parent / "data/test_files"


def test_dicom_is_ordered_by_position_and_rescaled(tmp_path):
    folder = dicom(tmp_path / "a", shear=0.3)
    (folder / "notes.txt").write_text("no slice")
    image = read_image(folder)
    assert np.array_equal(image.pixels[..., 0], VOXELS) and image.calibration.steps == (1, 0.5, 0.5)
    assert image.place.affine @ [0, 0, 10, 1] == pytest.approx([10, -17, 40, 1])
    assert np.array_equal(read_image(folder / "IM1_98").pixels[..., 0], VOXELS[1])


def test_dicom_that_is_shown_inverted_or_padded(tmp_path):
    for depth in ({}, {"BitsStored": 12, "HighBit": 11}, {"PixelRepresentation": 1}):
        inverted = read_image(dicom(tmp_path / "a", PhotometricInterpretation="MONOCHROME1", **depth))
        assert np.array_equal(inverted.pixels[..., 0], VOXELS) and inverted.rgb[BALL].mean() < 99
    for path in dicom(tmp_path / "b").iterdir():
        file = pydicom.dcmread(path)
        file.PixelData = np.where(X[0] < 4, np.uint16(7), file.pixel_array).tobytes()
        file.add_new("PixelPaddingValue", "US", 7)
        file.save_as(path)
    assert np.array_equal(read_image(tmp_path / "b").missing, X < 4)


@pytest.mark.parametrize(
    ("heights", "words"),
    [
        ([0, 1, 2, 4, 5], ["missing", "IM1_97 and IM1_96", "2 mm"]),
        ([0, 1, 2, 3.4, 4.8], ["unevenly"]),
        ([0, 1, 1, 2], ["one position"]),
    ],
)
def test_uneven_slices_are_never_guessed_at(run, heights, words):
    assert run("segment", dicom("a", heights), "--scribbles", write("s.nii", MARKS)).refused(*words)


@pytest.mark.parametrize("second", [{"series": "2"}, {"EchoNumbers": 2}])
def test_several_series_are_listed_and_chosen(run, second):
    dicom("a", SeriesDescription="plain", EchoNumbers=1)
    dicom("a", range(10), voxels=VOXELS + 9, SeriesDescription="late", **second)
    ran = run("segment", "a", "--scribbles", write("s.nii", MARKS))
    assert ran.refused("CT plain 36×30×12", "CT late 36×30×10", "--series") and "Doe" not in ran.err
    assert run("segment", "a", "--scribbles", "s.nii", "--series", 1).status == 0


def item(**tags):
    made = pydicom.Dataset()
    made.update(tags)
    return made


def save(path, pixels, kind="MRImageStorage", **tags):
    file = item(SOPClassUID=getattr(pydicom.uid, kind), SeriesInstanceUID="1.2.3", Modality="MR")
    file.set_pixel_data(pixels, "MONOCHROME2", 8 * pixels.itemsize)
    file.update(tags)
    Path(path).parent.mkdir(exist_ok=True)
    file.save_as(path, enforce_file_format=True)
    return Path(path)


def enhanced(path, layers, heights, **groups):
    """Each frame has a slope of its own. `groups` has an item for each frame."""
    own = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[10, -20, 30 + float(height)])],
            PixelValueTransformationSequence=[item(RescaleSlope=1 / (1 + at % 2), RescaleIntercept=-1024)],
            **{name: [each[at]] for name, each in groups.items()},
        )
        for at, height in enumerate(heights)
    ]
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=TURN.T[:2].ravel().tolist())],
        PixelMeasuresSequence=[item(PixelSpacing=[0.5, 0.25], SliceThickness=3)],
    )
    stored = np.uint16([(layer + 1024) * (1 + at % 2) for at, layer in enumerate(layers)])
    groups = {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": own}
    return save(path, stored, "EnhancedMRImageStorage", **groups)


def values(path, **choice):
    return read_raster(Path(path), Selection(**choice)).pixels


def test_frames_in_any_order_lie_where_itk_puts_ordered_ones(tmp_path):
    order = np.random.default_rng(0).permutation(12)
    image = read_image(enhanced(tmp_path / "a.dcm", VOXELS[order], 2 * order))
    assert np.array_equal(image.pixels[..., 0], VOXELS)
    known = itk.ReadImage(enhanced(tmp_path / "b.dcm", VOXELS, range(0, 24, 2)))
    for voxel in ((0, 0, 0), (35, 20, 11)):
        assert (image.place.affine @ [*voxel, 1])[:3] == pytest.approx(
            known.TransformIndexToPhysicalPoint(voxel)
        )


@pytest.mark.parametrize(("heights", "cause"), [([0, 1, 2, 4], "missing"), ([0, 1, 2, 2], "one position")])
def test_frames_have_the_checks_of_slices(tmp_path, heights, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_image(enhanced(tmp_path / "a.dcm", VOXELS[:4], heights))
    assert "frames 3 and 4" in str(refusal.value)


def test_the_slices_of_a_micro_ct_are_not_taken_for_one(tmp_path):
    image = read_image(dicom(tmp_path / "a", np.arange(12) / 256, PixelSpacing=[0.004, 0.004]))
    assert image.calibration.steps == pytest.approx((1 / 256, 0.004, 0.004))


TWICE = np.stack([VOXELS + 9, VOXELS], axis=1).reshape(24, 30, 36), np.arange(12).repeat(2)


@pytest.mark.parametrize(
    ("group", "keyword", "pair", "listed"),
    [
        ("MREchoSequence", "EffectiveEchoTime", (20, 5), "1: .TE 5"),
        ("MRDiffusionSequence", "DiffusionBValue", (800, 0), "2: .b=800"),
        ("MRImageFrameTypeSequence", "ComplexImageComponent", ("PHASE", "MAGNITUDE"), "2: .PHASE"),
    ],
)
def test_kinds_of_frame_are_series(tmp_path, group, keyword, pair, listed):
    path = enhanced(tmp_path / "a.dcm", *TWICE, **{group: [item(**{keyword: each}) for each in pair] * 12})
    with pytest.raises(InputError, match=listed):
        values(path)
    assert np.array_equal(values(path, series=1), VOXELS) and np.array_equal(
        values(path, series=2), VOXELS + 9
    )


@pytest.mark.parametrize("kind", ["image type", "b-value"])
def test_kinds_of_slice_are_series(tmp_path, kind):
    for number in (1, 2):
        for path in dicom(tmp_path / str(number), voxels=VOXELS + number).iterdir():
            file = pydicom.dcmread(path)
            if kind == "b-value":
                file.private_block(0x19, "SIEMENS MR HEADER", create=True).add_new(0x0C, "IS", 500 * number)
            else:
                file.ImageType = ["ORIGINAL", "PRIMARY", " MP"[number]]
            file.save_as(tmp_path / f"{number}{path.name}")
    for number in (1, 2):
        assert np.array_equal(values(tmp_path, series=number), VOXELS + number)


@pytest.mark.parametrize(
    "clock", ["frames", "TemporalPositionIdentifier", "TriggerTime", "AcquisitionNumber"]
)
def test_volumes_in_time_are_chosen(tmp_path, clock):
    if clock == "frames":
        points = [item(TemporalPositionIndex=each) for each in (2, 1)] * 12
        path = enhanced(tmp_path / "a.dcm", *TWICE, FrameContentSequence=points)
    else:
        path = dicom(tmp_path / "a", voxels=VOXELS + 9, **{clock: 10})
        for each in dicom(tmp_path / "b", **{clock: 9}).iterdir():
            each.rename(path / f"z{each.name}")
    with pytest.raises(InputError, match=r"2 points.*--time"):
        values(path)
    assert np.array_equal(values(path, time=0), VOXELS) and np.array_equal(values(path, time=1), VOXELS + 9)
    assert np.array_equal(values(path, series=2), VOXELS + 9)


@pytest.mark.parametrize(
    ("tags", "seconds"),
    [
        ({"FrameTime": 40}, [0, 0.04, 0.08]),
        ({"FrameTimeVector": [0, 30, 50], "SliceThickness": 5}, [0, 0.03, 0.08]),
        ({"Modality": "XA"}, []),
        (
            {
                "SharedFunctionalGroupsSequence": [
                    item(PlanePositionSequence=[item(ImagePositionPatient=[1, 2, 3])])
                ]
            },
            [],
        ),
    ],
)
def test_a_cine_loop_is_a_time_series(tmp_path, tags, seconds):
    path = save(tmp_path / "a.dcm", VOXELS[3:6], **tags)
    raster = read_raster(path, Selection(time=2))
    assert np.array_equal(raster.pixels, VOXELS[5]) and raster.times.count == 3
    assert list(raster.times.seconds) == pytest.approx(seconds)
    with pytest.raises(InputError, match="time series"):
        read_image(path, series=1)
    assert np.array_equal(values(save(path, VOXELS[:4], **tags), time=2), VOXELS[2])  # saved over


def test_slices_at_stated_steps_lie_where_itk_puts_them(tmp_path):
    detector = item(ImagePositionPatient=[5, 6, 7], ImageOrientationPatient=[1, 0, 0, 0, 1, 0])
    tags = {
        "Modality": "NM",
        "PixelSpacing": [2, 2],
        "SpacingBetweenSlices": 4,
        "SliceVector": [*range(1, 13)],
    }
    tags |= {"FrameIncrementPointer": 0x540080, "DetectorInformationSequence": [detector]}
    spect = save(tmp_path / "a.dcm", VOXELS, "NuclearMedicineImageStorage", **tags)
    for path in (spect, SAMPLES / "rtdose.dcm", write(tmp_path / "b.dcm", np.uint16(VOXELS + 999))):
        corner = itk.ReadImage(path).TransformIndexToPhysicalPoint((3, 4, 9))
        assert (read_image(path).place.affine @ [3, 4, 9, 1])[:3] == pytest.approx(corner, abs=1e-4)
    assert read_image(save(tmp_path / "c.dcm", VOXELS, PixelSpacing=[2, 2])).calibration is None


def test_a_mosaic_is_a_volume(tmp_path):
    packed = Path(nibabel.__file__).parent / "nicom/tests/data/siemens_dwi_0.dcm.gz"
    file = pydicom.dcmread(BytesIO(gzip.decompress(packed.read_bytes())))
    file.PixelData = np.random.default_rng(0).integers(999, size=(896, 896), dtype=np.uint16).tobytes()
    file.save_as(path := tmp_path / "a.dcm")
    known, image = (
        pytest.importorskip("nibabel.nicom.dicomwrappers").wrapper_from_data(file),
        read_image(path),
    )
    assert np.array_equal(image.pixels[..., 0], known.get_data().transpose(2, 0, 1))
    assert np.allclose(image.place.affine, known.affine[:, [1, 0, 2, 3]], atol=1e-4)
    file.remove_private_tags()
    file.save_as(path)
    with pytest.raises(InputError, match="mosaic"):
        read_image(path)


def region(across, down, unit=3):
    units = {"PhysicalUnitsXDirection": unit, "PhysicalUnitsYDirection": 3}
    return item(PhysicalDeltaX=across, PhysicalDeltaY=down, **units)


@pytest.mark.parametrize(
    ("tags", "steps"),
    [
        ({"PixelSpacing": [0.2, 0.1], "ImagerPixelSpacing": [0.3, 0.3]}, (0.2, 0.1)),
        ({"PixelSpacing": [0, 0], "ImagerPixelSpacing": [0.3, 0.4]}, (0.3, 0.4)),
        ({"PixelSpacing": [0, 0], "ImagePositionPatient": [1, 2, 3]}, None),
        ({"SequenceOfUltrasoundRegions": [region(1, 2, unit=4), region(0.02, 0.03)]}, (0.3, 0.2)),
        ({"SequenceOfUltrasoundRegions": [region(0.01, 0.01), region(0.02, 0.02)]}, None),
    ],
)
def test_the_size_of_a_pixel(tmp_path, tags, steps):
    calibration = read_image(save(tmp_path / "a.dcm", VOXELS[5], **tags)).calibration
    assert (calibration and calibration.steps) == (steps and pytest.approx(steps))


@pytest.mark.parametrize(("kind", "value", "limit"), [("US", 63536, None), ("SS", -1500, -2500)])
def test_padding_of_either_type(tmp_path, kind, value, limit):
    file = pydicom.dcmread(path := save(tmp_path / "a.dcm", np.where(X < 4, -2000, VOXELS)[5]))
    file.add_new("PixelPaddingValue", kind, value), file.add_new("PixelPaddingRangeLimit", kind, limit)
    file.save_as(path)
    assert np.array_equal(read_image(path).missing, X[5] < 4)


@pytest.mark.parametrize(
    "lie", [{"Rows": 31}, {"Columns": 20}, {"NumberOfFrames": 2}, {"NumberOfFrames": 10**9}]
)
def test_pixels_that_belie_the_header_are_refused(tmp_path, lie):
    with pytest.raises(InputError, match="its header says"):
        read_image(save(tmp_path / "a.dcm", VOXELS[5], **lie))


@pytest.mark.parametrize(
    "name",
    [
        *("693_J2KI", "J2K_pixelrep_mismatch", "JPGExtended", "JPEGLSNearLossless_16", "MR_small_RLE"),
        *("MR_small_bigendian", "MR_small_jpeg_ls_lossless", "SC_rgb_jpeg_gdcm", "SC_rgb_jpeg_dcmtk"),
        *("examples_jpeg2k", "examples_palette", "image_dfl"),
    ],
)
def test_compressed_files_have_the_values_that_itk_reads(name):
    path = SAMPLES / f"{name}.dcm"
    known, found = itk.GetArrayFromImage(itk.ReadImage(path))[0], values(path)
    assert np.array_equal(found[~np.isnan(found)], known[~np.isnan(found)]) and np.isnan(found).mean() < 0.5


@pytest.mark.parametrize("kept", [1, 0.5])
def test_lossless_jpeg_of_signed_values(tmp_path, kept):
    file = pydicom.dcmread(path := save(tmp_path / "a.dcm", VOXELS[5]))
    data = bytes(imagecodecs.jpeg8_encode(VOXELS[5].view(np.uint16), lossless=True, bitspersample=16))
    file.PixelData = pydicom.encaps.encapsulate([data[: int(kept * len(data))]])
    file.file_meta.TransferSyntaxUID = pydicom.uid.JPEGLosslessSV1
    file.save_as(path)
    with nullcontext() if kept == 1 else pytest.raises(InputError, match="cut short"):
        assert np.array_equal(values(path), VOXELS[5])


def test_time_points_with_unlike_rescales_are_tracked(run):
    points = [item(TemporalPositionIndex=each) for each in (1, 2)] * 12
    path = enhanced("a.dcm", *TWICE, FrameContentSequence=points)
    assert run("track", path, "--click", "0:14,12,5,1", "--click", "0:2,2,5,2", "-o", "out").status == 0
    mask = itk.GetArrayFromImage(itk.ReadImage("out/masks/00001.nii.gz"))
    assert np.mean((mask == 1) == BALL) > 0.97
