"""The manual's commands run, and print what it says they print."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M)


def comparable(text, without_digits):
    return " ".join((re.sub(r"\d[\d,.]*", "0", text) if without_digits else text).split())


@pytest.mark.parametrize(
    "page", ["README.md", "docs/tutorial.md", "docs/ranking.md", "docs/ranges.md", "docs/houses.md"]
)
def test_a_console_session_prints_what_the_page_shows(page, tmp_path):
    steps = re.findall(r"^\$ (.*)\n((?:[^$\n].*\n|\n)*)", "".join(blocks(page, "console")), re.M)
    assert len(steps) >= 2
    if any("$NEARKIN_DATA" in command for command, _ in steps) and "NEARKIN_DATA" not in os.environ:
        pytest.skip("NEARKIN_DATA names no folder of public tables")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "COLUMNS": "200",
    }
    # The README starts in a checkout, for which a new project stands in.
    start = "nearkin init . && make() { dvc repro; }" if page == "README.md" else "true"
    script = "\n".join([start, *(f"echo @@@\n{command}" for command, _ in steps)])
    result = subprocess.run(
        ["bash", "-ec", script.replace(".venv/bin/", "")],
        cwd=tmp_path,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert result.returncode == 0, result.stdout
    is_learning = False
    for (command, shown), printed in zip(steps, result.stdout.split("@@@\n")[1:], strict=True):
        # What is learned may differ in its last digits from one kind of processor to another.
        is_learning = is_learning or "--data" in command
        for line in set(shown.splitlines()) - {"..."}:
            assert comparable(line, is_learning) in comparable(printed, is_learning), command


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run(page):
    code = "".join(blocks(page, "python"))
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert re.search(r"0\.9\d", printed)


def test_the_tutorials_own_knn_gives_the_sweeps_scores(tmp_path, monkeypatch, capsys):
    for folder in ("stages", "data/raw"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "params.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
    for stage in ("load", "split", "scale", "encode", "sweep"):
        subprocess.run([sys.executable, "-m", f"stages.{stage}"], check=True)
    scores = pd.read_csv("metrics/sweep.csv").query("k == 7")

    [code] = blocks("docs/tutorial.md", "python")
    for split in scores.split:
        exec(code.replace("split, k = 0, 7", f"split, k = {split}, 7"), {})
    printed = list(map(float, capsys.readouterr().out.split()))
    assert len(printed) == 10
    assert printed == pytest.approx(scores.accuracy.tolist(), abs=1e-12)


def test_every_link_leads_somewhere():
    links = [(p, link) for p in PAGES for link in re.findall(r"\]\((.*?)\)", p.read_text("utf-8"))]
    assert links
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), (page, link)
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], link
