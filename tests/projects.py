"""Run the stages and the command without DVC, for tests that need only their outputs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMMAND = Path(sys.executable).with_name("nearkin")
STAGES = ["load", "split", "scale", "encode", "sweep", "select_k", "impute", "evaluate"]


def run_stages(folder, params, last="evaluate"):
    """Run the stages up to `last` in one process, and return the folder."""
    (folder / "params.yaml").write_text(json.dumps(params))
    names = STAGES[: STAGES.index(last) + 1] if last in STAGES else [*STAGES, last]
    imports = "; ".join(f"import stages.{name}" for name in names)
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    result = subprocess.run(
        [sys.executable, "-c", imports], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "Warning" not in result.stderr, result.stderr
    return folder


def nearkin(*arguments, cwd=None, input="", **variables):
    result = subprocess.run(
        [COMMAND, *map(str, arguments)],
        cwd=cwd,
        input=input,
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=200,
    )
    assert "Traceback" not in result.stderr, result.stderr
    result.stderr = without_progress(result.stderr)
    return result


def without_progress(stderr):
    """Whether a step lasts long enough to show progress depends on the machine."""
    return re.sub(r"(?m)^[A-Z][a-z ]+(: \d+%|\.\.\.)\n", "", stderr)
