import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from segprop.commands import main

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def data():
    if "SEGPROP_DATA" not in os.environ:
        pytest.skip("set SEGPROP_DATA to the benchmark sets")
    return Path(os.environ["SEGPROP_DATA"]).resolve()


@pytest.fixture(scope="session")
def coffee():
    return tuple(
        np.asarray(Image.open(ROOT / name)) for name in ("images/coffee.jpg", "scribbles/coffee.png")
    )


@dataclass
class Ran:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """Exit status 2, and one line that holds every word."""
        assert (self.status, self.out, len(self.err.splitlines())) == (2, "", 1), self
        assert all(word in self.err for word in words), self.err
        return True


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command line in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Ran(stop.value.code, *capsys.readouterr())

    return run
