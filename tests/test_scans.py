"""Scans come from one library's files, and their masks are read back by another."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from slides import load_table

import segprop
from segprop.io.images.align import align
from segprop.io.images.formats import read_raster, stem_of
from segprop.io.images.read import read_image

itk, nibabel = pytest.importorskip("SimpleITK"), pytest.importorskip("nibabel")

Z, Y, X = np.indices((12, 30, 36))
BALL = np.sqrt((2 * Z - 10) ** 2 + (Y - 12) ** 2 + (X - 14) ** 2) < 8
VOXELS = (200 * BALL + np.random.default_rng(0).normal(-50, 10, BALL.shape)).astype(np.int16)
MARKS = np.zeros(BALL.shape, np.uint8)
MARKS[5, 11:14, 10:19], MARKS[5, 25:27, 3:33], MARKS[5, 1:3, 3:33] = 1, 2, 2
TURN = np.array([[0.96, -0.28, 0], [0.28, 0.96, 0], [0, 0, 1]])
PATIENT = "Doe^Jane"


def placed(array):
    image = itk.GetImageFromArray(array)
    image.SetSpacing((0.5, 0.5, 1)), image.SetOrigin((10, -20, 30)), image.SetDirection(TURN.ravel())
    return image


def write(path, image):
    Path(path).parent.mkdir(exist_ok=True)
    itk.WriteImage(placed(image) if isinstance(image, np.ndarray) else image, str(path))
    return Path(path)


def on_scan(path):
    """As ITK lays that file on the scan."""
    moved = itk.Resample(itk.ReadImage(str(path)), placed(VOXELS), interpolator=itk.sitkNearestNeighbor)
    return itk.GetArrayFromImage(moved)


def dicom(folder, heights=range(12), series="1", voxels=VOXELS, shear=0, **tags):
    """Named against their order, each slice with a rescale of its own."""
    pydicom = pytest.importorskip("pydicom")
    Path(folder).mkdir(exist_ok=True, parents=True)
    for index, (height, layer) in enumerate(zip(heights, voxels, strict=False)):
        file, slope = pydicom.Dataset(), 1 / (1 + index % 2)
        file.set_pixel_data(np.uint16((layer + 1024) / slope), "MONOCHROME2", 16)
        file.SOPClassUID, file.SeriesInstanceUID = pydicom.uid.CTImageStorage, f"1.2.3.{series}"
        file.PatientName, file.PatientID, file.Modality = PATIENT, "ID4711", "CT"
        file.SeriesNumber, file.InstanceNumber, file.SliceThickness = series, 1 + index * 5 % 12, 3
        file.ImagePositionPatient, file.PixelSpacing = [10, -20 + shear * height, 30 + height], [0.5, 0.5]
        file.ImageOrientationPatient = TURN.T[:2].ravel().tolist()
        file.preamble = b"II*\0".ljust(128, b"\0")  # as in files that are TIFFs too
        file.RescaleSlope, file.RescaleIntercept = slope, -1024
        for key, value in tags.items():
            setattr(file, key, value)
        file.save_as(
            Path(folder, f"IM{series}{tags.get('EchoNumbers', '')}_{99 - index}"), enforce_file_format=True
        )
    return Path(folder)


@pytest.mark.parametrize("mask", [None, "m.nii", "m.seg.nrrd"])
@pytest.mark.parametrize(
    ("scan", "default"),
    [("a.nii.gz", "a_mask.nii.gz"), ("a.nrrd", "a_mask.seg.nrrd"), ("a", "a_mask.nii.gz")],
)
def test_a_mask_lands_on_its_scan(run, scan, default, mask):
    write(scan, VOXELS) if "." in scan else dicom(scan)
    write("s.nii.gz", itk.DICOMOrient(placed(MARKS), "SAL"))
    assert (
        run(
            "segment", scan, "--scribbles", "s.nii.gz", "--objects", 1, *(["-o", mask] if mask else [])
        ).status
        == 0
    )
    assert np.mean((on_scan(mask or default) == 1) == BALL) > 0.995
    (row,) = load_table("a_objects.csv")
    assert (float(row["volume"]), row["unit"]) == (pytest.approx(BALL.sum() / 4, rel=0.1), "mm")
    assert float(row["mean_1"]) == pytest.approx(150, abs=15)
    for path in filter(Path.is_file, Path().iterdir()):
        contents = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert PATIENT.encode() not in contents and b"ID4711" not in contents


STORED = {
    "turned": lambda marks: itk.DICOMOrient(marks, "IRA"),
    "cropped": lambda marks: marks[3:33, 1:27, 5:6],
    "floats": lambda marks: itk.Cast(marks, itk.sitkFloat32) * 1.0001,
    "finer": lambda marks: itk.Expand(marks, (2, 2, 3), itk.sitkNearestNeighbor),
    "thin and fine": lambda marks: itk.Expand(marks, (1, 1, 3), itk.sitkNearestNeighbor)[:, :, 15:16],
    "padded": lambda marks: itk.ConstantPad(marks, (3, 4, 5), (1, 1, 1)),
}


@pytest.mark.parametrize("suffix", [".nii.gz", ".nrrd"])
@pytest.mark.parametrize("kind", STORED)
def test_strokes_meet_the_scan_by_geometry(tmp_path, kind, suffix):
    scan = read_image(write(tmp_path / "a.nii", VOXELS))
    strokes = read_raster(write(tmp_path / f"s{suffix}", STORED[kind](placed(MARKS))))
    assert np.array_equal(align(strokes, scan.shape, scan.calibration, thin=True).pixels, MARKS)


def test_a_mask_on_an_oblique_grid_is_laid_as_itk_lays_it(tmp_path):
    scan, mask = read_image(write(tmp_path / "a.nii", VOXELS)), placed(BALL.astype(np.uint8))
    mask.SetDirection((1, 0, 0, 0, 0.96, -0.28, 0, 0.28, 0.96))
    laid = align(read_raster(path := write(tmp_path / "m.nrrd", mask)), scan.shape, scan.calibration).pixels
    assert laid.any() and np.mean(laid == on_scan(path)) > 0.999


@pytest.mark.parametrize("origin", [None, (500, 0, 0)])
def test_strokes_that_lie_elsewhere_are_refused(run, origin):
    strokes = placed(MARKS) if origin else itk.GetImageFromArray(MARKS)
    strokes.SetOrigin(origin or (0, 0, 0))
    assert run("segment", write("a.nii", VOXELS), "--scribbles", write("s.nii", strokes)).refused(
        "s.nii", "not overlap"
    )


def test_slicers_segments_keep_their_names_and_colours(run):
    nrrd = pytest.importorskip("nrrd")
    facts = {
        "space": "right-anterior-superior",
        "kinds": ["list", *["domain"] * 3],
        "space origin": [-10, 20, 30],
    }
    facts["space directions"] = [[np.nan] * 3, *(TURN * [0.5, 0.5, 1]).T * [-1, -1, 1]]
    for number, (name, colour) in enumerate([("Tumeur élargie", "1 0.2 0"), ("background", "0 0 1")]):
        own = {
            "ID": f"Segment_{number}",
            "Name": name,
            "Color": colour,
            "LabelValue": "1",
            "Layer": str(number),
        }
        facts |= {f"Segment{number}_{key}": ascii(value)[1:-1] for key, value in own.items()}
    nrrd.write("s.seg.nrrd", np.uint8([MARKS.T == 1, MARKS.T > 0]), facts)
    Path("s.seg.nrrd").write_bytes(Path("s.seg.nrrd").read_bytes().replace(rb"\xe9", "é".encode(), 1))
    assert run("segment", write("a.nrrd", VOXELS), "--scribbles", "s.seg.nrrd").status == 0
    labels, header = nrrd.read("a_mask.seg.nrrd", index_order="C")
    assert (
        np.mean((labels == 1) == BALL) > 0.995
        and "Name:=Tumeur élargie\n".encode() in Path("a_mask.seg.nrrd").read_bytes()
    )
    assert [header[f"Segment0_{key}"] for key in ("LabelValue", "Color")] == ["1", "1 0.2 0"]
    assert header["Segment1_Name"] == "background" and np.allclose(header["space origin"], (10, -20, 30))


def test_a_niftis_own_header_is_kept_but_for_its_text(tmp_path):
    sheared = np.array([[500, 50, 0, 9], [0, 500, 0, 8], [0, 0, -1000, 7], [0, 0, 0, 1]])
    scan = nibabel.Nifti1Image(VOXELS.T.astype(float), None, dtype=np.int16)
    scan.header.set_sform(sheared, "mni"), scan.header.set_qform(np.diag([500, 500, 1000, 1]), "scanner")
    scan.header.set_xyzt_units("micron")
    scan.header["descrip"] = PATIENT
    scan.to_filename(tmp_path / "a.nii.gz")
    result = segprop.segment(tmp_path / "a.nii.gz", MARKS)
    assert np.allclose(result.image.pixels[..., 0], VOXELS, atol=0.1)
    assert np.prod(result.image.calibration.steps) == pytest.approx(0.25)
    result.save(tmp_path / "m.nii.gz")
    header = nibabel.load(tmp_path / "m.nii.gz").header
    for key in ("sform_code", "qform_code", "srow_x", "srow_z", "pixdim", "xyzt_units", "dim"):
        assert np.array_equal(header[key], scan.header[key])
    assert not header["descrip"].item()


def test_a_registered_nifti_meets_strokes_from_either_space(tmp_path):
    scan = nibabel.load(write(tmp_path / "a.nii", VOXELS))
    template = scan.affine + np.outer([3, 2, 1, 0], [0, 0, 0, 1])
    scan.set_sform(template, "mni")
    scan.to_filename(path := tmp_path / "b.nii")
    nibabel.Nifti1Image(MARKS.T, template).slicer[::-1, 1:].to_filename(tmp_path / "s.nii")
    for strokes in (tmp_path / "s.nii", write(tmp_path / "s.nrrd", placed(MARKS)[:, :, 5:6])):
        result = segprop.segment(path, strokes)
        assert np.array_equal(result.annotations.marks, MARKS)
    result.save(tmp_path / "m.seg.nrrd")
    assert itk.ReadImage(tmp_path / "m.seg.nrrd").GetOrigin() == pytest.approx(
        itk.ReadImage(path).GetOrigin()
    )


def test_channels_and_single_slices(tmp_path):
    both = np.stack([VOXELS, -VOXELS], axis=-1)
    nibabel.Nifti1Image(both.swapaxes(0, 2), np.eye(4)).to_filename(tmp_path / "a.nii")
    for path in (tmp_path / "a.nii", write(tmp_path / "b.nii", both), write(tmp_path / "a.nrrd", both)):
        assert np.array_equal(read_image(path).pixels, both)
    result = segprop.segment(
        write(tmp_path / "a.nii", placed(VOXELS)[:, :, 5:6]), write(tmp_path / "s.nrrd", MARKS)
    )
    result.save(tmp_path / "m.nrrd")
    assert result.labels.ndim == 2 and np.mean((on_scan(tmp_path / "m.nrrd")[5] == 1) == BALL[5]) > 0.99


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.nrrd", "a/IM1_95"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_a_damaged_scan_gets_one_line(run, name, kept):
    scan = dicom("a") if "/" in name else write(name, VOXELS)
    contents = Path(name).read_bytes()
    Path(name).write_bytes(contents[: int(kept * len(contents))])
    ran = run("segment", scan, "--scribbles", write("s.nii", MARKS))
    assert ran.refused(scan.name)


def test_a_header_past_the_limit_is_refused_unread(run):
    header = nibabel.Nifti1Header()
    header.set_data_shape((30_000,) * 3)
    Path("a.nii").write_bytes(header.binaryblock + bytes(4))
    Path("a.nrrd").write_text(
        "NRRD0004\ntype: short\ndimension: 3\nsizes: 9000 9000 9000\nendian: little\nencoding: raw\n\n"
    )
    for name in ("a.nii", "a.nrrd", dicom("a", Rows=9000, Columns=9000)):
        assert run("segment", name, "--click", "1,1,1").refused("past the limit")


def test_folders_of_scans_pair_by_their_whole_suffix(run):
    write("scans/a.1.nii.gz", VOXELS), write("scans/b.nrrd", VOXELS), dicom("scans/c.1")
    for name in ("a.1.seg.nrrd", "b.nii.gz", "c.1.nii"):
        write(f"strokes/{name}", placed(MARKS)[:, :, 5:6])
        write(f"truth/{name}", itk.DICOMOrient(placed(BALL.astype(np.uint8)), "IRA"))
    assert run("batch", "scans", "--scribbles", "strokes", "-o", "out", "--jobs", 1).status == 0
    masks = sorted(Path("out/masks").iterdir())
    assert [each.name for each in masks] == ["a.1.nii.gz", "b.seg.nrrd", "c.1.nii.gz"]
    assert [stem_of(each) for each in masks] == ["a.1", "b", "c.1"]
    assert run("score", "out/masks", "truth").status == 0
    assert run("learn", "scans", "--masks", "truth", "-o", "m.segprop").status == 0
    assert run("segment", "scans/c.1", "--model", "m.segprop").status == 0
    assert np.mean((on_scan("c.1_mask.nii.gz") == 1) == BALL) > 0.99
