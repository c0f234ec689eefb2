import json
import os
import re
import select
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from nearkin import load_model
from tests.projects import COMMAND, nearkin, run_stages

IRIS_MODEL = Path(__file__).parents[1] / "fixtures/iris-v1.nearkin"
NINE_FLOWERS = """a,b,c,d,species
4.6,3.4,1.4,0.3,setosa
5.0,3.4,1.5,0.2,setosa
4.4,2.9,1.4,0.2,setosa
7.0,3.2,4.7,1.4,versicolor
6.4,3.2,4.5,1.5,versicolor
6.9,3.1,4.9,1.5,versicolor
6.3,3.3,6.0,2.5,virginica
5.8,2.7,5.1,1.9,virginica
7.1,3.0,5.9,2.1,virginica
"""


def predict(*arguments, **options):
    return nearkin("predict", "--model", IRIS_MODEL, *arguments, **options)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A model with an id, a category, gaps, a code for a gap, and awkward labels."""
    folder = tmp_path_factory.mktemp("shop")
    rows = ["Order ID,weight,colour,kind"]
    for n in range(40):
        weight = "" if n == 5 else -999 if n == 6 else n / 2 - 10
        rows.append(
            f"A-{n},{weight},{'dark red' if n < 20 else 'blue'},{'007' if n < 20 else '=1+猫'}"
        )
    (folder / "shop.csv").write_text("\n".join(rows), "utf-8")
    load = {"path": "shop.csv", "target": "kind", "missing": [-999]}
    return run_stages(folder, {"load": load, "sweep": {"k_min": 3, "k_max": 3}})


def test_the_nine_flowers(tmp_path):
    (tmp_path / "nine.csv").write_text(NINE_FLOWERS)
    load, sweep = {"path": "nine.csv", "target": "species"}, {"k_min": 3, "k_max": 3}
    run_stages(tmp_path, {"load": load, "scale": {"method": "none"}, "sweep": sweep})
    lines = nearkin("predict", 5.0, 3.3, 1.4, 0.2, "--explain", cwd=tmp_path).stdout.splitlines()
    assert lines[0] == "setosa (100% of the vote)"
    first = next(at for at, line in enumerate(lines) if line.startswith("this row")) + 1
    assert [line.split()[:5] for line in lines[first : first + 3]] == [
        ["2", "setosa", "33.3%", "0.141", "5"],
        ["1", "setosa", "33.3%", "0.424", "4.6"],
        ["3", "setosa", "33.3%", "0.721", "4.4"],
    ]


def test_negative_numbers_are_values_and_a_far_query_is_flagged():
    answer = json.loads(predict("-5", "-3e-1", 1.4, "-.2", "--explain", "--json").stdout)
    assert (answer["prediction"], answer["far"]) == ("Iris-setosa", True)
    assert max(answer["drivers"], key=answer["drivers"].get) == "SepalLengthCm"
    assert sum(answer["drivers"].values()) == pytest.approx(1)
    assert "far outside" not in predict(5.1, 3.5, 1.4, 0.2, "--explain").stdout


def test_a_tied_vote_is_flagged(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1.5,z\n0.5,z\n9.5,m\n10.5,m\n")
    run_stages(
        tmp_path, {"load": {"path": "t.csv", "target": "y"}, "sweep": {"k_min": 2, "k_max": 2}}
    )
    text = nearkin("predict", 5.4, "--explain", cwd=tmp_path).stdout
    assert text.startswith("z (50% of the vote)")
    assert "The vote is tied between m and z" in text


def test_reasons_use_the_users_ids_and_say_what_was_imputed(shop):
    answer = json.loads(nearkin("predict", -9.9, "?", "--explain", "--json", cwd=shop).stdout)
    assert answer["prediction"] == "007"
    assert answer["imputed"] == {"colour": "dark red"}
    assert answer["neighbors"][0]["id"] == "A-0"
    assert answer["neighbors"][0]["values"] == {"weight": -10, "colour": "dark red"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([1, 2], "needs 4 values, but got 2. Give SepalLengthCm"),
        ([1, 2, "three", 4], "PetalLengthCm: 'three' is not a number"),
        ([1, 2, "inf", 4], "beyond"),
        ([1, 2, 3, 4, "--explian"], "no option --explian"),
        (["--model", "absent"], "no model at absent"),
        (["--model", __file__, 1], "is damaged, or is not a nearkin model"),
        ([], "nothing to predict"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(arguments, cause):
    result = predict(*arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


def test_rows_come_from_a_pipe():
    for text in ("5.1 3.5 1.4 0.2\n6.9 3.1 6 2.3\n", "5.1,3.5,1.4,0.2\n\n6.9,3.1,6,2.3"):
        assert [line.split()[0] for line in predict(input=text).stdout.splitlines()] == [
            "Iris-setosa",
            "Iris-virginica",
        ]


def test_a_pipe_that_stays_silent_does_not_hang_it():
    command = [COMMAND, "predict", "--model", IRIS_MODEL]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.wait(60) == 2
        assert b"nothing to predict" in process.stderr.read()


@pytest.mark.parametrize(
    "dialogue",
    [
        [
            ("weight: ", "heavy"),
            ("not a number", "-8,5"),
            ("colour (", "drak red"),
            ("Did you mean", "Dark Red"),
        ],
        [("weight: ", "1 2 3"), ("needs 2 values", "-8.5, dark red")],
    ],
)
def test_the_prompt_names_the_features_and_asks_again_after_a_typo(shop, dialogue):
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [COMMAND, "predict"], cwd=shop, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE
    ) as process:
        try:
            for expected, reply in dialogue:
                screen = ""
                while expected not in screen:
                    assert select.select([ours], [], [], 60)[0], screen
                    screen += os.read(ours, 4096).decode()
                os.write(ours, f"{reply}\n".encode())
            assert process.communicate(timeout=60)[0] == b"007 (100% of the vote)\n"
        finally:
            process.kill()


def test_a_file_keeps_its_rows_and_ids_and_is_matched_by_name(shop, tmp_path):
    new = tmp_path / "new $x 'é'.csv"
    new.write_text(
        "COLOUR;note;Weight;id\nblue;@home;8,5;009\ngreen;;-9,5;008\ndark red;x;-999;001\n"
    )
    result = nearkin("predict", "--file", new, "--out", tmp_path / "out.csv", cwd=shop)
    lines = (tmp_path / "out.csv").read_text("utf-8").splitlines()
    # The colour tells the class, so a new colour leaves it in doubt.
    assert re.fullmatch(r"green;;-9,5;008;007;0,[5-8]\d*;0,\d+;true", lines.pop(2))
    assert lines == [
        "COLOUR;note;Weight;id;prediction;p_007;p_=1+猫;far",
        "blue;'@home;8,5;009;'=1+猫;0;1;false",
        "dark red;x;-999;001;007;1;0;false",
    ]
    assert "1 in weight" in result.stderr
    assert "never seen" in result.stderr


def test_the_saved_model_predicts_the_same_in_python(shop):
    written = nearkin("predict", "--file", "shop.csv", "--json", cwd=shop).stdout.splitlines()
    shares = load_model(shop / "models/model.nearkin").predict_proba(pd.read_csv(shop / "shop.csv"))
    assert [list(json.loads(line)["probabilities"].values()) for line in written] == shares.tolist()


def test_no_input_is_overwritten_and_a_late_fault_leaves_no_output(shop, tmp_path):
    before = {
        path: path.read_bytes() for path in (shop / "shop.csv", shop / "models/model.nearkin")
    }
    for path in before:
        result = nearkin("predict", "--file", "shop.csv", "--out", path, cwd=shop)
        assert "never overwritten" in result.stderr
    assert before == {path: path.read_bytes() for path in before}

    (tmp_path / "long.csv").write_text("weight,colour\n" + "1.25,blue\n" * 600_000 + "1e999,blue\n")
    result = nearkin(
        "predict", "--file", tmp_path / "long.csv", "--out", tmp_path / "out.csv", cwd=shop
    )
    assert "row 600002, column weight: '1e999'" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["long.csv"]


def test_an_ascii_locale_is_no_obstacle(shop):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert nearkin("predict", 9, "blue", cwd=shop, **ascii_only).stdout.startswith("=1+\\u732b")


def test_a_closed_pipe_ends_it_quietly(iris_path):
    command = [COMMAND, "predict", "--model", IRIS_MODEL, "--file", iris_path, "--explain"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
        assert process.wait(60) in (1, 141)
