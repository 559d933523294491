"""DICOM files and folders, against the arrays that they were made from and against ITK."""

import numpy as np
import pytest
from test_scans import BALL, MARKS, VOXELS, X, dicom, write

from segprop.io.images.read import read_image

pydicom = pytest.importorskip("pydicom")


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
