import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.pipeline.project import ROOT, Project

# Log the code that each stage runs, the files that it opens and any use of the network.
TRACE = """
    stage = sys.orig_argv[-1].removeprefix("stages.")
    log = os.open({log!r}, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    def trace(event, arguments):
        if event == "exec":
            subject = getattr(arguments[0], "co_filename", "")
        elif event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            subject = arguments[0]
        elif event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
            subject = arguments
        else:
            return
        os.write(log, f"{{stage}}\\t{{event}}\\t{{subject}}\\n".encode())
    sys.addaudithook(trace)
"""


@pytest.fixture(scope="session")
def common(tmp_path_factory):
    """A folder that all of xdist's workers see."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "pipeline"
    folder.mkdir(exist_ok=True)
    return folder.resolve()


@pytest.fixture(scope="session")
def checkout(common):
    """A clone of the working tree after its first `dvc repro`. Tests change only copies of it."""
    unwanted = ("GIT_", "DVC_", "NEARKIN_", "NUMBA_", "PYTHONDONTWRITEBYTECODE")
    env = {key: text for key, text in os.environ.items() if not key.startswith(unwanted)}
    project = Project(common / "checkout", env).with_env(
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}",
        # The clone stands in for an editable install, so edits made meanwhile reach no test.
        PYTHONPATH=common / "checkout/src",
        NUMBA_NUM_THREADS=2,
        TMPDIR=common,
        DVC_SITE_CACHE_DIR=common / "dvc",
        GIT_CONFIG_GLOBAL=common / "gitconfig",
        GIT_CONFIG_NOSYSTEM=1,
    )
    with (common / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (common / "first_changes").exists():
            (common / "gitconfig").write_text("[user]\nname = test\nemail = test@localhost\n")
            _clone(project)
            project.hooked(TRACE.format(log=str(common / "trace"))).repro()
            changes = project.changes()
            project.commit()
            (common / "first_changes").write_text("\n".join(changes))
    return project


def _clone(project):
    shutil.rmtree(project.path, ignore_errors=True)
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    # numba trusts its cache while the sources keep their times, which saves compiling again.
    compiled = ROOT.glob("src/nearkin/neighbors/__pycache__/*.nb[ic]")
    for source in [*(ROOT / name for name in listed.stdout.split("\0")), *compiled]:
        if source.is_file():
            copy = project / source.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, copy)
    project.run("git", "init", "--quiet")
    project.commit()


@pytest.fixture(scope="session")
def first_trace(checkout, common):
    """What the first `dvc repro` did, as (stage, event, subject)."""
    return {tuple(line.split("\t")) for line in (common / "trace").read_text().splitlines()}


@pytest.fixture
def traced(tmp_path):
    """A function that returns a project which logs to the file `trace`."""
    return lambda project: project.hooked(TRACE.format(log=str(tmp_path / "trace")))


@pytest.fixture
def clone(checkout, tmp_path):
    """An up-to-date clone to change at will."""
    return checkout.copy(tmp_path / "clone")


@pytest.fixture
def shell(checkout, tmp_path):
    """An empty folder, outside any repository."""
    (tmp_path / "home").mkdir()
    return checkout.at(tmp_path / "home")
