"""Copy the stand-ins for the EFTP paper's four pictures from your BSDS500 into images/.

usage: python scripts/paper_images.py [BSDS500_FOLDER]    (default: the copy from `segprop fetch bsds500`)
"""

import shutil
import sys
from pathlib import Path

from segprop.errors import InputError, one_line
from segprop.evaluation.datasets import find_dataset

# The paper gives no ids. These photos from the val split fit its names and its numbers of classes.
STAND_INS = {"horse": "291000", "elephant": "296059", "sky": "260058", "grassland": "296007"}

if __name__ == "__main__":
    try:
        photos = find_dataset(Path(sys.argv[1] if sys.argv[1:] else "bsds500"), "val").images
        for name, number in STAND_INS.items():
            print(
                shutil.copyfile(photos / f"{number}.jpg", Path(__file__).parent.parent / f"images/{name}.jpg")
            )
    except (InputError, OSError) as error:
        sys.exit(one_line(error))
