"""Each fast path against the plain way to the same answer."""

import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from skimage.color import rgb2lab
from threadpoolctl import ThreadpoolController

import segprop
from segprop.core.annotations import Annotations
from segprop.core.arrays import threads
from segprop.core.arrays.banded import box, filtered, gaussian
from segprop.core.arrays.blas import one_blas_thread
from segprop.core.arrays.blobs import Blobs
from segprop.core.arrays.groups import fewer_repeats, number_components, number_keys, number_roots
from segprop.core.arrays.lattice import dilate, ravel, unravel
from segprop.core.arrays.matrices import squared_distances
from segprop.core.arrays.values import quantiles
from segprop.core.evidence import Evidence
from segprop.features.channels import ColourSpace
from segprop.features.grid import Grid
from segprop.features.picture import Picture
from segprop.features.slopes import Slopes, squared_slope
from segprop.features.superpixels import Superpixels
from segprop.io.images.png import encode_photo
from segprop.propagation.graph import Graph
from segprop.propagation.graph.band import Band, BandGrid
from segprop.propagation.graph.superpixels import superpixel_graph
from segprop.propagation.methods import EFTP, FLAP, Propagation, Spreading
from segprop.propagation.methods.run import Propagator, relax_lattice
from segprop.propagation.solver import dominant
from segprop.segmentation.engines.superpixels import SuperpixelEngine

SHAPES = [(40, 31), (1, 9), (2, 1), (5, 12, 7)]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_filters_are_scipys(shape, rng):
    picture, sigmas = rng.random(shape, np.float32), (0.1, 2.2, 0.8)[-len(shape) :]
    blurred = ndimage.gaussian_filter(picture, sigmas, truncate=2.5)
    np.testing.assert_allclose(filtered(picture, [gaussian(s, 2.5) for s in sigmas]), blurred, atol=1e-6)
    boxed = filtered(picture, [box(5)] * len(shape))
    np.testing.assert_allclose(boxed, ndimage.uniform_filter(picture, 5), atol=1e-6)
    for axis in range(len(shape)):
        slope = ndimage.correlate1d(picture, [-1.5, 0, 1.5], axis)
        np.testing.assert_allclose(squared_slope(picture, axis, 3), slope**2, atol=1e-5)
    radii, specks = np.arange(len(shape)) + 1, picture > 0.98
    assert np.array_equal(dilate(specks, radii), ndimage.maximum_filter(specks, 2 * radii + 1))


def test_a_flat_picture_has_no_slopes():
    assert not Slopes.of(np.full((3, 40, 70), 57.3, np.float32), np.array([0.62, 0.62])).gradient.any()


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_flat_indices_are_numpys(shape):
    flat = np.arange(np.prod(shape))
    assert np.array_equal(unravel(flat, shape), np.unravel_index(flat, shape))
    assert np.array_equal(ravel(unravel(flat, shape), shape), flat)


@pytest.mark.parametrize("kind", [np.uint8, np.int16, np.float32])
@pytest.mark.parametrize("count", [1, 2, 999])
def test_quantiles_are_numpys(kind, count, rng):
    values, shares = rng.uniform(0, 255, count).astype(kind), [0, 0.001, 0.37, 1]
    np.testing.assert_allclose(quantiles(values, shares), np.quantile(values, shares), rtol=1e-6)


@pytest.mark.parametrize("count", [0, 1, 300])
def test_keys_are_numbered_as_numpy_does(count, rng):
    keys = rng.integers(0, 90, count) ** 4
    for ours, theirs in zip(number_keys(keys), np.unique(keys, return_inverse=True), strict=True):
        assert np.array_equal(ours, theirs)


def test_thinning_keys_keeps_each_and_few_repeats(rng):
    keys = rng.integers(0, 10**9, 3000).take(rng.integers(0, 3000, 9000))
    thinned, distinct = fewer_repeats(keys), np.unique(keys)
    assert np.array_equal(np.unique(thinned), distinct) and len(thinned) < 1.15 * len(distinct)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_sums_by_runs_are_sums_by_pixels(shape, rng):
    index = np.unique(rng.integers(0, 3, shape), return_inverse=True)[1].reshape(shape)
    (picture, weights), members = (
        rng.random((2, *shape), np.float32),
        [index == each for each in np.unique(index)],
    )
    means = [np.average(picture[own], weights=weights[own]) for own in members]
    np.testing.assert_allclose(Superpixels(index).weighted_means([picture], weights), [means], rtol=1e-5)
    np.testing.assert_allclose(
        Superpixels(index).centres(), [np.argwhere(own).mean(axis=0) for own in members]
    )


