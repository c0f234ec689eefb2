import json
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from nearkin import sweep_k
from nearkin.report.style import png
from tests.browser import measured
from tests.projects import run_stages

LABELS = ["<script>alert(1)</script>", "$5 & $10", r"$\frac{$", "_Привет 猫", "long " * 40 + "name"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    rng = np.random.default_rng(0)
    codes = np.arange(150) % len(LABELS)
    columns = {"a<b> $x$": codes + rng.normal(size=150), "side": rng.choice(["$l$", "<r>"], 150)}
    frame = pd.DataFrame(columns | {"<i>kind": np.array(LABELS)[codes]})
    frame.to_csv(folder / "t.csv", index=False)
    params = {
        "load": {"path": "t.csv", "target": "<i>kind"},
        "sweep": {"distances": ["euclidean", "manhattan"], "k_min": 6},
    }
    return run_stages(folder, params, "report")


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_fits_a_browser_and_keeps_labels_as_text(project, tmp_path, width):
    found = measured(project / "plots/report.html", tmp_path, width)
    text = found["text"]
    assert (found["spill"], found["scripts"]) == (0, 0)
    assert len(found["images"]) == 11
    assert min(found["images"]) > 500
    assert re.match(r"Predicting <i>kind\s+Use k = \d+", text)
    assert all(label in text for label in LABELS)


def test_the_page_fetches_nothing(project):
    page = (project / "plots/report.html").read_text("utf-8")
    assert {source[:14] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {
        "data:image/png"
    }
    assert "url(" not in page


def test_the_class_scores_add_up_to_the_summary(project):
    classes = pd.read_csv(project / "metrics/classes.csv")
    summary = json.loads((project / "metrics/summary.json").read_text())
    assert list(classes) == ["class", "TP", "FP", "FN", "TN", "precision", "recall", "F1"]
    assert set(classes.TP + classes.FP + classes.FN + classes.TN) == {450}
    assert classes.TP.sum() / 450 == pytest.approx(summary["accuracy"])


@pytest.mark.filterwarnings("error")
def test_a_sweep_draws_its_own_figures_with_labels_as_text():
    sweep = sweep_k(np.arange(40)[:, None], np.repeat(LABELS[:4], 10))
    figure = sweep.plot_confusion()
    assert png(figure).startswith(b"\x89PNG")
    assert r"\$5 & \$10" in [text.get_text() for text in figure.findobj(Text)]
    means = sweep.scores.groupby("k").accuracy.mean()
    np.testing.assert_allclose(sweep.plot_curve().axes[0].lines[-2].get_ydata(), means)
    assert sweep.plot_heatmap().axes[0].images[0].get_array().shape == (10, 15)
    assert f"Use k = {sweep.best_k}" in sweep._repr_html_()


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n" + "".join(f"{n / 2},{n // 6}\n" for n in range(12)),
        "x,y\n" + "red,a\nblue,b\n" * 5,
        "x,z,y\n" + "".join(f"{n // 3}e140,{n % 7}e-140,c{n // 3}\n" for n in range(150)),
        "x,y\n" + "".join(f"{n % 7},{n * 1.5}e-30\n" for n in range(12)),
    ],
    ids=["one number", "one category", "fifty classes in extreme units", "a tiny number"],
)
def test_an_odd_table_gets_every_figure(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    params = {
        "load": {"path": "t.csv", "target": "y"},
        "sweep": {"k_max": 2},
        "split": {"method": "leave_one_out"},
    }
    assert len(list((run_stages(tmp_path, params, "report") / "plots").glob("*.png"))) == 10
