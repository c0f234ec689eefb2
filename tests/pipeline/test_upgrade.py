import json
import shutil

import pandas as pd

from tests.pipeline.project import ROOT

STORED = ROOT / "tests/pipeline/stored-0.1.0"


def test_a_0_1_0_project_keeps_its_best_k_and_predictions(shell):
    project = shell.at(shutil.copytree(STORED / "project", shell / "trees"))
    project.run("git", "init", "--quiet")
    project.commit()
    project.run("nearkin", "init", ".", "--upgrade")
    project.repro()

    then = json.loads((STORED / "summary.json").read_text())
    for key in ("best_k", "distance", "accuracy"):
        assert project.json("metrics/summary.json")[key] == then[key]
    project.run("nearkin", "predict", "--file", STORED / "new.csv", "--out", "predicted.csv")
    expected = pd.read_csv(STORED / "predicted.csv")
    pd.testing.assert_frame_equal(pd.read_csv(project / "predicted.csv")[list(expected)], expected)
