"""What the reader decides reaches the saved model, and the command speaks of its own options."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from nearkin import load_model, read_table
from tests.projects import COMMAND, nearkin, run_stages

TRAINING = "income\trooms\trate\ty\n" + "".join(
    f"{n}.500\t2,5\t{n % 7 + 1}%\t{'Yes' if n > 50 else 'No'}\n" for n in range(20, 81, 2)
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "train.tsv").write_text(TRAINING)
    (folder / "test.tsv").write_text(TRAINING)
    (folder / "new.tsv").write_text("income\trate\n85.500\t3%\n21.500\t3%\n")
    load, sweep = {"path": "train.tsv", "target": "y"}, {"k_max": 1}
    return run_stages(folder, {"load": load, "sweep": sweep, "test": {"files": ["test.tsv"]}})


def test_a_saved_model_reads_new_rows_as_it_read_its_own(project):
    lines = nearkin("predict", "--file", "new.tsv", "--json", "--explain", cwd=project).stdout
    answers = [json.loads(line) for line in lines.splitlines()]
    assert [(each["prediction"], each["outside"]) for each in answers] == [("Yes", []), ("No", [])]
    model = load_model(project / "models/model.nearkin")
    as_text = pd.read_csv(project / "new.tsv", sep="\t", dtype=str)
    assert model.predict(as_text).tolist() == ["Yes", "No"]
    frame = read_table(project / "train.tsv")
    assert model.score(frame, frame.y) == 1


@pytest.mark.parametrize(("name", "role"), [("train.tsv", "training"), ("test.tsv", "test")])
def test_a_projects_tables_are_never_overwritten(project, tmp_path, name, role):
    model, new = project / "models/model.nearkin", project / "new.tsv"
    for command in (["predict", "--model", model, "--file", new], ["impute", new]):
        result = nearkin(*command, "--out", project / name, cwd=tmp_path)
        assert (result.returncode, f"is the {role} table" in result.stderr) == (2, True)
    assert (project / name).read_text() == TRAINING


@pytest.mark.parametrize("command", ["predict --file", "impute"])
def test_out_replaces_only_a_table(project, tmp_path, command):
    params, old = project / "params.yaml", tmp_path / "old.CSV.gz"
    before = params.read_bytes()
    old.write_text("old")
    (tmp_path / "link.csv").symlink_to(params)
    for out, code in [(params, 2), (tmp_path / "link.csv", 2), (old, 0)]:
        assert nearkin(*command.split(), "new.tsv", "--out", out, cwd=project).returncode == code
    assert params.read_bytes() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_cell_cannot_steer_the_terminal_but_passes_through_a_pipe(project):
    (project / "odd.csv").write_text(
        "income,rate,note\n" + "30000,3%,plain\n" * 9 + "1,3%,\x1b[2J\n"
    )
    assert "\x1b[2J" in nearkin("predict", "--file", "odd.csv", cwd=project).stdout
    ours, theirs = os.openpty()
    subprocess.run(
        [COMMAND, "predict", "--file", "odd.csv"], cwd=project, stdout=theirs, check=True
    )
    os.close(theirs)
    with os.fdopen(ours, "rb") as screen:
        assert b"\\x1b[2J" in b"".join(screen.readline() for _ in range(11))


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ("", "set --decimal to point or comma"),
        ("--decimal comma", "list it in --missing"),
        ("--decimal dot", "--decimal is 'dot', but it should be 'point' or 'comma'"),
        ("--target z", "--target names z"),
        ("--encoding klingon", "--encoding is 'klingon'"),
    ],
)
def test_messages_name_options_and_not_params(tmp_path, options, sentence):
    (tmp_path / "t.csv").write_text("x;y\n1.234;NA\n5;b\n")
    told = nearkin("impute", "t.csv", *options.split(), cwd=tmp_path).stderr
    assert sentence in told
    assert "load." not in told
