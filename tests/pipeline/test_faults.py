import os
import signal

import psutil
import pytest

from tests.pipeline.project import HANG, wait_until, write_table

# Die when a file is all written but not yet in its place, where a kill leaves the most behind.
KILL = """
    def kill(event, arguments):
        if event == "os.rename" and str(arguments[1]).endswith({name!r}):
            os.kill(os.getpid(), 9)
    sys.addaudithook(kill)
"""
FULL_DISK = """
    import resource
    sys.dont_write_bytecode = True
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
"""


def running(session):
    """Return the live processes that descend from a command, orphans included."""
    found = []
    for process in psutil.process_iter(["status"]):
        try:
            if os.getsid(process.pid) == session and process.info["status"] != "zombie":
                found.append(process)
        except ProcessLookupError:
            continue
    return found


def test_a_killed_stage_and_a_full_disk_cost_nothing_but_a_rerun(clone, checkout):
    clone.set({"sweep.p": 4})  # This reruns the sweep, and changes nothing under euclidean.
    killed = clone.hooked(KILL.format(name="predictions.npz"), "sweep")
    assert killed.attempt("dvc", "repro").returncode
    assert (clone / "data/derived/tallies.npz").exists()
    assert not (clone / "data/derived/predictions.npz").exists()

    error = clone.hooked(FULL_DISK, "sweep").refusal("dvc", "repro")
    assert "data/derived/tallies.npz: File too large" in error
    assert not (clone / "data/derived/predictions.npz").exists()

    assert clone.repro("sweep") == {"sweep"}
    assert clone.outputs() == checkout.outputs()
    assert clone.changes() == [" M dvc.lock", " M params.yaml"]


@pytest.mark.parametrize("fault", [KILL.format(name="out.csv"), FULL_DISK], ids=["kill", "disk"])
@pytest.mark.parametrize("command", ["predict --file", "impute"])
def test_a_command_that_fails_midway_keeps_the_previous_file(checkout, tmp_path, command, fault):
    iris, out = checkout / "data/raw/Iris.csv", tmp_path / "out.csv"
    out.write_text("previous")
    result = checkout.hooked(fault).attempt("nearkin", *command.split(), iris, "--out", out)
    assert result.returncode == (1 if fault == FULL_DISK else -signal.SIGKILL), result.stderr
    assert "Traceback" not in result.stderr
    assert out.read_text() == "previous"
    assert checkout.changes() == []


def test_a_killed_init_can_be_repeated(shell):
    assert shell.hooked(KILL.format(name="dvc.yaml")).attempt("nearkin", "init", ".").returncode
    shell.run("nearkin", "init", ".")
    assert shell.changes() == []
    assert shell.repro("load") == {"load"}


@pytest.mark.parametrize("how", ["kill", "Ctrl-C"])
def test_a_stopped_report_leaves_no_process(clone, how):
    pause = """
        def pause(event, arguments):
            if event == "import" and arguments[0] == "nearkin.report.confusion_figure":
                open("paused", "w").close()
                __import__("time").sleep(3600)
        sys.addaudithook(pause)
    """
    with clone.hooked(pause).start("python", "-m", "stages.report") as process:
        wait_until((clone / "paused").exists)
        if how == "kill":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
        wait_until(lambda: not running(process.pid))
        assert process.communicate()[1] == ("" if how == "kill" else "Stopped.\n")


def test_the_report_is_drawn_where_processes_are_spawned_by_default(clone, checkout):
    # The default on macOS and Windows. A spawned child runs the parent's script again.
    spawning = "import multiprocessing; multiprocessing.set_start_method('spawn')"
    result = clone.hooked(spawning, "report").attempt("python", "-m", "stages.report")
    assert (result.returncode, result.stderr) == (0, "")
    assert clone.outputs() == checkout.outputs()


# At this k, ten splits share one search, and three are searched one by one.
@pytest.mark.parametrize(("n_splits", "title"), [("10", "Searching"), ("3", "Fitting each split")])
def test_a_long_sweep_shows_progress_and_stops_on_ctrl_c(shell, n_splits, title):
    write_table(shell / "wide.csv", 60_000, 24)
    slow = ("--distance", "minkowski", "--p", "2.5", "--distance", "manhattan", "--k-max", "99")
    slow += ("--splits", n_splits)
    with shell.start("nearkin", "sweep", "wide.csv", "--target", "kind", *slow) as process:
        assert any(line.startswith(f"{title}: ") for line in process.stderr)
        os.killpg(process.pid, signal.SIGINT)
        stdout, stderr = process.communicate(timeout=HANG / 10)
    assert (process.returncode, stdout) == (130, "")
    assert "Traceback" not in stderr
