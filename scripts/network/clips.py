"""Clips with a truth to learn the step from: photos that are cut, warped and pasted, and the tuning clips."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from common import data_folder
from PIL import Image

from network.chance import any_of, box_of, log_uniform, rng
from network.pictures import figures_of, leafy, plain_case
from network.stacks import drawn_stack

PIXELS = 45_000  # about as many as the tracker's grid has
GROUND = 1  # the things are numbered from 2, and 0 is unknown
APPROACHES = 0.3  # how often a thing comes quickly nearer, or goes away


class Clip(NamedTuple):
    frames: list
    truths: list
    spacing: tuple | None = None


def smooth_field(shape, cells, channels=2):
    values = rng.standard_normal((cells + 1, cells + 1, channels), np.float32)
    return cv2.resize(values, shape[::-1], interpolation=cv2.INTER_CUBIC).reshape(*shape, channels)


def looking_away(count, chance=0.12):
    """Now and then, the camera pans off and comes back. In widths of the picture."""
    sweep = np.sin(np.linspace(0, np.pi * rng.uniform(0.7, 1), count)) ** 2
    return sweep * rng.uniform(0.6, 1.1) * rng.choice([0, 1, -1], p=[1 - chance, chance / 2, chance / 2])


def approach(count, fastest):
    """Zooms that rise to 1, or now and then fall from it."""
    return np.exp(rng.uniform(0.3, 1) * fastest * np.arange(1 - count, 1))[:: rng.choice([1, 1, 1, -1])]


def recolouring():
    """One change of colours, for all the frames of a clip."""
    tones = (255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.2))).astype(np.uint8)
    saturation = 0 if rng.random() < 0.07 else np.exp(rng.normal(-0.1, 0.3))
    order = rng.permutation(3) if rng.random() < 0.3 else np.arange(3)
    mixing = saturation * np.eye(3)[order] + (1 - saturation) / 3
    return lambda image: cv2.transform(cv2.LUT(image, tones), mixing)


def wander(count, speed, columns=1):
    """Paths from 0, whose speed changes slowly."""
    steps = rng.normal(size=columns) + np.cumsum(rng.normal(0, rng.uniform(0.05, 0.5), (count, columns)), 0)
    return speed * (np.cumsum(steps, axis=0) - steps[0]) / 1.3


class Layer:
    """A picture that moves, bends, turns a new side and changes its shade. A ground has no `alpha`."""

    def __init__(self, image, alpha, number, centre, path, zooms, liveliness):
        """The picture's `centre` follows `path` through the frames."""
        count, shape = len(path), image.shape[:2]
        self._image, self._alpha, self._number = image.astype(np.float32), alpha, number
        self._centre, self._path, self._side = (
            centre,
            path,
            np.sqrt(np.prod(shape) if alpha is None else alpha.sum()),
        )
        self._zooms = zooms[:, None] * np.exp(wander(count, 0.03 * liveliness, 2))
        self._turns = wander(count, 0.04 * liveliness * rng.random())[:, 0]
        sizes = np.array([0.05, 0.05, 0.03, 0.012]) * rng.uniform(0, 1.6, 4) * liveliness * self._side
        self._bends = [
            size * smooth_field(shape, cells) for size, cells in zip(sizes, (2, 4, 7, 14), strict=True)
        ]
        phases = rng.uniform(0, 7, 4) + np.arange(count)[:, None] * rng.uniform(0.15, 1.1, 4)
        self._swings = np.sin(phases) - np.sin(phases[0])
        self._slides = wander(count, 0.03 * liveliness * self._side * (rng.random() < 0.5), 2) * (1, 0.3)
        self._shade = smooth_field(shape, 3, 1) + 0.3 * smooth_field(shape, 2, image.shape[2])
        self._shades = wander(count, 0.03 * rng.random() * liveliness)[:, 0]
        is_pulsing = alpha is not None and rng.random() < (
            0.5 if np.ptp(image, axis=(0, 1)).max() < 3 else 0.08
        )
        beats = np.sin(rng.uniform(0, 7) + rng.uniform(0.2, 0.6) * np.arange(count))
        self._lights = np.float32(1 + is_pulsing * rng.uniform(0.2, 0.55) * beats)

    def draw(self, time, frame, truth, places, shutter):
        turn, zoom = self._turns[time], self._zooms[time]
        matrix = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) / zoom[:, None]
        sources = cv2.transform(places, np.c_[matrix, self._centre - matrix @ self._path[time]])
        bend = sum(
            np.float32(swing) * each for swing, each in zip(self._swings[time], self._bends, strict=True)
        )
        sources += _sample(bend, sources)
        lit = self._lights[time] * self._image * np.exp(np.float32(self._shades[time]) * self._shade)
        if zoom.max() < 0.6:  # from afar it shows less detail
            lit = cv2.GaussianBlur(lit, (0, 0), 0.35 / zoom.max())
        image = _sample(lit, sources + self._slides[time].astype(np.float32), cv2.INTER_CUBIC)
        smear = _smear(shutter * (self._path[time] - self._path[time - 1 if time else 1]))
        image = cv2.filter2D(image, -1, smear).reshape(frame.shape)
        if self._alpha is None:
            frame[:] = image
            return
        alpha = cv2.filter2D(cv2.remap(self._alpha, sources, None, cv2.INTER_LINEAR), -1, smear)
        frame += alpha[..., None] * (image - frame)
        truth[alpha > 0.5] = self._number


