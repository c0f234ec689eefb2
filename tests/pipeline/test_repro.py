import csv
import json
import re
import shutil
from pathlib import Path

import pytest

from tests.pipeline.project import FROM_SWEEP, STAGES, stages_run, write_table


def swept_ks(project):
    with (project / "metrics/sweep.csv").open() as file:
        return sorted({int(row["k"]) for row in csv.DictReader(file)})


def undeclared(project, trace, stage):
    """Return the project's files that a stage ran or read, and that its deps do not cover."""
    locked = project.yaml("dvc.lock")["stages"]
    [entry] = [entry for name, entry in locked.items() if name.split("@")[0] == stage]
    declared = [project / dep["path"] for dep in entry["deps"]] + [project / "params.yaml"]
    paths = {project / subject for name, _, subject in trace if name == stage}
    used = {
        path
        for path in paths
        if path.is_relative_to(project.path) and path.is_file() and "__pycache__" not in path.parts
    }
    assert project / f"stages/{stage}.py" in used
    return {path for path in used if not any(map(path.is_relative_to, declared))}


def test_the_committed_lock_and_metrics_are_up_to_date(checkout, common):
    assert (common / "first_changes").read_text() == ""


def test_a_second_run_does_nothing(clone):
    assert clone.repro() == set()
    assert clone.changes() == []


def test_a_forced_run_on_one_thread_gives_the_same_bytes(clone, checkout):
    assert clone.with_env(NUMBA_NUM_THREADS=1).repro("--force") == STAGES
    assert clone.outputs() == checkout.outputs()
    assert clone.changes() == []


def test_a_table_of_many_blocks_gives_the_same_bytes_on_one_thread_or_two(clone):
    write_table(clone / "table.csv", 20_000)
    clone.set({"load.path": "table.csv", "load.target": "kind", "load.drop": []})
    clone.repro("sweep")
    on_two = clone.outputs()
    clone.with_env(NUMBA_NUM_THREADS=1).run("python", "-m", "stages.sweep")
    assert clone.outputs() == on_two


@pytest.mark.parametrize("stage", sorted(STAGES))
def test_deps_cover_all_that_a_stage_imports_and_reads(checkout, first_trace, stage):
    assert undeclared(checkout, first_trace, stage) == set()


def test_with_no_cluster_named_there_is_no_network_and_no_dask(first_trace):
    assert [entry for entry in first_trace if entry[1].startswith("socket")] == []
    assert not any({"dask", "distributed"} & set(Path(path).parts) for *_, path in first_trace)


def test_a_new_k_max_reruns_the_sweep_and_shows_in_every_diff(clone):
    clone.set({"sweep.k_max": 4})
    assert re.search(r"sweep\.k_max +15 +4\b", clone.run("dvc", "params", "diff"))
    assert clone.repro() == FROM_SWEEP
    assert swept_ks(clone) == [1, 2, 3, 4]

    best_k = clone.json("metrics/summary.json")["best_k"]
    shown, diff = clone.run("dvc", "metrics", "show"), clone.run("dvc", "metrics", "diff")
    names, values = map(str.split, shown.strip().splitlines())
    assert dict(zip(names, values, strict=True))["best_k"] == str(best_k)
    assert re.search(rf"best_k +\d+ +{best_k} +-\d", diff)
    assert max(map(len, (shown + diff).splitlines())) <= 122

    plots = json.loads(clone.run("dvc", "plots", "diff", "--json"))["data"]
    curve = plots["plots/k_curve.csv"][0]["content"]["data"]["values"]
    assert sorted(point["rev"] for point in curve) == ["HEAD"] * 15 + ["workspace"] * 4
    cells = plots["plots/confusion.csv"][0]["content"]["data"]["values"]
    assert sum(int(cell["count"]) for cell in cells) == 2 * 10 * 45


def test_plots_show_fills_in_every_template(clone):
    clone.run("dvc", "plots", "show")
    page = (clone / "dvc_plots/index.html").read_text()
    assert "Mean score by k" in page
    assert "Confusion matrix at the selected k" in page
    assert "Iris-virginica" in page
    assert "DVC_METRIC" not in page
    assert clone.changes() == []


def test_another_score_and_rule_rerun_no_search(clone):
    clone.set({"select_k.score": "balanced_accuracy", "select_k.rule": "one_std_err"})
    before = clone.json("metrics/summary.json")["best_k"]
    assert clone.repro() == FROM_SWEEP - {"sweep"} | {"split"}
    assert clone.json("metrics/summary.json")["best_k"] > before


def test_another_scaling_reruns_neither_the_codes_nor_the_splits(clone):
    clone.set({"scale.method": "standard"})
    assert clone.repro("sweep") == {"scale", "sweep"}


def test_the_sweep_and_the_model_use_the_range_that_the_scale_stage_computes(clone):
    unscaled = clone.copy(clone.path.with_name("unscaled"))
    unscaled.set({"scale.method": "none"})
    clone.edit("stages/scale.py", "= maximum - minimum", "= 0 * maximum + 1")
    before = (clone / "metrics/sweep.csv").read_text()
    answers = []
    for project in (clone, unscaled):
        project.repro("evaluate")
        reasons = project.run("nearkin", "predict", 6, 3, 5, 1.5, "--explain")
        answers.append(((project / "metrics/sweep.csv").read_text(), reasons))
    assert answers[0] == answers[1]
    assert answers[0][0] != before


def test_an_experiment_sets_k_max(clone):
    assert stages_run(clone.run("dvc", "exp", "run", "-S", "sweep.k_max=30")) == FROM_SWEEP
    assert swept_ks(clone) == list(range(1, 31))


