from segprop.apps.cli.usage import shared
from segprop.apps.cli.usage.command import Command, argument, option
from segprop.apps.cli.usage.shared import PATH

command = Command(
    "segment",
    "Turn a photo and its strokes into a mask and an overlay.",
    [argument("image", type=PATH)],
    {
        "Marks": [
            option(
                "--scribbles",
                "scribble_file",
                type=PATH,
                help="The strokes, at the photo's size, or a LabelMe, COCO, YOLO or VOC file.",
            ),
            *shared.shapes,
            option(
                "--mask",
                "earlier",
                type=PATH,
                help="The answer so far, from any tool. Other marks correct it.",
            ),
            shared.names,
        ],
        "What to find": shared.finding,
        "Outputs": [
            option(
                "-o",
                "--output",
                type=PATH,
                help="The mask: .png, .tif, .npy or .zarr.  [default: IMAGE_mask.png, or as a slide is]",
            ),
            option(
                "--overlay",
                type=PATH,
                help="The tinted photo.  [default: IMAGE_overlay.png, beside the mask]",
            ),
            option("--no-overlay", is_flag=True, help="Write no overlay."),
            option("--probabilities", type=PATH, help="Also save class probabilities: .npy or .tif."),
            option(
                "--uncertainty",
                type=PATH,
                help="Also save a picture that is bright where the label is in doubt.",
            ),
            option("--figure", type=PATH, help="Also save photo, strokes and result side by side."),
            option(
                "--per-class", type=PATH, metavar="DIR", help="Also save a black and white mask per class."
            ),
            shared.as_json,
        ],
        "Cutouts": [
            option("--cutout", type=PATH, help="Also save the object on transparency, hair and all: .png."),
            *shared.cutting,
        ],
        "Objects": [
            *shared.objects,
            option("--coco", type=PATH, help="Also save the objects, or else the mask, as COCO JSON."),
            option("--coco-polygons", type=PATH, help="Also save the objects as COCO JSON, with polygons."),
            option("--yolo", type=PATH, metavar="DIR", help="Also save the objects as a YOLO data set."),
            option("--labelme", type=PATH, help="Also save the objects as LabelMe JSON."),
            option("--geojson", type=PATH, help="Also save the objects as GeoJSON, for a map or for QuPath."),
            option("--rois", type=PATH, help="Also save the objects as a zip of ImageJ's ROIs."),
            option(
                "--mesh", type=PATH, help="Also save the surfaces of a stack's objects: .stl, .obj or .ply."
            ),
        ],
        "Scores": [
            option("--truth", "truth_file", type=PATH, help="Score against a label image or a BSDS .mat."),
            shared.ignore,
        ],
        "The solve": shared.solving,
        "Reading": shared.reading,
        "Slides": shared.workers,
    },
    [
        "segment photo.jpg --scribbles strokes.png",
        "segment photo.jpg --box 75,15,482,392 --cutout cup.png",
        "segment photo.jpg --mask photo_mask.png --click 290,150,2",
    ],
    pictures=["image", "scribble_file"],
)