def _sample(values, places, way=cv2.INTER_LINEAR):
    return cv2.remap(values, places, None, way, borderMode=cv2.BORDER_REFLECT)


def _smear(step):
    reach = int(min(abs(step).max() / 2, 5))
    kernel, end = np.zeros((2 * reach + 1,) * 2, np.float32), np.rint(step / max(abs(step).max(), 1) * reach)
    cv2.line(kernel, *((reach + sign * end).astype(int).tolist() for sign in (-1, 1)), 1)
    return kernel / kernel.sum()


def _resized(image, zoom):
    size = np.maximum(np.rint(np.multiply(image.shape[1::-1], zoom)), 2).astype(int)
    way = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return cv2.resize(image, size, interpolation=way).reshape(*size[::-1], *image.shape[2:])


def _filled(image, known):
    """Beyond what is `known`, the picture is its mirror image in the nearest outline."""
    _, nearest = cv2.distanceTransformWithLabels((~known).view(np.uint8), cv2.DIST_L2, 3, labelType=1)
    edge = np.argwhere(known)[nearest - 1]
    mirrored = (2 * edge - np.dstack(np.indices(known.shape))).clip(0, np.subtract(known.shape, 1))
    y, x = np.where(known[mirrored[..., 0], mirrored[..., 1], None], mirrored, edge).transpose(2, 0, 1)
    return image[y, x]


def _cut_out(image, figure, zoom):
    """Its picture and alpha, and where its middle lies in them."""
    image, alpha = _resized(image, zoom), _resized(figure.astype(np.float32), zoom)
    core = cv2.erode((alpha > 0.9).view(np.uint8), np.ones((2, 2), np.uint8)) > 0
    image = np.where(
        alpha[..., None] > 0.5, image, _filled(image, core if core.any() else alpha == alpha.max())
    )
    return image, alpha, np.argwhere(alpha >= alpha.max() / 2).mean(axis=0)[::-1]


