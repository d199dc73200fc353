"""Real worker processes, signals and a Dask cluster on loopback."""

import importlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import psutil
import pytest
import toy_models
from pandas.testing import assert_frame_equal
from toy_models import Walk, steppers, wait_until

from operantlab.batch import load, sweep, workers
from operantlab.batch.snapshot import Snapshot
from operantlab.models import Chamber


def alone(parameters, repetitions):
    return sweep(Walk, parameters, repetitions, 1, workers=1, progress=False)


def sweep_with_a_worker(log, repetitions, progress=False):
    """A sweep whose first run holds this process up until another has joined in."""
    parent = os.getpid()

    class Patient(Walk):
        def step(self):
            if os.getpid() == parent:
                wait_until(lambda: set(steppers(log)) - {parent})
            super().step()

    parameters = {"drift": [0, 1], "pause": 0.002, "log": str(log)}
    table = sweep(Patient, parameters, repetitions, 1, workers=2, progress=progress)
    return table.drop(columns=["pause", "log"]), set(steppers(log)) - {parent}


def test_a_small_job_starts_no_process(monkeypatch):
    monkeypatch.setattr(workers.Processes, "_pools", {})
    monkeypatch.setattr(workers, "START_SECONDS", 60)
    assert_frame_equal(sweep(Walk, {}, 5, 1, workers=4, progress=False), alone({}, 5))
    assert not workers.Processes._pools


def test_built_in_models_share_threads_and_get_the_same_rows(monkeypatch):
    monkeypatch.setattr(workers.Processes, "_pools", {})
    monkeypatch.setattr(workers, "START_SECONDS", 1e9)
    parameters = {"schedule": ["conc VI 20 VI 60", "RI 30"], "agent": "etbd+q", "ticks": 3000}
    one, four = (sweep(Chamber, parameters, 50, 1, workers=count, progress=False) for count in (1, 4))
    assert_frame_equal(one, four)


def test_threads_that_leave_cores_idle_give_way(monkeypatch):
    monkeypatch.setattr(workers, "TRIAL_SECONDS", -1)
    monkeypatch.setattr(workers.time, "process_time", lambda: 0)
    threads = workers.Threads(4)
    assert [threads.capacity(None, 0, True) for _ in range(3)] == [4, 1, 1]


def test_workers_change_no_result_are_reused_and_are_replaced_when_killed(tmp_path):
    expected = alone({"drift": [0, 1]}, 100)
    table, first = sweep_with_a_worker(tmp_path / "first", 100)
    assert_frame_equal(table, expected)
    victims = set(first)

    def kill(done, _):
        if victims & set(steppers(tmp_path / "second")):
            psutil.Process(victims.pop()).kill()

    table, second = sweep_with_a_worker(tmp_path / "second", 100, kill)
    assert_frame_equal(table, expected)
    assert first <= second
    assert not victims


def test_workers_are_outdated_by_an_edit_to_the_models_file():
    edited = Path(toy_models.__file__).stat().st_mtime
    assert workers.Pool(None, edited - 1, workers._paths()).outdated()
    assert not workers.Pool(None, 2 * edited, workers._paths()).outdated()


def test_a_worker_runs_imported_code_as_this_process_has_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "lab_settings.py").write_text("BONUS = 1")
    (tmp_path / "lab_measure.py").write_text(
        "import lab_settings\nGAIN = 2\ndef pay(): return GAIN, lab_settings.BONUS, 3"
    )
    module = importlib.import_module("lab_measure")
    module.GAIN, module.lab_settings.BONUS = 20, 10
    snapshot = Snapshot([module.pay])
    module.GAIN = "changed by a run"
    task = pickle.dumps(snapshot.wrap(module.pay))
    del sys.modules["lab_measure"], sys.modules["lab_settings"]  # as in a worker, which has only the files
    assert pickle.loads(task)() == (20, 10, 3)


def test_a_model_that_cannot_be_pickled_runs_here_with_a_warning(monkeypatch):
    monkeypatch.setattr(workers, "START_SECONDS", 0)
    lock = threading.Lock()
    with pytest.warns(UserWarning, match="one core"):
        table = sweep(
            Walk, {"pause": 0.01}, 50, workers=2, progress=False, measure=lambda _: {"held": lock.locked()}
        )
    assert len(table) == 50


SCRIPT = """
import sys
from pathlib import Path
from time import sleep
from toy_models import Walk
from operantlab.batch import sweep

class Slow(Walk):
    def step(self):
        sleep(0.02)
        super().step()

sweep(Slow, {"drift": [0, 1], "log": "log"}, 100_000, seed=1, workers=2, out="out")
"""


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_script_without_a_main_guard_survives_a_signal_and_leaves_no_worker(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(toy_models.__file__).parent))
    Path("study.py").write_text(SCRIPT)
    script = subprocess.Popen([sys.executable, "study.py"], stderr=subprocess.DEVNULL)
    try:
        wait_until(lambda: len(set(steppers("log"))) == 2 and list(Path("out").glob("part-*")))
        (worker,) = map(psutil.Process, set(steppers("log")) - {script.pid})
        script.send_signal(getattr(signal, name))
        assert script.wait(60) != 0
    finally:
        script.kill()
    wait_until(lambda: ended(worker))

    repetitions, stored = len(steppers("log")) + 50, len(load("out")) // 2
    Path("log").unlink()
    parameters, quick = {"drift": [0, 1], "log": "log"}, type("Slow", (Walk,), {})
    table = sweep(quick, parameters, repetitions, workers=1, out="out", trust_edits=True, progress=False)
    assert len(steppers("log")) == 2 * repetitions - stored
    assert_frame_equal(table, alone(parameters, repetitions))
    assert len(pd.read_parquet("out")) == len(table)


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_rows(tmp_path):
    distributed = pytest.importorskip("distributed")
    log, killed = tmp_path / "log", []
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with distributed.LocalCluster(n_workers=0, **options) as cluster, distributed.Client(cluster) as client:
        # Started elsewhere and without our path, they cannot import the model.
        command = [sys.executable, "-I", "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        command += ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address=127.0.0.1:0"]
        processes = [subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) for _ in range(2)]

        def kill(done, total):
            if not killed and total / 4 < done < total:
                killed.append(psutil.Process(steppers(log)[-1]).kill())

        try:
            client.wait_for_workers(2, timeout=120)
            parameters = {"drift": [0, 1], "pause": 0.005, "log": str(log)}
            address = cluster.scheduler_address
            table = sweep(Walk, parameters, 100, 1, scheduler=address, out=tmp_path / "out", progress=kill)
            by_client = sweep(Walk, {}, 3, 1, scheduler=client, progress=False)
            assert len(client.nthreads()) == 1
        finally:
            for process in processes:
                process.kill()
                process.wait()
    assert os.getpid() not in steppers(log)
    assert_frame_equal(table.drop(columns=["pause", "log"]), alone({"drift": [0, 1]}, 100))
    assert_frame_equal(by_client, alone({}, 3))


@pytest.mark.skipif(os.name != "posix", reason="Windows processes do not inherit it")
def test_a_worker_ignores_ctrl_c_from_its_first_moment(monkeypatch):
    monkeypatch.setattr(workers.Processes, "_pools", {})
    processes, handler = workers.Processes(1, [], workers.Threads(1)), signal.getsignal(signal.SIGINT)
    answer = processes.submit(os.getpid)
    (pid,) = processes._pool._processes
    os.kill(pid, signal.SIGINT)
    try:
        assert answer.result(60) == pid
        assert signal.getsignal(signal.SIGINT) is handler
    finally:
        processes.close([answer])
