import re

import pytest

from tests.pipeline.project import STAGES, stages_run, write_table


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_with_no_data_it_gives_the_results_of_this_repository(shell, checkout, traced, tmp_path):
    assert "cd demo && dvc repro" in traced(shell).run("nearkin", "init", "demo")
    assert "\tsocket." not in (tmp_path / "trace").read_text()
    demo = shell.at(shell / "demo")
    assert demo.changes() == []
    assert (demo / "params.yaml").read_text() == (checkout / "params.yaml").read_text()
    assert demo.repro() == STAGES
    assert demo.outputs() == checkout.outputs()
    assert "Iris-setosa" in demo.run("nearkin", "predict", "5.1", "3.5", "1.4", "0.2")


def test_a_small_table_at_an_odd_path_works_at_once_where_git_has_no_identity(shell):
    name, folder = """it's "my" $HOME `id` данные #1 [a].csv""", """my "study" of $USER's 花"""
    write_table(shell / name, 12)
    (shell / "gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    shell = shell.with_env(GIT_CONFIG_GLOBAL=shell / "gitconfig")
    printed = shell.run("nearkin", "init", folder, "--data", name, "--target", "KIND")
    assert stages_run(shell.run("sh", "-c", printed.splitlines()[-1])) == STAGES

    study = shell.at(shell / folder)
    assert study.yaml("params.yaml")["sweep"]["k_max"] == 8
    study.commit()
    study.run("dvc", "exp", "run", "-S", "sweep.k_max=4")
    assert (study / "data/raw" / name).read_bytes() == (shell / name).read_bytes()
    assert re.search(r"sweep\.k_max +8 +4\b", study.run("dvc", "params", "diff"))
    # Experiments are commits too, so every object is looked through.
    objects = study.run("git", "rev-list", "--all", "--objects").splitlines()
    private = [line for line in objects if re.search(r" (data/\w+|models)/", line)]
    assert {line[-4:] for line in private} == {".dvc"}


def test_it_joins_a_repository_and_leaves_staged_files_alone(shell):
    table = write_table(shell / "table.csv", 60)
    table.write_text(table.read_text().partition("\n")[2])
    shell.run("git", "init", "--quiet")
    shell.run("git", "commit", "--quiet", "--allow-empty", "--message", "Begin")
    (shell / "draft.txt").write_text("not ready")
    shell.run("git", "add", "draft.txt")
    shell.run("nearkin", "init", "work/study", "--data", "table.csv", "--target", "5")
    assert shell.changes() == ["A  draft.txt", "?? table.csv"]
    assert not (shell / "work/study/.git").exists()

    # The table has no header, so its target's name is a number, which YAML must not confuse.
    study = shell.at(shell / "work/study")
    assert stages_run(study.run("dvc", "exp", "run", "-S", "sweep.k_max=7")) == STAGES
    assert list(study.json("data/derived/mapping.json")["classes"]) == ["ash", "elm", "oak"]
    assert re.search(r"sweep\.k_max +42 +7\b", study.run("dvc", "params", "diff"))


def test_a_table_already_in_the_folder_stays_out_of_git(shell):
    before = write_table(shell / "my [1] table.csv", 30).read_bytes()
    shell.run("nearkin", "init", ".", "--data", "my [1] table.csv", "--target", "kind")
    assert shell.changes() == []
    assert not re.search(r"table\.csv$", shell.run("git", "ls-files"), re.MULTILINE)
    assert (shell / "my [1] table.csv").read_bytes() == before


@pytest.mark.parametrize("name", ["params.yaml", ".gitignore", "data/raw/Iris.csv"])
def test_nothing_is_overwritten(shell, name):
    (shell / name).parent.mkdir(parents=True, exist_ok=True)
    (shell / name).write_text("mine")
    assert name in shell.refusal("nearkin", "init", ".")
    assert snapshot(shell.path) == {shell / name: b"mine"}


def test_the_record_of_other_data_is_not_overwritten(shell):
    record = shell / "data/raw/Iris.csv.dvc"
    record.parent.mkdir(parents=True)
    record.write_text("outs:\n- md5: 0123456789abcdef0123456789abcdef\n  path: Iris.csv\n")
    before = snapshot(shell.path)
    assert "Iris.csv.dvc" in shell.refusal("nearkin", "init", ".")
    assert snapshot(shell.path) == before


@pytest.mark.parametrize("name", ["${x}.csv", "données.csv"])
def test_a_name_that_dvc_cannot_record_is_mended(shell, name):
    write_table(shell / name, 30)
    shell = shell.with_env(LC_ALL="C", PYTHONCOERCECLOCALE=0, PYTHONUTF8=0)
    shell.run("nearkin", "init", "study", "--data", name, "--target", "kind")
    assert shell.at(shell / "study").repro("load") == {"load"}


def test_a_refusal_by_dvc_is_passed_on_with_its_reason(shell):
    write_table(shell / "table.dvc", 30)
    error = shell.refusal("nearkin", "init", "study", "--data", "table.dvc", "--target", "kind")
    assert "table.dvc" in error


def test_a_wrong_target_leaves_no_folder(shell):
    write_table(shell / "table.csv", 30)
    error = shell.refusal("nearkin", "init", "study", "--data", "table.csv", "--target", "kinds")
    assert "Did you mean kind?" in error
    assert not (shell / "study").exists()


def test_results_of_two_builds_are_never_mixed(shell, clone):
    shell.run("nearkin", "init", "demo")
    demo = shell.at(shell / "demo")
    assert demo.repro("split") == {"load", "split"}
    with (clone / "src/nearkin/base/errors.py").open("a") as file:
        file.write("# Another build, with the same version number.\n")
    newer = demo.with_env(PYTHONPATH=clone / "src")
    assert "nearkin init . --upgrade" in newer.refusal("dvc", "repro")

    demo.edit("stages/sweep.py", "Score every k", "My edit: score every k")
    newer.run("nearkin", "init", ".", "--upgrade")
    assert "My edit" in (demo / "stages/sweep.py.old").read_text()
    assert newer.repro() == STAGES


def test_dvc_reads_back_options_that_hold_punctuation(shell):
    table = write_table(shell / "table.csv", 30)
    table.write_text(table.read_text().replace("x0", "smoker?").replace("x1", "2024-01-31"))
    options = ("--missing", "???", "--drop", "smoker?", "--drop", "2024-01-31")
    shell.run("nearkin", "init", "study", "--data", "table.csv", "--target", "kind", *options)
    study = shell.at(shell / "study")
    assert study.repro("load") == {"load"}
    shown = study.run("python", "-c", "import dvc.api; print(dvc.api.params_show()['load'])")
    assert "'drop': ['smoker?', '2024-01-31']" in shown
    assert "'missing': ['???']" in shown


def test_an_omitted_section_is_named_and_an_upgrade_puts_it_back(shell):
    shell.run("nearkin", "init", ".")
    text = (shell / "params.yaml").read_text()
    (shell / "params.yaml").write_text(re.sub(r"(?m)^evaluate:\n(  .*\n)+", "", text))
    error = shell.refusal("dvc", "repro")
    assert "evaluate is missing" in error
    assert "nearkin init . --upgrade" in error
    shell.run("nearkin", "init", ".", "--upgrade")
    assert shell.repro("load") == {"load"}
