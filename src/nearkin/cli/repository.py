"""Make a new project ready for git and DVC."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from nearkin.base.errors import InputError, tell

_STAND_IN = {"user.name": "nearkin", "user.email": "nearkin@localhost"}


def put_under_version_control(folder: Path, files: Sequence[Path], data: Path) -> None:
    """Hand `data` to DVC and commit `files`, which `dvc params diff` and `dvc exp run` need."""
    if not shutil.which("git"):
        raise InputError("DVC needs git, which is not installed. Install it, and run this again.")

    def git(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return _run(["git", *arguments], folder)

    # Exit code 1 means inside a repository, and not ignored by it.
    if git("check-ignore", "--quiet", "dvc.yaml").returncode != 1:
        _require(git("init", "--quiet"))
    if unset := [key for key in _STAND_IN if not git("config", key).stdout]:
        for key in unset:
            _require(git("config", key, _STAND_IN[key]))
        tell(
            "git has no identity, which experiments need, so this repository commits as nearkin. "
            "Change it with `git config user.name` and `git config user.email`."
        )
    _require(_run([sys.executable, "-m", "dvc", "add", data], folder))

    paths = [f":(literal){path}" for path in (*files, f"{data}.dvc")]
    _require(git("add", "--force", "--", *paths))
    if git("diff", "--cached", "--quiet", "--", *paths).returncode:
        # Naming the paths leaves whatever else the user has staged out of the commit.
        commit = git("commit", "--quiet", "--message", "Add a nearkin pipeline", "--", *paths)
        if commit.returncode:
            tell(f"git would not commit the new files ({_reason(commit)}). Commit them yourself.")


def _run(command: Sequence[str | Path], folder: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"DVC_NO_ANALYTICS": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        check=False,
    )


def _require(result: subprocess.CompletedProcess[str]) -> None:
    if result.returncode:
        raise InputError(
            f"Setting up git and DVC failed ({_reason(result)}). Mend that, and run this again."
        )


def _reason(result: subprocess.CompletedProcess[str]) -> str:
    return " ".join((result.stderr or result.stdout).split())[:300]
