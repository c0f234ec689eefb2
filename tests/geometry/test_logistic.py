import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from nearkin import KNNClassifierCV
from nearkin.geometry.logistic import logistic


@pytest.mark.parametrize("classes", [[0, 1], [1, 3], [0, 1, 2, 3], [0, 2, 3]])
@pytest.mark.parametrize("penalty", [0.5, 30])
def test_probabilities_are_scikit_learns(classes, penalty):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(300, 5))
    scores = inputs[:, : len(classes)] + rng.gumbel(size=(300, len(classes)))
    labels = np.array(classes)[(scores + np.arange(len(classes)) / 2).argmax(axis=1)]
    slopes, intercepts = logistic(inputs, labels, penalty, 4)
    theirs = LogisticRegression(alpha=penalty, tol=1e-8).fit(inputs, labels).predict_proba(inputs)
    ours = softmax(inputs @ slopes + intercepts, axis=1)
    assert ours[:, classes] == pytest.approx(theirs, abs=0.01)
    assert not np.delete(ours, classes, axis=1).any()


def test_learning_on_threads_needs_no_warning_muted(monkeypatch):
    """A filter is the whole process's, and numba resets it while it compiles in another thread."""
    said = []
    monkeypatch.setattr("warnings.warn", lambda message, *_, **__: said.append(message))
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 30)) * np.geomspace(1, 100, 30)
    KNNClassifierCV(variant="adjusted", boost=True, n_jobs=2).fit(X, X[:, :5].argmax(axis=1))
    assert said == []
