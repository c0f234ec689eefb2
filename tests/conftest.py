import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from nearkin.columns.load import load_table
from nearkin.params.load import LoadParams
from nearkin.params.sections import SplitParams

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI a skip is a failure, or a lost browser or folder of tables would go unnoticed."""
    # scikit-learn's checks skip themselves, with unittest's exception, where they do not apply.
    is_ours = call.excinfo and call.excinfo.errisinstance(pytest.skip.Exception)
    report = yield
    if os.environ.get("CI") and is_ours:
        report.outcome, report.longrepr = "failed", f"CI allows no skips: {call.excinfo.value}"
    return report


@pytest.fixture(scope="session")
def public_data():
    """The folder of public tables that are too large to commit."""
    if not os.environ.get("NEARKIN_DATA"):
        pytest.skip("NEARKIN_DATA names no folder of public tables")
    return Path(os.environ["NEARKIN_DATA"]).resolve()


@pytest.fixture(scope="session")
def seeds():
    """Seeds for the property tests. NEARKIN_SEEDS asks for a longer search."""
    return range(int(os.environ.get("NEARKIN_SEEDS", "3")))


@pytest.fixture(scope="session")
def iris_path():
    return Path(__file__).parents[1] / "data/raw/Iris.csv"


@pytest.fixture
def iris(iris_path):
    """Iris's measurements and its labels."""
    frame = pd.read_csv(iris_path, index_col="Id")
    return frame, frame.pop("Species")


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes, and return the path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def load(saved):
    """Load text as a table whose target is y. Unless it `learns`, only the plain features."""

    def load(content, target="y", group=None, time=None, learns=False, **settings):
        params = LoadParams(path=str(saved(content)), target=target, **settings)
        return load_table(params, SplitParams(group=group, time=time), learns)

    return load


@pytest.fixture
def load_column(load):
    """Load a table with the given cells in one column, beside a measurement and a target."""

    def load_column(cells, name="x", **settings):
        rows = [f'"{cell}",{i * 7 % 11}.5,{"ab"[i % 2]}' for i, cell in enumerate(cells)]
        return load("\n".join([f"{name},size,y", *rows]), **settings)

    return load_column