@pytest.mark.parametrize("method", [EFTP(), EFTP(alpha=0.5), Spreading(), FLAP(), Propagation()], ids=repr)
def test_the_rough_solve_among_superpixels_keeps_its_bound(method, coffee):
    picture = Picture(coffee[0])
    model, evidence = SuperpixelEngine(picture.features).model, Evidence.of(Annotations.from_ids(coffee[1]))
    rough, exact = (model.propagate(evidence, method, exact) for exact in (False, True))
    assert rough.converged and abs(rough.scores - exact.scores).max() <= dominant.BOUND
    assert exact.iterations == 1 and (rough.iterations > 1 or method != EFTP())


def test_a_rough_solve_that_is_slow_gives_way_to_the_factorisation():
    size = 1500
    chain = Graph.from_edges(
        np.array([np.arange(size - 1), np.arange(1, size)]), np.ones(size - 1), np.zeros((size, 1))
    )
    seeds = np.zeros((size, 2))
    seeds[[0, -1], [0, 1]] = 1
    propagator = Propagator(chain, EFTP(alpha=0.99999), held=seeds.any(axis=1))
    assert np.array_equal(propagator.roughly(seeds).scores, propagator(seeds).scores)


@pytest.mark.parametrize("edges", [0, 200, 400, 2000])
def test_components_are_numbered_as_scipy_does(edges, rng):
    ends = rng.integers(500, size=(2, edges))
    links = sparse.coo_array((np.ones(edges), tuple(ends)), (500, 500))
    assert np.array_equal(number_components(ends, 500), connected_components(links, directed=False)[1])


def test_blobs_have_the_sizes_and_numbers_of_ndimage(rng):
    found = rng.random((9, 20, 30)) < 0.3
    blobs, numbers = Blobs(found), ndimage.label(found)[0]
    assert np.array_equal(blobs.sizes(), np.bincount(numbers[found]))
    assert np.array_equal(blobs.at(np.indices(found.shape)), numbers)


def test_following_leaders_finds_the_connected_components(rng):
    own = np.arange(500)
    leaders = np.maximum(own - rng.integers(0, 6, 500), 0)
    links = sparse.coo_array((np.ones(500), (own, leaders)), (500, 500))
    assert np.array_equal(number_roots(leaders), connected_components(links, directed=False)[1])


def test_bytes_get_the_colours_of_scikit_image(rng):
    photo = rng.integers(0, 256, (60, 60, 3), np.uint8)
    space, expected = ColourSpace.fit(photo), np.moveaxis(rgb2lab(photo) + np.array([16, 0, 0]), -1, 0)
    for pixels in (photo, photo.astype(float)):
        np.testing.assert_allclose(space(pixels), expected, atol=0.05)


def test_a_coloured_line_between_the_samples_is_seen():
    photo = np.full((400, 400, 3), 255, np.uint8)
    photo[201] = 255, 0, 0
    colours = ColourSpace.fit(photo)(photo)
    assert abs(colours[:, 201] - colours[:, 200]).max() > 10


def test_blocks_are_the_same_in_strips(rng, monkeypatch):
    monkeypatch.setattr(threads, "STRIP", 50)
    photo = rng.integers(0, 256, (41, 30, 3), np.uint8)
    expected = [
        [photo[y : y + 4, x : x + 7].mean(axis=(0, 1)) for x in range(0, 30, 7)] for y in range(0, 41, 4)
    ]
    np.testing.assert_allclose(Grid((41, 30), (4, 7), (1, 1)).shrink(photo), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("shape", "cells"), [((30, 40), (4, 7)), ((30, 40), (30, 1)), ((6, 9, 8), (2, 9, 11))]
)
def test_pooling_is_the_mean_of_the_enlarged_values(shape, cells, rng):
    index, values = rng.integers(0, 9, shape), rng.random((*cells, 2), np.float32)
    enlarged = ndimage.zoom(values, (*np.divide(shape, cells), 1), order=1, mode="nearest", grid_mode=True)
    expected = [enlarged[index == each].mean(axis=0) for each in range(9)]
    np.testing.assert_allclose(Superpixels(index).pool(values), expected, atol=1e-5)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("count", [1, 70])