class Studio:
    """Makes clips of some photos."""

    def __init__(self, cases):
        self._cases = cases
        found = [(case, figure) for case in cases for figure in list(figures_of(case))[:2]]
        self._figures = found + 5 * [each for each in found if each[0].source == "objects"]

    def clip(self, count):
        kind = rng.choice(["own", "pasted", "plain", "flock", "stack"], p=[0.28, 0.38, 0.12, 0.19, 0.03])
        if kind == "stack":
            return _moving_stack(count // 2)
        aspect = rng.choice([16 / 9, 16 / 9, 4 / 3, 1, 0.6])
        size = np.sqrt(PIXELS * np.array([aspect, 1 / aspect]) * rng.choice([1, 1, 1, 0.4])).astype(int)
        is_still = rng.random() < 0.05
        pan = wander(count, size[0] * log_uniform(0.003, 0.05) * (rng.random() < 0.7), 2) * (1, 0.35)
        zooms = np.exp(wander(count, 0.012 * rng.random())[:, 0])
        layers = getattr(self, f"_{kind}")(size, pan * (not is_still), zooms, not is_still)
        places, shutter = np.dstack(np.indices(size[::-1], np.float32)[::-1]), rng.choice([0, 0.1, 0.3])
        grain = rng.choice([0, 1, 2, 4, 8]) * rng.standard_normal((size[1] + count, size[0], 3), np.float32)
        recolour, frames, truths, away = recolouring(), [], [], looking_away(count) * size[0]
        for time in range(count):
            frame, truth = np.zeros((*size[::-1], 3), np.float32), np.full(size[::-1], GROUND, np.uint8)
            for layer in layers:
                layer.draw(time, frame, truth, places + np.float32([away[time], 0]), shutter)
            frames.append(recolour((frame + rng.permutation(grain)[: size[1]]).clip(0, 255).astype(np.uint8)))
            truths.append(truth)
        return Clip(frames, truths)

    def _own(self, size, pan, zooms, lively):
        """A figure sets out from its own place in its photo."""
        case, figure = any_of(self._figures)
        zoom = max(size / figure.shape[::-1]) * rng.uniform(0.6, 1.2)
        image, alpha, centre = _cut_out(case.image, figure, zoom)
        behind = _resized(case.image, zoom)
        clear = cv2.dilate((alpha > 0.05).view(np.uint8), np.ones((3, 3), np.uint8)) == 0
        start = size / 2 + rng.uniform(-0.2, 0.2, 2) * size
        is_scenery = rng.random() < 0.2  # it moves with its ground
        path = start + (pan if is_scenery else self._path(size, pan, lively))
        growth = zooms if is_scenery else self._growth(zooms, lively)
        ground = Layer(
            _filled(behind, clear), None, GROUND, centre, start + pan, zooms, 0.1 * lively * rng.random()
        )
        thing = Layer(
            image, alpha, 2, centre, path, growth, lively * rng.uniform(0, 0.3 if is_scenery else 1.5)
        )
        return self._with_others([ground, thing], (case, figure), path, alpha.sum(), size, pan, zooms, lively)

    def _pasted(self, size, pan, zooms, lively, scene=None, chosen=None, least=0.006):
        scene, chosen = any_of(self._cases).image if scene is None else scene, chosen or any_of(self._figures)
        behind = _resized(scene, max(size / scene.shape[1::-1]) * rng.uniform(0.9, 1.5))
        middle, area = np.divide(behind.shape[1::-1], 2), size.prod() * log_uniform(least, 0.25)
        growth = self._growth(zooms, lively)
        if lively and least > 0.001 and rng.random() < APPROACHES:
            growth, area = approach(len(pan), 0.14), size.prod() * log_uniform(0.06, 0.3)
            pan = pan + wander(len(pan), size[0] * rng.uniform(0, 0.08), 2) * (1, 0.2)  # the camera follows
        ground = Layer(behind, None, GROUND, middle, size / 2 + pan, zooms, 0.2 * lively * rng.random())
        path = size * rng.uniform(0.25, 0.75, 2) + self._path(size, pan * (growth.min() > 0.6), lively)
        thing = self._thing(chosen, area, 2, path, growth, lively * rng.uniform(0, 1.5))
        if least < 0.001 and rng.random() < 0.6:
            return [ground, thing]
        area *= growth.min()  # so that the others do not hide it while it is small
        return self._with_others([ground, thing], chosen, path, area, size, pan, zooms, lively)

    def _plain(self, size, pan, zooms, lively):
        """A shape of one tone, which may be tiny, on a drawn ground or a photo."""
        scene = plain_case().image if rng.random() < 0.6 else any_of(self._cases).image
        scene = np.broadcast_to(scene, (*scene.shape[:2], 3))
        scene = cv2.GaussianBlur(scene, (0, 0), rng.choice([0.3, 3, 25]))
        return self._pasted(size, pan, zooms, lively, scene, self._blob(), rng.choice([0.0002, 0.01]))

    def _flock(self, size, pan, zooms, lively):
        """Like things, such as cells or balls, of which some are marked. Only their paths tell them apart."""
        scene = cv2.GaussianBlur(any_of(self._cases).image, (0, 0), rng.choice([0.3, 3, 25]))
        first, area = (
            rng.choice([self._blob()[0].image[0, 0], [160] * 3]),
            size.prod() * log_uniform(0.003, 0.04),
        )
        scene = _resized(scene, max(size / scene.shape[1::-1])) // rng.choice([1, 2, 8, 30])
        layers = [Layer(scene, None, GROUND, size / 2, size / 2 + 0.3 * pan, zooms, 0)]
        figure, pace = any_of(self._figures) if rng.random() < 0.25 else None, log_uniform(0.003, 0.05)
        for number in range(2, rng.integers(4, 8)):
            chosen = figure or self._blob(first * rng.choice([1, log_uniform(0.5, 1.5)]))
            path = size * rng.uniform(0.1, 0.9, 2) + 0.3 * pan + wander(len(pan), lively * pace * size[0], 2)
            label = number if number == 2 or rng.random() < 0.5 else GROUND
            layers.append(self._thing(chosen, area, label, path, zooms, lively * rng.uniform(0, 0.4)))
        return layers

    def _blob(self, tone=None):
        tone = rng.uniform(0, 255, rng.choice([1, 3, 3])) if tone is None else np.clip(tone, 0, 255)
        figure, axes = np.zeros((64, 64), np.uint8), (24, rng.choice([8, 16, 24, 24]).item())
        cv2.ellipse(figure, (32, 32), axes, rng.uniform(0, 180), 0, 360, 1, -1)
        return self._cases[0]._replace(image=np.full((64, 64, 3), tone, np.uint8)), figure > 0

    def _with_others(self, layers, chosen, path, area, size, pan, zooms, lively):
        """Riders, twins, bystanders, and what stands in front."""
        ground, *things = layers
        for number in range(3, 3 + rng.choice(5, p=[0.25, 0.3, 0.25, 0.1, 0.1])):
            kind = rng.choice(["rider", "twin", "passer", "bystander"], p=[0.3, 0.17, 0.23, 0.3])
            other = chosen if kind == "twin" else any_of(self._figures)
            if np.ptp(chosen[0].image, axis=(0, 1)).max() == 0 and rng.random() < 0.7:
                other = self._blob(
                    chosen[0].image[0, 0] * log_uniform(0.5, 2) if rng.random() < 0.5 else None
                )
            label, met = (number if rng.random() < 0.4 else GROUND), rng.integers(len(path))
            own = pan * rng.uniform(0.7, 1.5) if kind == "bystander" else self._path(size, pan, lively)
            own = own - own[met] + path[met] + rng.normal(0, 0.5 * area**0.5 + 0.1 * size.min(), 2)
            if kind == "rider":
                own, label = path + rng.normal(0, 0.4 * area**0.5, 2), rng.choice([2, label], p=[0.85, 0.15])
            extent = area * (rng.uniform(0.8, 1.2) if kind == "twin" else log_uniform(0.15, 1.2))
            layer = self._thing(other, extent, label, own, zooms, lively * rng.uniform(0, 1.2))
            things.insert(rng.integers(len(things) + 1), layer)
        if rng.random() < 0.22:
            own, met = pan * rng.uniform(1, 2) + wander(len(pan), 3 * lively, 2), rng.integers(2, len(path))
            screen = self._screen()
            extent = screen[1].mean() * size.prod() * rng.uniform(0.6, 2)
            things.append(self._thing(screen, extent, GROUND, own - own[met] + path[met], zooms, 0.2))
        return [ground, *things]

    def _screen(self):
        """A plant, a post or a fence."""
        if rng.random() < 0.4:
            case = leafy(any_of(self._cases), any_of(self._cases))
            return case, case.truth == 1
        case = any_of(self._cases)
        y, x = np.indices(case.truth.shape)
        along, gap = x + rng.normal(0, 0.15) * y, log_uniform(40, 500)
        return case, along % gap < gap * rng.uniform(0.05, 0.25)

    def _thing(self, chosen, area, number, path, zooms, liveliness):
        case, figure = chosen
        box = tuple(slice(max(span.start - 20, 0), span.stop + 20) for span in box_of(figure))
        cut = _cut_out(case.image[box], figure[box], min(np.sqrt(area / figure.sum()), 2))
        return Layer(*cut[:2], number, cut[2], path, zooms, liveliness)

    def _path(self, size, pan, lively):
        """The camera follows it, or it goes its own way."""
        own = wander(len(pan), lively * size[0] * log_uniform(0.004, 0.035), 2) * (1, 0.4)
        return own + pan * (rng.random() < 0.3)

    def _growth(self, zooms, lively):
        return zooms * np.exp(wander(len(zooms), lively * rng.choice([0.01, 0.03, 0.06]))[:, 0].clip(-1, 1))


def _moving_stack(count):
    stack = drawn_stack(side=rng.uniform(22, 36))
    shifts = np.rint(wander(count, rng.uniform(0.3, 3), 3) / stack.spacing).astype(int)
    images, truths = (
        [np.roll(each, shift, (0, 1, 2)) for shift in shifts]
        for each in (stack.image, (GROUND + (stack.objects == 1)).astype(np.uint8))
    )
    grain = rng.uniform(0, 0.3) * stack.image.std()
    return Clip(
        [(each + rng.normal(0, grain, each.shape))[..., None] for each in images], truths, stack.spacing
    )


@cache
def tuning_clips():
    """Every other one of the benchmark's clips."""

    def read(folder):
        return [np.asarray(Image.open(path)) for path in sorted(folder.iterdir())]

    folders = sorted((data_folder() / "series/clips").iterdir())[::2]
    numbers = np.array([0, 2, GROUND], np.uint8)
    return [Clip(read(each / "images"), [numbers[own] for own in read(each / "truth")]) for each in folders]


def varied_clip(clip, count):
    """From any frame, either way, at up to three times its speed, through a window that drifts or zooms."""
    stride, total = rng.choice([1, 2, 3], p=[0.45, 0.35, 0.2]), len(clip.frames)
    turns = (rng.integers(2 * total) + stride * np.arange(count)) % (2 * total - 2)
    times, shape = np.minimum(turns, 2 * total - 2 - turns), np.array(clip.truths[0].shape)
    sides = (shape * rng.uniform(0.6, 1) * rng.uniform(0.8, 1, 2)).astype(int)
    if (away := looking_away(count, 0.3)).any():
        sides[1] = shape[1] * rng.uniform(0.25, 0.4)
    room, middle = shape - sides, np.argwhere(clip.truths[times[0]] > GROUND).mean(axis=0)
    starts = middle - sides * rng.uniform(0.25, 0.75, 2) + wander(count, rng.choice([0, 4, 15]), 2)
    starts = (starts + np.outer(away, (0, shape[1] / 2))).clip(0, room).astype(int)
    size = (sides * np.sqrt(PIXELS / sides.prod())).astype(int)[::-1].tolist()
    recolour, step, frames, truths = recolouring(), rng.choice([1, -1]), [], []
    windows = [tuple(map(slice, start, start + sides)) for start in starts]
    if rng.random() < APPROACHES:
        zooms, widest, windows = approach(count, 0.07), sides * min(shape / sides), []
        for time, own in zip(times, (widest * zooms.min() / zooms[:, None]).astype(int), strict=True):
            middle = np.argwhere(clip.truths[time] > GROUND).mean(axis=0)
            start = (middle - own / 2).clip(0, shape - own).astype(int)
            windows.append(tuple(map(slice, start, start + own)))
    for time, window in zip(times, windows, strict=True):
        frames.append(
            recolour(cv2.resize(clip.frames[time][window], size, interpolation=cv2.INTER_AREA))[:, ::step]
        )
        truths.append(
            cv2.resize(clip.truths[time][window], size, interpolation=cv2.INTER_NEAREST_EXACT)[:, ::step]
        )
    return Clip(frames, truths)


def interrupted(clip, other):
    """By a cut to a few frames of the `other`, during which the clip goes on."""
    frames, truths, (height, width) = list(clip.frames), list(clip.truths), clip.truths[0].shape
    start, shown = rng.integers(1, len(frames) - 4), other[: rng.integers(0, 3)]
    gap = np.s_[start : start + rng.integers(1, 6)]
    frames[gap] = [cv2.resize(each, (width, height), interpolation=cv2.INTER_AREA) for each in shown]
    truths[gap] = [np.full_like(truths[0], GROUND)] * len(shown)
    return Clip(frames, truths)