def test_a_temporary_experiment_runs_its_own_code(clone, traced, tmp_path):
    clone.edit("src/nearkin/report/page.html", "</body>", "<p>An experiment</p></body>")
    traced(clone).run("dvc", "exp", "run", "--temp")
    ran = re.findall(r"^report\texec\t(.*/nearkin/.*)", (tmp_path / "trace").read_text(), re.M)
    assert ran
    assert all(Path(path).is_relative_to(clone / ".dvc/tmp") for path in ran)
    assert "An experiment" not in (clone / "plots/report.html").read_text()


def test_editing_figure_code_reruns_only_the_report(clone):
    with (clone / "src/nearkin/report/score_figures.py").open("a") as file:
        file.write("k_curve = heatmap\n")
    assert clone.repro() == {"report"}
    assert (clone / "plots/k_curve.png").read_bytes() == (clone / "plots/heatmap.png").read_bytes()


def test_editing_a_helper_reruns_the_sweep_with_new_machine_code(clone):
    # This file holds no kernel, so numba alone would go on using the cached callers.
    clone.edit("src/nearkin/neighbors/distance.py", "= abs(a - b)", "= abs(a + b)")
    before = (clone / "metrics/sweep.csv").read_text()
    # The load stage hashes rows with a kernel, to find copies.
    assert clone.repro("sweep") == {"load", "split", "sweep"}
    assert (clone / "metrics/sweep.csv").read_text() != before


def test_params_edited_during_a_stage_are_not_locked_against_old_results(clone):
    editing = """
        def edit(event, arguments):
            if event == "os.rename" and str(arguments[1]).endswith("sweep.csv"):
                text = open("params.yaml").read()
                with open("params.yaml", "w") as file:
                    file.write(text.replace("k_max: 9", "k_max: 6"))
        sys.addaudithook(edit)
    """
    clone.set({"sweep.k_max": 9})
    error = clone.hooked(editing, "sweep").refusal("dvc", "repro")
    assert "changed while this stage ran" in error
    assert clone.repro("sweep") == {"sweep"}
    assert swept_ks(clone) == list(range(1, 7))


def test_params_edited_before_their_stage_are_locked_with_their_own_results(clone):
    editing = """
        text = open("params.yaml").read()
        with open("params.yaml", "w") as file:
            file.write(text.replace("k_max: 15", "k_max: 6"))
    """
    clone.set({"split.seed": 1})
    assert clone.hooked(editing, "split").repro("sweep") == {"split", "scale", "sweep"}
    assert swept_ks(clone) == list(range(1, 7))
    assert clone.yaml("dvc.lock")["stages"]["sweep"]["params"]["params.yaml"]["sweep"]["k_max"] == 6


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"sweep.kmax": 20}, ["sweep.kmax is not a setting", "Did you mean k_max?"]),
        ({"sweep.k_min": 20}, ["sweep.k_min is 20", "sweep.k_max", "Lower"]),
        ({"sweep.k_max": 150}, ["sweep.k_max is 150", "Lower it to 105"]),
        ({"load.target": "Specis"}, ["Specis", "Did you mean Species?"]),
        # A fault in a late stage's params stops the first stage.
        ({"scale.method": "none", "select_k.rule": "top"}, ["select_k.rule", "one_std_err"]),
    ],
    ids=["mistyped key", "k_min above k_max", "k too large", "missing target", "late stage"],
)
def test_bad_params_get_one_sentence(clone, settings, words):
    clone.set(settings)
    error = clone.refusal("dvc", "repro")
    assert [word for word in words if word not in error] == [], error
    assert (clone / "data/derived/splits.npz").exists()


def test_a_single_class_gets_one_sentence(clone):
    iris = clone / "data/raw/Iris.csv"
    iris.write_text("".join(iris.read_text().splitlines(keepends=True)[:51]))
    error = clone.refusal("dvc", "repro")
    assert "Species" in error
    assert "Iris-setosa" in error


def test_a_test_file_is_scored_until_it_is_taken_away(clone, traced, tmp_path):
    lines = (clone / "data/raw/Iris.csv").read_text().splitlines(keepends=True)
    mislabelled = lines[1].replace("setosa", "virginica")
    (clone / "data/raw/held out.csv").write_text("".join([lines[0], mislabelled, *lines[2:5]]))
    before = clone.outputs()
    clone.set({"test.files": ["data/raw/held out.csv"]})
    assert traced(clone).repro() == {"test", "report"}
    assert clone.json("metrics/test.json") == {"accuracy": 0.75, "error_rate": 0.25, "held": 0.75}
    assert (
        "3 of the 4 test rows are also training rows" in (clone / "plots/report.html").read_text()
    )
    trace = [line.split("\t") for line in (tmp_path / "trace").read_text().splitlines()]
    assert undeclared(clone, trace, "test") == undeclared(clone, trace, "report") == set()

    clone.set({"test.files": []})
    clone.repro()
    assert clone.outputs() == before


def test_params_alone_give_the_published_optdigits_score(clone, public_data):
    for name in ("optdigits.tra", "optdigits.tes"):
        shutil.copy(public_data / name, clone / "data/raw")
    table = {"load.path": "data/raw/optdigits.tra", "load.target": "Class", "load.drop": []}
    textbook = {"scale.method": "none", "sweep.ties": "first", "sweep.k_min": 3, "sweep.k_max": 3}
    clone.set(table | textbook | {"test.files": ["data/raw/optdigits.tes"]})
    assert "1,758 of 1,797" in clone.run("dvc", "repro")
    assert clone.json("metrics/test.json")["accuracy"] == pytest.approx(1758 / 1797)