def test_squared_distances_are_scipys_far_from_the_origin(kind, count, rng):
    points = rng.normal(1e4, 1, (90, 5)).astype(kind)
    squares = squared_distances(points, points[:count])
    np.testing.assert_allclose(squares, cdist(points, points[:count], "sqeuclidean"), atol=1e-4)
    assert squares.min() >= 0


def test_look_alikes_are_those_that_a_tree_finds(rng):
    points = rng.normal(50, 1, (900, 14))
    weights = superpixel_graph(np.zeros((2, 0), int), np.zeros(0), points, 4, 1).weights.toarray()
    expected = np.zeros(weights.shape, bool)
    np.put_along_axis(expected, KDTree(points).query(points, [2, 3, 4, 5])[1], True, 1)
    assert np.array_equal(weights > 0, expected | expected.T)


@pytest.mark.parametrize("reach", [1, 6])
@pytest.mark.parametrize("shape", [(30, 34), (8, 10, 12)], ids=str)
@pytest.mark.parametrize(
    "method", [EFTP(), Spreading(), Spreading(alpha=0.2), FLAP(), Propagation()], ids=repr
)
def test_relaxing_the_band_gives_the_dense_solve(method, shape, reach, rng):
    colours, ones = rng.normal(0, 9, (3, *shape)).astype(np.float32), (1,) * len(shape)
    level = BandGrid(shape, lambda where: colours[:, *where], colours, ones, ones, np.multiply(ones, reach))
    band = Band(level, rng.random(shape) < 0.97, np.zeros(len(shape), int))
    graph, size = band.graph(*[np.zeros(shape, np.int32)] * 2, 1, False)[0], band.size
    seeds = rng.dirichlet([0.3] * 3, size)
    assert abs(graph.weights - graph.weights.T).max() < 1e-6

    matrix = method.matrix(graph).toarray()
    dense = np.linalg.solve(matrix[:size, :size], (1 - method.alpha) * seeds - matrix[:size, size:] @ seeds)
    found = relax_lattice(graph, method, seeds, band.reds)
    assert found.converged and found.iterations <= 10 + 8 * reach
    np.testing.assert_allclose(found.shares, dense / dense.sum(axis=1, keepdims=True), atol=0.005)


def test_a_hundred_classes_get_the_labels_of_the_exact_solve(coffee):
    photo, strokes = coffee[0][:300, 100:400], np.zeros((300, 300), np.uint8)
    strokes[15::30, 15::30] = np.arange(1, 101).reshape(10, 10)
    fast, exact = (segprop.segment(photo, strokes, exact=exact) for exact in (False, True))
    *_, second, best = np.moveaxis(np.sort(exact.probabilities), -1, 0)
    clear = best - second > 0.01  # strokes this many and this short leave ties
    assert clear.mean() > 0.7 and np.mean((fast.labels == exact.labels)[clear]) >= 0.998
    np.testing.assert_allclose(fast.probabilities.sum(axis=-1), 1, atol=1e-5)
    assert abs(fast.uncertainty - exact.uncertainty).mean() < 0.02


@pytest.mark.parametrize("shape", [(1, 1, 3), (37, 21, 3), (20, 33, 4)], ids=str)
def test_pillow_and_libpng_read_our_png_whole(shape, rng):
    pixels = rng.integers(0, 256, shape, np.uint8)[:, ::-1]
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    written = encode_photo(pixels, (300, 150), profile)
    Image.open(io.BytesIO(written)).verify()
    assert np.array_equal(imagecodecs.png_decode(written), pixels)
    read = Image.open(io.BytesIO(written))
    assert np.array_equal(read, pixels) and read.info["icc_profile"] == profile
    assert read.info["dpi"] == pytest.approx((300, 150), abs=0.02)


def test_blas_has_one_thread_during_a_call_and_its_own_after_the_last(coffee):
    libraries, during = ThreadpoolController().select(threading_layer="pthreads"), []
    if not libraries.info():
        pytest.skip("this NumPy has another BLAS")

    def counts():
        return {each["num_threads"] for each in libraries.info()}

    with libraries.limit(limits=2):
        segprop.segment(coffee[0], boxes=[(75, 15, 482, 392)], progress=lambda *_: during.append(counts()))
        assert during and all(1 in each for each in during) and counts() == {2}
        first, second = one_blas_thread(), one_blas_thread()  # as two threads whose calls overlap
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert 1 in counts()
        second.__exit__(None, None, None)
        assert counts() == {2}
