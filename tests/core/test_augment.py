import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates

from nnlib.core import augment


@pytest.fixture(autouse=True)
def _fresh_fields():
    yield
    augment.fields_of.cache_clear()


def distorted(kind, images):
    rows = np.asarray(images, np.float32).reshape(len(images), -1)
    return augment.distort(augment.Distortion(kind, images.shape[1:], seed=0), rows).reshape(images.shape)


def sources(kind, height, width, count=300):
    """Where each pixel was read from: distort images whose two channels hold their own coordinates."""
    grid = np.indices((height, width)).transpose(1, 2, 0)
    return distorted(kind, np.broadcast_to(grid, (count, *grid.shape))), grid


def test_affine_distortion_is_a_bounded_rotation_stretch_and_shift():
    points, grid = sources("affine", 31, 41)
    middle = np.s_[10:21, 15:26]
    design = np.column_stack([(grid[middle] - [15, 20]).reshape(-1, 2), np.ones(121)])
    maps = np.array([np.linalg.lstsq(design, image[middle].reshape(-1, 2))[0] for image in points])
    np.testing.assert_allclose(design @ maps, points[:, 10:21, 15:26].reshape(-1, 121, 2), atol=1e-3)
    angles, stretches = maps[:, 1, 0], maps[:, [0, 1], [0, 1]] - 1
    np.testing.assert_allclose(maps[:, 0, 1], -angles, atol=1e-4)
    shifts = (maps[:, 2] - [15, 20]) / [31, 41]
    for drawn, most in (angles, augment.ROTATION), (stretches, augment.STRETCH), (shifts, augment.SHIFT):
        np.testing.assert_allclose([drawn.min(), drawn.max()], [-most, most], rtol=0.05)


def test_elastic_distortion_is_as_strong_and_as_smooth_as_blurred_noise(monkeypatch):
    for name in ("ROTATION", "STRETCH", "SHIFT"):
        monkeypatch.setattr(augment, name, 0)
    augment.fields_of.cache_clear()
    points, grid = sources("elastic", 28, 28, count=1000)
    ours = (points - grid)[:, 8:20, 8:20, 0]
    noise = np.random.default_rng(1).uniform(-1, 1, (1000, 28, 28))
    blurred = 37 * gaussian_filter(noise, (0, 5.5, 5.5), mode="constant")[:, 8:20, 8:20]
    assert ours.std() == pytest.approx(blurred.std(), rel=0.08)
    assert np.diff(ours).std() == pytest.approx(np.diff(blurred).std(), rel=0.08)


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (8, 8), (9, 7, 3)])
def test_a_flat_image_stays_flat_to_its_edges(shape):
    shades = np.arange(5).reshape(-1, *[1] * len(shape)) + np.zeros(shape)
    np.testing.assert_allclose(distorted("elastic", shades), shades, atol=1e-5)


def test_resampling_is_bilinear():
    random = np.random.default_rng(0)
    image, points = random.random((5, 7)), random.uniform(-2, 8, (2, 35))
    ours = augment.resample(image.reshape(1, -1), points.reshape(1, -1), 5, 7)
    np.testing.assert_allclose(ours[0], map_coordinates(image, points, order=1, mode="nearest"))


def test_images_are_distorted_afresh_each_time_and_the_data_is_left_alone():
    image = np.random.default_rng(0).random((1, 64), np.float32)
    given, distortion = image.copy(), augment.Distortion("affine", (8, 8), seed=0)
    first, second = (augment.distort(distortion, given) for _ in range(2))
    again, other = (augment.distort(augment.Distortion("affine", (8, 8), seed), given) for seed in (0, 1))
    np.testing.assert_array_equal(first, again)
    assert (first != second).any() and (first != other).any()
    np.testing.assert_array_equal(given, image)
