"""A folder in which tests run real commands, as a user at a shell would."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import textwrap
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import yaml

from tests.projects import without_progress

ROOT = Path(__file__).parents[2]
HANG = 600  # seconds
STAGES = {"load", "scale", "encode", "split", "sweep", "select_k", "impute", "evaluate", "report"}
FROM_SWEEP = {"sweep", "select_k", "evaluate", "report"}


@dataclass(frozen=True)
class Project:
    path: Path
    env: dict[str, str]

    def __truediv__(self, name):
        return self.path / name

    def at(self, path):
        return replace(self, path=path)

    def with_env(self, **variables):
        return replace(self, env=self.env | {key: str(text) for key, text in variables.items()})

    def copy(self, path):
        shutil.copytree(self.path, path, symlinks=True)
        return self.at(path)

    def hooked(self, code, stage=None):
        """Return the project with `code` run as each Python process starts, or one stage's."""
        folder = Path(tempfile.mkdtemp(dir=self.env["TMPDIR"]))
        condition = f"'stages.{stage}' in sys.orig_argv" if stage else "True"
        body = textwrap.indent(textwrap.dedent(code), "    ")
        (folder / "sitecustomize.py").write_text(f"import os, sys\nif {condition}:\n{body}\n")
        return self.with_env(PYTHONPATH=f"{folder}{os.pathsep}{self.env['PYTHONPATH']}")

    @contextmanager
    def start(self, *command, output=subprocess.PIPE):
        """Yield a running command. Neither it nor its children outlive the block."""
        with subprocess.Popen(
            list(map(str, command)),
            cwd=self.path,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            encoding="utf-8",
            start_new_session=True,
            # A test run in the background ignores Ctrl-C, and its children would inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def attempt(self, *command):
        with self.start(*command) as process:
            stdout, stderr = process.communicate(timeout=HANG)
        return subprocess.CompletedProcess(
            command, process.returncode, stdout, without_progress(stderr)
        )

    def run(self, *command):
        """Return the stdout of a command that has to succeed."""
        result = self.attempt(*command)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def refusal(self, *command):
        """Return the one line with which a command has to fail."""
        result = self.attempt(*command)
        assert result.returncode, result.stdout
        assert "Traceback" not in result.stderr, result.stderr
        errors = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
        assert len(errors) == 1, result.stderr
        return errors[0]

    def repro(self, *arguments):
        """Return the stages that `dvc repro` ran."""
        return stages_run(self.run("dvc", "repro", *arguments))

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--allow-empty", "--message", "Save")

    def changes(self):
        return self.run("git", "status", "--porcelain").splitlines()

    def edit(self, name, old, new):
        text = (self / name).read_text()
        assert old in text
        (self / name).write_text(text.replace(old, new))

    def set(self, settings):
        """Set params, given as {"sweep.k_max": 30}."""
        params = self.yaml("params.yaml")
        for name, value in settings.items():
            section, key = name.split(".")
            params[section][key] = value
        (self / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))

    def yaml(self, name):
        return yaml.safe_load((self / name).read_bytes())

    def json(self, name):
        return json.loads((self / name).read_bytes())

    def outputs(self):
        """Return the bytes of everything that the stages write."""
        paths = (
            path
            for folder in ("data/derived", "metrics", "models", "plots")
            for path in (self / folder).glob("[!.]*")
        )
        return {path.relative_to(self.path).as_posix(): path.read_bytes() for path in paths}


def stages_run(log):
    return set(re.findall(r"^> python -m stages\.(\w+)", log, re.MULTILINE))


def wait_until(condition):
    deadline = time.monotonic() + HANG / 5
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def write_table(path, n_rows, n_columns=4, missing=0.0):
    """Write measurements with three overlapping classes, in a column named kind."""
    rng = np.random.default_rng(0)
    labels = np.arange(n_rows) % 3
    rng.shuffle(labels)
    values = (rng.normal(size=(n_rows, n_columns)) + labels[:, None] / 2).round(2).astype(str)
    values[rng.random(values.shape) < missing] = ""
    header = [*(f"x{column}" for column in range(n_columns)), "kind"]
    rows = np.column_stack([values, np.array(["ash", "elm", "oak"])[labels]]).tolist()
    path.write_text("".join(",".join(row) + "\n" for row in [header, *rows]))
    return path
