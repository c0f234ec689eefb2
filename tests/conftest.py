import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
