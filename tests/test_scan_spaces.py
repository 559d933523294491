"""Damaged, sheared and tiny scans, Slicer's terminology, and meshes. ITK gives the independent answer."""

import gzip
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from slides import load_table

itk, nibabel = pytest.importorskip("SimpleITK"), pytest.importorskip("nibabel")

BLOCK = np.zeros((12, 32, 36), np.uint8)
BLOCK[2:6, 8:20, 10:22] = 1
VOXELS = (900.0 * BLOCK + np.random.default_rng(0).normal(100, 10, BLOCK.shape)).astype("<u2")
STRAIGHT, TILTED = "(0.5,0,0) (0,0.5,0) (0,0,2)", "(1,0,0) (0,0.94,-0.34) (0,0,5)"


def nrrd(name, voxels=VOXELS, directions=STRAIGHT, more="", zipped=False):
    header = (
        f"NRRD0004\ntype: {voxels.dtype.name}\ndimension: 3\nspace: left-posterior-superior\n"
        f"sizes: 36 32 12\nspace directions: {directions}\nendian: little\n"
        f"encoding: {'gzip' if zipped else 'raw'}\n"
        f"space origin: (10,-20,30)\n{more}"
    )
    data = gzip.compress(voxels.tobytes()) if zipped else voxels.tobytes()
    if name.endswith(".nhdr"):
        Path("voxels.raw.gz").write_bytes(data)
        header, data = f"{header}data file: voxels.raw.gz\n", b""
    Path(name).write_bytes(f"{header}\n".encode() + data)
    return name


def segment(run, scan, *more):
    np.save("block.npy", BLOCK)
    return run(
        "segment", scan, "--no-overlay", *(more if "--mask" in more else ("--mask", "block.npy", *more))
    )


def corners(path):
    image = itk.ReadImage(path)
    return [image.TransformIndexToPhysicalPoint(each) for each in ((0, 0, 0), (35, 31, 0), (0, 31, 11))]


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "a.nhdr"])
def test_a_zeroed_sector_is_refused(run, name):
    if name == "a.nii.gz":
        nibabel.save(nibabel.Nifti1Image(VOXELS.T, np.eye(4)), name)
    else:
        nrrd(name, zipped=True)
    assert segment(run, name).status == 0
    data = (path := Path("voxels.raw.gz" if name == "a.nhdr" else name)).read_bytes()
    path.write_bytes(data[:5000] + bytes(512) + data[5512:])
    ran = segment(run, name)
    assert ran.status == 2 and name in ran.err


@pytest.mark.parametrize("mask", ["m.seg.nrrd", "m.nii.gz"])
def test_a_scan_in_microns_meets_its_masks_in_itk(run, mask):
    scan = nrrd("a.nrrd", more='space units: "microns" "microns" "microns"\n')
    assert segment(run, scan, "--objects", 1, "-o", mask).status == 0
    np.testing.assert_allclose(corners(mask), corners(scan))
    (row,) = load_table("a_objects.csv")
    assert (row["unit"], float(row["volume"])) == ("µm", BLOCK.sum() / 2)
    # As ITK saves it, with no unit, and as a file that is truly in mm.
    drawn = nrrd("b.nrrd", BLOCK)
    tiny = itk.ReadImage(drawn)
    tiny.SetSpacing((5e-4, 5e-4, 2e-3)), tiny.SetOrigin((0.01, -0.02, 0.03)), itk.WriteImage(tiny, "c.nrrd")
    for given in (mask, drawn, "c.nrrd"):
        assert segment(run, scan, "--mask", given, "-o", f"{given[0]}.npy").status == 0
        np.testing.assert_equal(np.load(f"{given[0]}.npy") == 1, BLOCK)


def test_a_scan_in_pixels_is_measured_in_them(run):
    scan = nrrd("a.nrrd", directions="(1,0,0) (0,1,0) (0,0,1)", more='space units: "pixel" "pixel" "pixel"\n')
    segment(run, scan, "--objects", 1)
    assert load_table("a_objects.csv")[0]["unit"] == "px"


