"""What a user's shell and caches hold must neither change a result nor crash a run."""

import os
import subprocess
import sys

import pytest

from tests.projects import ROOT, nearkin

KERNEL = """
from nearkin.neighbors.compiler import kernel

@kernel
def double(x):
    return 2 * x

print(double(21), len(double.stats.cache_hits))
"""
FIGURES = """
import hashlib, stages, nearkin
from nearkin.report.style import png

sweep = nearkin.sweep_k([[n] for n in range(40)], ["a", "b"] * 20)
for figure in sweep.plot_curve(), sweep.plot_heatmap(), sweep.plot_confusion():
    print(hashlib.sha256(png(figure)).hexdigest())
"""
MATPLOTLIBRC = """
figure.dpi: 50
font.family: serif
font.size: 20
text.usetex: True
text.hinting: none
xtick.direction: in
path.simplify_threshold: 1
axes.formatter.limits: 0, 0
"""


def python(*arguments, **variables):
    environment = os.environ | {key: str(value) for key, value in variables.items()}
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=ROOT, env=environment, text=True).split()


def test_a_damaged_kernel_cache_heals(tmp_path):
    (tmp_path / "script.py").write_text(KERNEL)

    def run():
        return python(tmp_path / "script.py", NUMBA_CACHE_DIR=tmp_path)

    run()
    for pattern, size in [("*.nbi", 0), ("*.nbc", 100)]:
        [path] = tmp_path.rglob(pattern)
        os.truncate(path, size)
        assert run() == ["42", "0"]
    assert run() == ["42", "1"]


@pytest.mark.parametrize("command", ["sweep", "impute"])
def test_with_the_compiler_switched_off_the_error_names_the_switch(tmp_path, command):
    rows = "".join(f"{n % 7 if n else ''},{n % 5},{'ab'[n % 2]}\n" for n in range(40))
    (tmp_path / "t.csv").write_text(f"x,z,y\n{rows}")
    result = nearkin(command, tmp_path / "t.csv", "--target", "y", NUMBA_DISABLE_JIT="1")
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("Error: NUMBA_DISABLE_JIT is set")


def test_a_notebooks_backend_and_a_matplotlibrc_change_no_figure(tmp_path):
    (tmp_path / "matplotlibrc").write_text(MATPLOTLIBRC)
    theirs = {"MPLBACKEND": "module://matplotlib_inline.backend_inline", "MATPLOTLIBRC": tmp_path}
    assert python("-c", FIGURES, **theirs) == python("-c", FIGURES)
