"""All five methods on both graphs, on the stand-ins for the paper's four pictures at 320×320.

It only lays out what `segprop evaluate` finds, so that its figures are those a user gets.
"""

import csv
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

from common import markdown
from paper_images import STAND_INS, dataset_files

import segprop
from segprop.io.atomic import write_files
from segprop.propagation.methods import METHODS
from segprop.workflows.evaluation.datasets import find_dataset

SIZE = 320
GRAPHS = ("pixels", "regions")


def evaluate(bsds, runs):
    """The rows of results.csv, by picture and method."""
    choices = [f"--method={name}" for name in METHODS] + [f"--graph={name}" for name in GRAPHS]
    choices.append("--plain")  # which leaves out the row of the default
    with tempfile.TemporaryDirectory() as scratch:
        write_files(dataset_files(bsds, Path(scratch)))
        command = ["evaluate", scratch, "-o", f"{scratch}/out", f"--size={SIZE}", f"--repeats={runs}"]
        subprocess.run(
            [sys.executable, "-m", "segprop", *command, *choices], check=True, stdout=subprocess.DEVNULL
        )
        lines = Path(scratch, "out/results.csv").read_text().splitlines()
    return {(row["id"], row["method"]): row for row in csv.DictReader(lines)}


def table(results):
    rows = []
    for graph, name, score in product(GRAPHS, STAND_INS, ("nmi", "ri")):
        own = (results[name, f"{method}-{graph}"] for method in METHODS)
        cells = (f"{float(row[score]):.3f} ± {float(row[f'{score}_sd']):.3f}" for row in own)
        rows.append([graph, name.title(), score.upper(), *cells])
    return markdown(["Graph", "Picture", "Score", *METHODS], rows)


def run(options):
    try:
        bsds = find_dataset(options.bsds, "val")
    except segprop.InputError:
        print("pictures: skipped; run 'segprop fetch bsds500' or pass --bsds", file=sys.stderr)
        return {}
    return {"pictures.md": table(evaluate(bsds, options.runs)).encode()}