def test_a_sheared_mask_that_lost_its_shear_in_a_qform_is_not_moved(run):
    scan, drawn = nrrd("a.nrrd", directions=TILTED), itk.ReadImage(nrrd("b.nrrd", BLOCK, TILTED))
    itk.WriteImage(drawn, "b.nii.gz")
    assert segment(run, scan, "--mask", "b.nii.gz").status == 0
    np.testing.assert_equal(itk.GetArrayFromImage(itk.ReadImage("a_mask.seg.nrrd")) == 1, BLOCK)
    np.testing.assert_allclose(corners("a_mask.seg.nrrd"), corners(scan))


def test_a_corrected_segment_keeps_its_terminology(run):
    facts = {
        "ID": "x7",
        "Name": "liver",
        "LabelValue": "1",
        "Layer": "0",
        "Tags": "TerminologyEntry:SCT^10200004|",
    }
    given = nrrd("m.seg.nrrd", BLOCK, more="".join(f"Segment0_{key}:={own}\n" for key, own in facts.items()))
    assert segment(run, nrrd("a.nrrd"), "--mask", given, "--click", "14,14,3,1").status == 0
    mask = itk.ReadImage("a_mask.seg.nrrd")
    assert {key: mask.GetMetaData(f"Segment0_{key}") for key in facts} == facts


def triangles_in(path):
    data = Path(path).read_bytes()
    if path.endswith(".stl"):
        return np.frombuffer(data[84:], "(4,3)<f4, <u2")["f0"][:, 1:]
    if path.endswith(".obj"):
        lines = [line.split() for line in data.decode().splitlines()]
        vertices, faces = (np.array([each[1:] for each in lines if each[0] == kind], float) for kind in "vf")
        return vertices[faces.astype(int) - 1]
    header, body = data.split(b"end_header\n")
    size = 12 * int(header.split(b"element vertex")[1].split()[0])
    return np.frombuffer(body[:size], "3<f4")[np.frombuffer(body[size:], "u1, 3<i4, <i4")["f1"]]


@pytest.mark.parametrize(
    ("path", "directions"), [("m.stl", STRAIGHT), ("m.obj", TILTED), ("m.ply", "(0,1,0) (1,0,0) (0,0,3)")]
)
def test_a_mesh_is_closed_lies_on_the_scan_and_holds_the_tables_volume(run, path, directions):
    """A hollow block, a lone voxel, a plate on the scan's edge, and a ragged lump."""
    numbers = BLOCK.astype(np.uint16)
    numbers[3:5, 12:15, 14:17], numbers[9, 4, 4], numbers[0, 24:, :9] = 0, 2, 3
    numbers[7:, 22:30, 22:30] = 4 * (np.random.default_rng(0).random((5, 8, 8)) < 0.6)
    np.save("numbers.npy", numbers)
    scan = nrrd("a.nrrd", directions=directions)
    assert segment(run, scan, "--mask", "numbers.npy", "--mask-holds", "objects", "--mesh", path).status == 0
    triangles = triangles_in(path).astype(float)
    edges = Counter((*own[at], *own[at - 1]) for own in triangles.tolist() for at in range(3))
    assert all(count == 1 == edges[edge[3:] + edge[:3]] for edge, count in edges.items())
    volumes, image = np.linalg.det(triangles) / 6, itk.ReadImage(scan)
    assert volumes.sum() == pytest.approx(
        sum(float(row["volume"]) for row in load_table("a_objects.csv")), 1e-3
    )
    middle = image.TransformContinuousIndexToPhysicalPoint(np.argwhere(numbers).mean(axis=0)[::-1].tolist())
    np.testing.assert_allclose(volumes @ triangles.sum(axis=1) / 4 / volumes.sum(), middle, atol=0.2)


def test_a_flat_picture_has_no_mesh(run):
    np.save("flat.npy", VOXELS[3])
    ran = run("segment", "flat.npy", "--box", "8,6,24,22", "--mesh", "m.stl")
    assert ran.status == 2 and "for stacks" in ran.err and not Path("m.stl").exists()
