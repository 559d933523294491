"""The page in a packaged Firefox, which Playwright cannot drive, so this speaks its own Marionette."""

import json
import os
import shutil
import socket
import subprocess
import time

import numpy as np
import pytest
from scenes import load, shapes

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True}
ENTER = "\ue007"


def until(happened, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := happened()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.send("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **arguments):
        message = json.dumps([0, 0, f"WebDriver:{command}", arguments]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        *_, error, result = self.receive()
        assert not error, error
        return result

    def read(self, element, member):
        script = f"return document.getElementById('{element}').{member}"
        return self.send("ExecuteScript", script=script, args=[])["value"]

    def wait_for(self, element, text):
        until(lambda: text in self.read(element, "textContent"))

    def press(self, key):
        steps = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": steps}])

    def drag(self, *points):
        box = self.read("photo", "getBoundingClientRect().toJSON()")
        places = [
            (round(box["x"] + x * box["width"]), round(box["y"] + y * box["height"])) for x, y in points
        ]
        first, *rest = ({"type": "pointerMove", "x": x, "y": y} for x, y in places)
        steps = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
        self.send("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])


@pytest.fixture
def firefox(tmp_path):
    if not FIREFOX:
        pytest.skip("no Firefox on the PATH")
    (profile := tmp_path / "profile").mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}) as process:
        try:
            port = profile / "MarionetteActivePort"
            address = "127.0.0.1", int(until(lambda: port.exists() and port.read_text()))
            with socket.create_connection(address, 90) as line, line.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.kill()


def test_paint_and_accept_in_firefox(firefox, serve, dataset, tmp_path):
    firefox.send("Navigate", url=serve("set/images", "--scribbles", "strokes")[1])
    firefox.wait_for("advice", "Draw a stroke")
    until(lambda: firefox.read("picture", "style.transform").count("scale(1)") == 0)
    until(
        lambda: 0 < firefox.read("photo", "getBoundingClientRect().bottom / innerHeight") <= 1
    )  # it is fitted
    firefox.drag((0.1, 0.92), (0.9, 0.92))
    firefox.press("2")
    firefox.drag((0.22, 0.4), (0.38, 0.4))
    firefox.wait_for("status", "Mask ready")
    assert load(tmp_path / "strokes/a.png")[[110, 48], [80, 48]].tolist() == [1, 2]
    until(lambda: firefox.read("mask", "getContext('2d').getImageData(0, 0, 999, 999).data.some(Boolean)"))
    firefox.press(ENTER)
    firefox.wait_for("suggestion", "Suggested")
    firefox.press(ENTER)
    until((tmp_path / "strokes/b.png").exists)
    mask = json.loads((tmp_path / "strokes/marks/b.json").read_text())["accepted"]
    assert np.mean(np.repeat(mask["ids"], mask["lengths"])[shapes()[2].ravel() == 2] == 2) > 0.9
