"""The surfaces of a stack's objects, for a viewer or a printer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from skimage.measure import marching_cubes

from segprop.core.objects import Object, Objects

LEVEL = 0.499  # just off the middle, where a face with two opposite corners inside would be ambiguous
TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


class Surface(NamedTuple):
    number: int
    vertices: np.ndarray
    faces: np.ndarray
    """Anticlockwise from outside."""


def encode_mesh(objects: Objects, affine: np.ndarray, note: str, suffix: str) -> bytes:
    """`affine` takes a voxel's column, row and slice to its place. The `note` goes in the header."""
    pairs = zip(objects.numbering(), objects, strict=True)
    surfaces = [Surface(number, *_surface(each, affine)) for number, each in pairs]
    return b"".join({".stl": _stl, ".obj": _obj, ".ply": _ply}[suffix.lower()](surfaces, note))


def _surface(one: Object, affine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Marching cubes cut corners, so the vertices slide along their edges until they enclose its volume."""
    mask = np.pad(one.mask, 1)
    vertices, faces, *_ = marching_cubes(mask, LEVEL, method="lorensen")
    ends = np.floor(vertices).astype(int), np.ceil(vertices).astype(int)
    inner = np.where(mask[tuple(ends[0].T)][:, None], *ends)
    outward = sum(ends) - 2 * inner

    def excess(share: float) -> float:
        return abs(_volume(inner + share * outward, faces)) - np.count_nonzero(mask)

    places = inner + brentq(excess, 0, 1, xtol=1e-4) * outward + [span.start - 1 for span in one.box]
    places = places[:, ::-1] @ affine[:3, :3].T + affine[:3, 3]
    return places, faces if _volume(places - places[0], faces) > 0 else faces[:, ::-1]


def _volume(vertices: np.ndarray, faces: np.ndarray) -> float:
    first, second, third = vertices[faces.T]
    return float(np.vdot(first, np.cross(second, third)) / 6)


def _numbered(surfaces: list[Surface]) -> Iterator[Surface]:
    """With faces that count the vertices of all."""
    starts = np.cumsum([0, *(len(each.vertices) for each in surfaces)])
    return (each._replace(faces=each.faces + start) for each, start in zip(surfaces, starts, strict=False))


def _stl(surfaces: list[Surface], note: str) -> Iterator[bytes]:
    yield note.encode().ljust(80) + sum(len(each.faces) for each in surfaces).to_bytes(4, "little")
    for _, vertices, faces in surfaces:
        triangles, corners = np.zeros(len(faces), TRIANGLE), vertices[faces]
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        triangles["normal"], triangles["corners"] = (normals.T / np.linalg.norm(normals, axis=1)).T, corners
        yield triangles.tobytes()


def _obj(surfaces: list[Surface], note: str) -> Iterator[bytes]:
    yield f"# {note}\n".encode()
    for number, vertices, faces in _numbered(surfaces):
        yield f"o object_{number}\n".encode()
        yield "".join(f"v {x:.9g} {y:.9g} {z:.9g}\n" for x, y, z in vertices.tolist()).encode()
        yield "".join(f"f {a} {b} {c}\n" for a, b, c in (faces + 1).tolist()).encode()


def _ply(surfaces: list[Surface], note: str) -> Iterator[bytes]:
    yield (
        f"ply\nformat binary_little_endian 1.0\ncomment {note}\n"
        f"element vertex {sum(len(each.vertices) for each in surfaces)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {sum(len(each.faces) for each in surfaces)}\n"
        "property list uchar int vertex_indices\nproperty int object\nend_header\n"
    ).encode()
    yield from (each.vertices.astype("<f4").tobytes() for each in surfaces)
    for number, _, faces in _numbered(surfaces):
        rows = np.empty(len(faces), "u1, 3<i4, <i4")
        rows["f0"], rows["f1"], rows["f2"] = 3, faces, number
        yield rows.tobytes()
