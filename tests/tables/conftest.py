import pytest

from nearkin.columns.load import load_table
from nearkin.params.load import LoadParams
from nearkin.params.sections import SplitParams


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
    """Load text as a table whose target is y."""

    def load(content, target="y", group=None, time=None, **settings):
        params = LoadParams(path=str(saved(content)), target=target, **settings)
        return load_table(params, SplitParams(group=group, time=time))

    return load


@pytest.fixture
def load_column(load):
    """Load a table with the given cells in one column, beside a measurement and a target."""

    def load_column(cells, name="x", **settings):
        rows = [f'"{cell}",{i * 7 % 11}.5,{"ab"[i % 2]}' for i, cell in enumerate(cells)]
        return load("\n".join([f"{name},size,y", *rows]), **settings)

    return load_column
