import json
import re
import signal
import socket
from contextlib import ExitStack, contextmanager

import pytest

from tests.pipeline.project import HANG, wait_until, write_table

pytest.importorskip("distributed")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
SWEEP = ("nearkin", "sweep", "table.csv", "--target", "kind", "--json")
SWEEP_K = """
import sys, nearkin
table = nearkin.read_table("table.csv")
sweep = nearkin.sweep_k(table.drop(columns="kind"), table["kind"], scheduler=sys.argv[1] or None)
print(sweep.scores.to_csv(), sweep.estimate)
"""
# Log each task of a sweep that a worker starts, and kill a process at the second.
WATCH = """
import os
from distributed import WorkerPlugin

class Watch(WorkerPlugin):
    started = 0

    def transition(self, key, start, finish, **details):
        if finish == "executing":
            print("Started a task", flush=True)
            self.started += 1
            if self.started == 2 and "VICTIM" in os.environ:
                os.kill(int(os.environ["VICTIM"]) or os.getpid(), 9)

async def dask_setup(worker):
    await worker.plugin_add(Watch())
"""


class Cluster:
    """A scheduler and its workers, each a process that listens on loopback alone."""

    def __init__(self, project, stack):
        self._project, self._stack, self._logs = project, stack, []
        (project / "watch.py").write_text(WATCH)
        command = ("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        self.scheduler = self._start(project, command, "Scheduler at")
        record = project / "scheduler.json"
        wait_until(lambda: record.exists() and record.read_text().endswith("}"))
        self.address = json.loads(record.read_text())["address"]

    def add_worker(self, **variables):
        command = ("worker", self.address, "--nthreads", "1", "--no-nanny", "--preload", "watch.py")
        return self._start(self._project.with_env(**variables), command, "Registered to")

    def tasks_started(self):
        return [log.read_text().count("Started a task") for log in self._logs[1:]]

    def _start(self, project, command, ready):
        log = project / f"{len(self._logs)}.log"
        self._logs.append(log)
        with log.open("w") as file:
            starting = project.start("dask", *command, *LOOPBACK, output=file)
            process = self._stack.enter_context(starting)
        wait_until(lambda: ready in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        return process


@pytest.fixture
def cluster(checkout, tmp_path):
    (tmp_path / "cluster").mkdir()
    with ExitStack() as stack:
        yield Cluster(checkout.at(tmp_path / "cluster"), stack)


def only_error(shell, address):
    """Return the error of a sweep, which must be all that follows the note on the table."""
    write_table(shell / "table.csv", 3000)
    result = shell.attempt(*SWEEP, "--scheduler", address)
    lines = [line for line in result.stderr.splitlines() if not line.startswith("Compil")]
    assert (result.returncode, result.stdout, len(lines)) == (2, "", 2), result.stderr
    return lines[1]


@contextmanager
def used(cluster):
    before = sum(cluster.tasks_started())
    yield cluster.address
    assert sum(cluster.tasks_started()) > before


def test_a_large_tables_default_sweep_gives_the_local_bytes(cluster, shell):
    cluster.add_worker()
    cluster.add_worker()
    write_table(shell / "table.csv", 6000)
    everything = SWEEP_K.replace("scheduler=", "variant=None, score='brier', scheduler=")
    with used(cluster) as address:
        remote = shell.run("python", "-c", everything, address)
    assert ",boost," in remote
    assert remote == shell.run("python", "-c", everything, "")


def test_a_cluster_gives_the_local_bytes(cluster, shell, clone):
    cluster.add_worker()
    cluster.add_worker()
    write_table(shell / "table.csv", 3000)
    with used(cluster) as address:
        several = (*SWEEP, "--distance", "euclidean,manhattan", "--weights", "uniform,distance")
        for command in (several, (*SWEEP, "--target", "x0")):
            remote, local = shell.attempt(*command, "--scheduler", address), shell.attempt(*command)
            assert (remote.returncode, remote.stdout) == (0, local.stdout), remote.stderr
            assert "distributed" not in remote.stderr
    with used(cluster) as address:
        assert shell.run("python", "-c", SWEEP_K, address) == shell.run("python", "-c", SWEEP_K, "")

    write_table(clone / "table.csv", 1000, missing=0.05)
    clone.set({"load.path": "table.csv", "load.target": "kind", "load.drop": []})
    clone.repro("sweep")
    expected = clone.outputs()
    with used(cluster) as address:
        remote = clone.with_env(NEARKIN_SCHEDULER=address)
        assert remote.repro("sweep") == set()
        assert remote.repro("--force", "--single-item", "sweep") == {"sweep"}
    assert clone.outputs() == expected
    assert all(cluster.tasks_started())


def test_a_worker_killed_midway_changes_nothing(cluster, shell):
    cluster.add_worker()
    victim = cluster.add_worker(VICTIM=0)
    write_table(shell / "table.csv", 6000)
    remote = shell.attempt("python", "-c", SWEEP_K, cluster.address)
    assert victim.poll() == -signal.SIGKILL
    assert remote.stdout == shell.run("python", "-c", SWEEP_K, ""), remote.stderr
    assert "distributed" not in remote.stderr


def test_losing_the_only_worker_is_an_error(cluster, shell):
    cluster.add_worker(VICTIM=0)
    assert "every worker" in only_error(shell, cluster.address)


def test_losing_the_scheduler_is_an_error(cluster, shell):
    cluster.add_worker(VICTIM=cluster.scheduler.pid)
    assert "lost its scheduler" in only_error(shell, cluster.address)


def test_ctrl_c_leaves_the_cluster_quietly(cluster, shell):
    worker = cluster.add_worker()
    write_table(shell / "table.csv", 30_000, 24)
    slow = ("--distance", "minkowski", "--p", "2.5")
    with shell.start(*SWEEP, *slow, "--scheduler", cluster.address) as process:
        wait_until(lambda: any(cluster.tasks_started()))
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=HANG / 10)
    assert (process.returncode, stdout, worker.poll()) == (130, "", None)
    assert "Traceback" not in stderr


def test_an_unreachable_scheduler_is_an_error(shell):
    with socket.socket() as closed:  # Bound, so that nothing else takes the port, but deaf.
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in only_error(shell, address)


@pytest.mark.parametrize(
    ("address", "advice"),
    [
        ("127.0.0.1", "tcp://HOST:PORT"),
        ("http://127.0.0.1:0", "tcp://HOST:PORT"),
        ("tls://127.0.0.1:0", "certificates"),
    ],
)
def test_an_unusable_address_is_an_error(shell, address, advice):
    assert advice in only_error(shell, address)


def test_no_workers_or_workers_of_another_build_are_errors(cluster, shell, clone):
    assert "has no workers" in only_error(shell, cluster.address)
    with (clone / "src/nearkin/base/errors.py").open("a") as file:
        file.write("# Another build, with the same version number.\n")
    cluster.add_worker(PYTHONPATH=clone / "src")
    assert "another version of nearkin" in only_error(shell, cluster.address)
    assert cluster.tasks_started() == [0]


@pytest.mark.parametrize("role", ["scheduler", "worker"])
def test_another_python_is_an_error_before_any_function_is_sent(shell, role):
    # A real one would crash on the first function, and so does this stand-in.
    other_python = f"""
        if {role!r} in sys.orig_argv:
            import distributed.versions as versions
            info = versions.get_system_info() | {{"python": "3.99.0.final.0"}}
            versions.get_system_info = lambda: info
            import cloudpickle.cloudpickle as pickler
            pickler._make_function = lambda *_: os._exit(139)
    """
    with ExitStack() as stack:
        cluster = Cluster(shell.hooked(other_python), stack)
        worker = cluster.add_worker()
        assert re.search(rf"{role}s? on Python 3\.99", only_error(shell, cluster.address))
        assert (cluster.scheduler.poll(), worker.poll()) == (None, None)


def test_a_scheduler_without_nearkin_is_an_error(shell):
    lacking = "if 'scheduler' in sys.orig_argv: sys.modules['nearkin'] = None"
    with ExitStack() as stack:
        cluster = Cluster(shell.hooked(lacking), stack)
        cluster.add_worker()
        assert "lacks nearkin" in only_error(shell, cluster.address)


def test_with_no_cluster_named_the_command_leaves_dask_and_the_network(shell, traced, tmp_path):
    write_table(shell / "table.csv", 60)
    traced(shell).run(*SWEEP)
    trace = (tmp_path / "trace").read_text()
    assert "/nearkin/selection/sweep.py" in trace
    assert [word for word in ("/dask/", "/distributed/", "\tsocket.") if word in trace] == []
