"""Runs on a real Dask cluster, of worker processes on this machine."""

import os
import time
from contextlib import closing
from pathlib import Path
from threading import Timer
from types import SimpleNamespace

import numpy as np
import pytest
from scenes import load

from segprop.io.folders import Case
from segprop.workflows.runner.receipts import Outcome
from segprop.workflows.runner.run import Runner

distributed = pytest.importorskip("distributed")

BATCH = ("batch", "set/images", "--scribbles", "set/scribbles", "-o", "out")
LOCAL = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
CASES = [Case(name, {"photo": [Path(f"{name}.png")]}) for name in "abcd"]


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=2, scheduler_kwargs={"allowed_failures": 1}, **LOCAL) as cluster:
        yield cluster


@pytest.fixture
def empty():
    with distributed.LocalCluster(n_workers=0, processes=False, protocol="tcp", **LOCAL) as cluster:
        yield cluster


def outcomes(work, cluster, jobs=None, say=print):
    with closing(Runner(jobs, cluster.scheduler_address, say)) as runner:
        done = runner.run_cases(work, CASES, SimpleNamespace(keep=lambda _, outcome: outcome))
    return {outcome.id: outcome for outcome in done}


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_cluster_gives_the_same_results(run, dataset, cluster):
    before = cluster.scheduler.n_tasks
    assert run(*BATCH, "--scheduler", cluster.scheduler_address).status == 0
    assert run("evaluate", "set", "-o", "far", "--scheduler", cluster.scheduler_address).status == 0
    assert cluster.scheduler.n_tasks == before + 6
    run("evaluate", "set", "-o", "near", "--jobs", 1)
    assert Path("far/results.csv").read_text() == Path("near/results.csv").read_text()
    assert run(*BATCH[:-1], "here", "--jobs", 1).status == 0
    assert contents("out/masks") == contents("here/masks")
    assert contents("far/masks/eftp") == contents("near/masks/eftp")
    for name in contents("out/masks"):  # a batch's masks also carry their marks
        assert np.array_equal(load(Path("out/masks", name)), load(Path("near/masks/eftp", name)))


@pytest.mark.parametrize("jobs, at_once", [(1, 1), (None, 2)])
def test_jobs_caps_the_photos_under_way(cluster, tmp_path, jobs, at_once):
    def work(case):
        (tmp_path / case.id).touch()
        time.sleep(0.2)
        seen = len(list(tmp_path.iterdir()))
        (tmp_path / case.id).unlink()
        return Outcome(case.id, {"seen": seen})

    assert max(each.report["seen"] for each in outcomes(work, cluster, jobs).values()) == at_once


def test_a_death_is_survived_and_a_killer_fails_alone(cluster, tmp_path):
    def work(case):
        if case.id == "a" and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        if case.id == "c":
            os._exit(1)
        return Outcome(case.id)

    errors = {name: each.error for name, each in outcomes(work, cluster, jobs=1).items()}
    assert "c.png: every worker that took it died" in errors.pop("c")
    assert errors == dict.fromkeys("abd") and (tmp_path / "died").exists()


def test_one_late_worker_with_one_thread_does_all_the_work(empty):
    def work(case):
        return Outcome(case.id, {"worker": distributed.get_worker().address})

    said = []

    def say(text):
        said.append(text)
        empty.scale(1)

    done = outcomes(work, empty, say=say)
    assert [each.report["worker"] for each in done.values()] == list(empty.scheduler.workers) * 4
    assert len(said) == 1 and "no worker" in said[0]


def test_a_worker_that_never_comes(run, dataset, empty, monkeypatch):
    monkeypatch.setattr("segprop.workflows.runner.cluster.WORKER_PATIENCE", 0)
    ran = run(*BATCH, "--scheduler", empty.scheduler_address)
    assert ran.status == 1 and "start one" in ran.err.splitlines()[-1] and "Traceback" not in ran.err


def test_a_scheduler_that_goes_away(empty, monkeypatch):
    monkeypatch.setattr("segprop.workflows.runner.cluster.SCHEDULER_PATIENCE", 1)
    closer = Timer(0.1, empty.close)
    with pytest.raises(OSError, match="its scheduler was lost"):
        outcomes(print, empty, say=lambda _: closer.start())
    closer.join()
