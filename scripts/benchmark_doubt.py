"""Whether a batch's doubt follows its real errors, and whether its check page flags a blurred picture."""

import numpy as np
from benchmark_series import Series, series_of
from common import data_folder, markdown
from PIL import Image
from scipy import ndimage, stats

import segprop
from segprop.io.images.read import read_image
from segprop.segmentation.objects import objects_of
from segprop.workflows.check.measures import doubt_of_count, sharpness
from segprop.workflows.check.pictures import PictureCounts, blurred

BLURS, NOISE = (0, 1, 2, 3), 2  # in pixels, and in levels


def lapse():
    """Every fourth frame of nuclei that no constant was chosen on."""
    series = Series(folder := data_folder() / "lapses/dividing")
    series.unstroked = series.unstroked[::4]
    series.objects = {name: np.array(Image.open(folder / f"tracks/{name}.png")) for name in series.unstroked}
    series.truth = {name: 2 - (each > 0) for name, each in series.objects.items()}
    return series


def ranking(series):
    """Spearman's correlation of the error with doubt, and with the summed uncertainty as a baseline."""
    model, rows = segprop.learn(*series.examples), []
    for name in series.unstroked:
        result = model.segment(series.images[name])
        if series.objects:
            score = series.object_f1({name: result.objects(1)}, [name])
            doubt = doubt_of_count(result.doubt, objects_of(result, [1], None))
        else:
            score, doubt = series.iou({name: result.labels}, [name]), result.doubt
        areas = np.bincount(result.numbers.ravel())
        rows.append([1 - score, doubt, result.uncertainty.sum() / (areas.sum() - areas.max() + 1)])
    return [series.folder.name, len(rows), *stats.spearmanr(rows).statistic[0, 1:]]


def flags(series):
    """Each picture in turn is blurred among its sharp fellows. The camera's noise comes after the blur."""
    images, rng = list(series.images.values())[:12], np.random.default_rng(0)
    sharp, cells = [sharpness(read_image(each)) for each in images], []
    for blur in BLURS:
        found = 0
        for index, image in enumerate(images):
            soft = ndimage.gaussian_filter(image.astype(float), blur, axes=(0, 1))
            own = sharpness(read_image(soft + rng.normal(0, NOISE * (blur > 0), soft.shape)))
            values = [*sharp[:index], own, *sharp[index + 1 :]]
            pictures = [PictureCounts(str(at), 0, {}, {}, {}, None, each) for at, each in enumerate(values)]
            found += any(each.id == str(index) for each, _ in blurred(pictures))
        cells.append(f"{found} of {len(images)}")
    return [series.folder.name, *cells]


if __name__ == "__main__":
    counted = [*series_of("nuclei"), lapse()]
    others = [series for name in ("fields", "membranes", "streets") for series in series_of(name)]
    for title, every in (("Against object F1", counted), ("Against IoU", others)):
        rows = list(map(ranking, every))
        rows.append(["Mean", "", *np.mean([row[2:] for row in rows], axis=0)])
        print(markdown([title, "Pictures", "Doubt", "Summed uncertainty"], rows), flush=True)
    print(markdown(["Flagged, at a blur of", *BLURS], map(flags, counted)))
