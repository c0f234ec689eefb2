"""What an upgrade does to a project's files. tests/pipeline checks its results."""

import shutil

import pytest
import yaml

from nearkin.base.errors import InputError
from nearkin.cli import upgrade
from nearkin.cli.template import pipeline_files
from nearkin.cli.upgrade import run_upgrade
from nearkin.params.file import read_params
from tests.projects import ROOT


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(ROOT / "tests/pipeline/stored-0.1.0/project", tmp_path / "project")


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def kept(folder):
    return {path.name: path.read_text() for path in folder.rglob("*.old*")}


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_an_unedited_project_gets_the_new_files_and_keeps_every_line_of_params(project, newline):
    for path, content in snapshot(project).items():
        path.write_bytes(content.replace(b"\n", newline))
    before = (project / "params.yaml").read_bytes().splitlines(keepends=True)
    run_upgrade(project)
    after = (project / "params.yaml").read_bytes().splitlines(keepends=True)
    assert [line for line in after if line in before and line.strip()] == [
        line for line in before if line.strip()
    ]
    assert all(line.endswith(newline) for line in after)
    assert b"  p: 3                     # the exponent" in b"".join(after)
    assert kept(project) == {}
    assert all((project / path).read_bytes() == new for path, new in pipeline_files().items())

    once = snapshot(project)
    run_upgrade(project)
    assert snapshot(project) == once


def test_each_edit_is_kept_under_a_name_of_its_own(project):
    (project / "stages/mine.py").write_text("my own stage")
    for edit in ("first", "second", "third"):
        (project / "dvc.yaml").write_text(edit)
        run_upgrade(project)
    assert kept(project) == {
        "dvc.yaml.old": "first",
        "dvc.yaml.old.2": "second",
        "dvc.yaml.old.3": "third",
    }
    assert (project / "stages/mine.py").read_text() == "my own stage"


def test_a_stage_that_is_no_longer_shipped_goes_unless_it_was_edited(project, monkeypatch):
    gone = ("scale.py", "encode.py")
    files = {path: new for path, new in pipeline_files().items() if path.name not in gone}
    monkeypatch.setattr(upgrade, "pipeline_files", lambda: files)
    (project / "stages/scale.py").write_text("edited")
    run_upgrade(project)
    assert not any((project / "stages" / name).exists() for name in gone)
    assert kept(project) == {"scale.py.old": "edited"}


@pytest.mark.parametrize(
    "text",
    [
        "load:\n    path: 花.csv  # 🌳\n    target: y\n    keep:\n    - a\n\n# The end",
        "load: {path: 花.csv, target: y, keep: a}\nsweep: {}\n",
        '{"load": {"path": "花.csv", "target": "y", "keep": ["a"]}}',
    ],
    ids=["block", "flow", "json"],
)
def test_omitted_keys_are_written_with_what_they_meant(project, text):
    (project / "params.yaml").write_text(text, "utf-8")
    run_upgrade(project)
    written = yaml.safe_load((project / "params.yaml").read_bytes())
    shipped = yaml.safe_load((ROOT / "params.yaml").read_bytes())
    assert {name: set(keys) for name, keys in written.items()} == {
        name: set(keys) for name, keys in shipped.items()
    }
    load = read_params(project / "params.yaml").load
    assert (load.path, load.keep, load.drop) == ("花.csv", ("a",), ())


def test_the_old_behavior_fills_only_what_a_0_1_0_project_left_open(project, monkeypatch):
    old = {"sweep.p": 7, "split.group": "duplicates", "split.seed": 99}
    monkeypatch.setattr(upgrade, "_DEFAULTS_OF_0_1_0", old)
    run_upgrade(project)
    params = read_params(project / "params.yaml")
    assert (params.sweep.p, params.split.group, params.split.seed) == (7, "duplicates", 2)

    text = (project / "params.yaml").read_text().replace("group: duplicates", "group: null")
    (project / "params.yaml").write_text(text)
    run_upgrade(project)
    assert (project / "params.yaml").read_text() == text


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("", "params.yaml is empty"),
        ("load: {path: a, target: y}\nsweep:\n", "sweep is empty"),
        ("load: {path: a, target: y}\nscale: &both {}\nimpute: *both\n", "cannot edit"),
    ],
)
def test_params_that_cannot_be_upgraded_leave_the_project_as_it_was(project, text, sentence):
    (project / "params.yaml").write_text(text)
    before = snapshot(project)
    with pytest.raises(InputError, match=sentence):
        run_upgrade(project)
    assert snapshot(project) == before
