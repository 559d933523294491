"""Drawn animals on a photo, for those pictures of the manual that need a truth."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import data

FINER = 4  # strands are drawn this much larger, then averaged
# The count of strands, their length as a share of the picture's height, and their width in pixels.
COATS = {"fur": (1500, 0.06, 1.0), "hair": (350, 0.16, 1.25), "wisps": (90, 0.2, 0.75), "hard": (0, 0, 0)}
DYE, SIZE = (185, 70, 30), (640, 480)


def animal(coat):
    """The picture, and its alpha."""
    rng = np.random.default_rng(list(COATS).index(coat))
    alpha, behind = draw_alpha(SIZE, *COATS[coat], rng), np.array(Image.fromarray(data.rocket()).resize(SIZE))
    front = DYE * (1 + ndimage.gaussian_filter(rng.normal(0, 0.4, alpha.shape), 1.5))[..., None]
    return (behind + alpha[..., None] * (front - behind)).clip(0, 255).astype(np.uint8), alpha


def draw_alpha(size, count, length, width, rng):
    canvas = Image.new("L", (size[0] * FINER, size[1] * FINER))
    pen, height, phase = ImageDraw.Draw(canvas), canvas.height, rng.uniform(0, 6)

    def outline(angle):
        radius = height * (0.26 + 0.025 * np.sin(3 * angle + phase))
        return complex(*canvas.size) / 2 + radius * (1.2 * np.cos(angle) + 1j * np.sin(angle))

    for angle in rng.uniform(0, 2 * np.pi, count):
        headings = angle + rng.normal(0, 0.35) + np.cumsum(rng.normal(rng.normal(0, 0.04), 0.04, 16))
        steps = np.exp(1j * headings) * height * length * rng.uniform(0.3, 1) / len(headings)
        points = outline(angle) + np.cumsum([0, *steps]) - steps[0]
        thickness = max(1, round(FINER * width * rng.uniform(0.6, 1.4)))
        pen.line([(each.real, each.imag) for each in points], int(rng.integers(150, 256)), thickness)
    pen.polygon([(each.real, each.imag) for each in outline(np.linspace(0, 2 * np.pi, 720))], 255)
    return ndimage.gaussian_filter(np.asarray(canvas.reduce(FINER)) / 255, rng.uniform(0.2, 0.7)).clip(0, 1)


def strokes_for(alpha):
    """A loop well inside the body, and another around all the hair."""
    inside, outside = (ndimage.distance_transform_edt(side) for side in (alpha > 0.998, alpha < 0.002))
    loops = [abs(depth - len(alpha) / 16) < len(alpha) / 160 for depth in (inside, outside)]
    return np.select(loops, [1, 2]).astype(np.uint8)
