import json

import pytest

from nearkin import sweep_k
from tests.projects import ROOT, nearkin, run_stages

FIVE_PEOPLE = "ID,height,weight,age\n1,160,55,25\n2,165,60,27\n3,,62,28\n4,170,65,29\n5,158,54,24\n"


def test_the_three_interfaces_give_one_answer(iris, iris_path, tmp_path):
    result = nearkin(
        "sweep", iris_path, "--target", "species", "--json", "--variant", "plain", cwd=tmp_path
    )
    answer, sweep = json.loads(result.stdout), sweep_k(*iris)
    assert answer.items() >= sweep.summary.items()
    assert sweep.summary == json.loads((ROOT / "metrics/summary.json").read_text())
    assert (answer["n_rows"], answer["features"]) == (150, list(iris[0]))
    assert "Left out Id: an identifier" in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_options_reach_the_sweep(iris, iris_path):
    options = "--k-max 21 --k-step 2 --distance manhattan,minkowski --weights distance --seed 3 "
    options += "--scale standard --score f1_macro --rule one_std_err --splits 4 --test-size 0.2"
    options += " --p 3 --variant plain"
    expected = sweep_k(
        *iris, range(1, 22, 2), 4, ["manhattan", "minkowski"], 3, "standard", "distance", seed=3,
        score="f1_macro", rule="one_std_err", test_size=0.2,
    )  # fmt: skip
    printed = nearkin("sweep", iris_path, "--target", "Species", *options.split()).stdout
    assert printed == f"{expected!r}\n"
    assert all(word in printed for word in ("best k", "plateau", "95% interval", "baseline"))


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ("--target Specie", "Did you mean Species?"),
        ("--target PetalLengthCm --score roc_auc", "the target holds numbers. Choose from rmse"),
        ("--target Species --class-weight Yes=5", "--class-weight names Yes, which is not a class"),
        ("--target Species --time row --gap 99", "--gap is 99, which leaves the first split no"),
        ("--target Species --k-max 150", "--k-max is 150, but each split trains on 105 rows."),
        ("--target Species --scale zscore", "--scale is 'zscore', but it should be 'minmax'"),
    ],
)
def test_a_bad_sweep_exits_with_2_and_one_line(iris_path, options, sentence):
    result = nearkin("sweep", iris_path, *options.split())
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert sentence in result.stderr


@pytest.mark.parametrize(
    ("name", "target", "n_rows", "n_features", "least"),
    [
        ("letter-recognition.data", "1", 20000, 16, 0.94),
        ("Satellite.csv", "classes", 6435, 36, 0.89),
        ("Shuttle.csv", "Class", 58000, 9, 0.99),
        ("spam.csv", "type", 4601, 57, 0.88),
        ("titanic_train.csv", "Survived", 891, 10, 0.77),
        ("winequality-red.csv", "quality", 1599, 11, 0.55),
        ("breast_cancer_kaggle_data.csv", "diagnosis", 569, 30, 0.95),
        ("adult.data", "15", 32561, 14, 0.82),
        ("ecoli.data", "9", 336, 8, 0.83),
        ("pima_diabetes.csv", "Outcome", 768, 8, 0.71),
    ],
)
def test_public_tables_need_only_a_path_and_a_target(
    public_data, name, target, n_rows, n_features, least
):
    answer = json.loads(nearkin("sweep", public_data / name, "--target", target, "--json").stdout)
    assert (answer["n_rows"], len(answer["features"])) == (n_rows, n_features)
    assert least < answer["estimate"] < 1


def test_the_five_people(tmp_path):
    (tmp_path / "people.csv").write_text(FIVE_PEOPLE)
    result = nearkin("impute", "people.csv", "--out", "filled.csv", "--k", 2, cwd=tmp_path)
    assert (tmp_path / "filled.csv").read_text() == FIVE_PEOPLE.replace("3,,", "3,167.5,")
    assert "Filled 1 missing value: 1 in height." in result.stderr
    assert nearkin("impute", "people.csv", "--out", "people.csv", cwd=tmp_path).returncode == 2
    assert (tmp_path / "people.csv").read_text() == FIVE_PEOPLE


def test_imputing_changes_only_the_missing_values_and_ignores_the_label(tmp_path):
    text = "day,x,dose,label\n2020-01-01,1.50,10,a\n2020-01-02,9.0,90,b\n"
    text += ',2.00,0,b\n2020-01-04,,,"a, b"\n'
    (tmp_path / "t.csv").write_text(text)
    result = nearkin(
        "impute", "t.csv", "--k", 1, "--target", "label", "--missing", "dose=0", cwd=tmp_path
    )
    assert result.stdout == text.replace(",0,b", ",10,b").replace(",,,", ",4.16666666666667,50,")
    assert "mean or commonest value: 1 in x and 1 in dose" in result.stderr


def test_the_impute_stage_keeps_and_fills_rows_that_have_no_label(tmp_path):
    text = "x,w,y\n1.5,10,a\n2.5,20,a\n8.5,80,b\n9.5,,b\n1.4,,\n"
    (tmp_path / "t.csv").write_text(text)
    params = {"load": {"path": "t.csv", "target": "y"}, "impute": {"k": 1}, "sweep": {"k_max": 1}}
    written = (run_stages(tmp_path, params) / "data/derived/imputed.csv").read_text()
    assert written == text.replace("9.5,,", "9.5,80,").replace("1.4,,", "1.4,10,")


def test_a_label_cannot_steer_the_terminal(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n" + "1.5,a\n2.5,a\n" * 9 + "7.5,\x1b[2Jb\n")
    result = nearkin("sweep", "t.csv", "--target", "y", cwd=tmp_path)
    assert "\\x1b[2Jb" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr
