import os
import shutil
import stat

import pytest

from nearkin.base.atomic import atomic_write, write_text
from nearkin.base.errors import InputError
from nearkin.base.version import PACKAGE, digest
from tests.projects import nearkin


@pytest.fixture
def previous(tmp_path):
    (tmp_path / "previous.csv").write_text("previous")
    return tmp_path / "previous.csv"


@pytest.mark.parametrize("mode", [0o600, 0o664])
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_writing_to_a_link_keeps_the_link_and_the_mode(previous, tmp_path, link, mode):
    previous.chmod(mode)
    link(previous, tmp_path / "link.csv")
    write_text("new", tmp_path / "link.csv")
    assert previous.samefile(tmp_path / "link.csv")
    assert (previous.read_text(), stat.S_IMODE(previous.stat().st_mode)) == ("new", mode)
    assert len(list(tmp_path.iterdir())) == 2


def test_the_command_keeps_a_private_file_private(previous, iris_path):
    previous.chmod(0o600)
    assert nearkin("impute", iris_path, "--out", previous).returncode == 0
    assert "Iris-setosa" in previous.read_text()
    assert stat.S_IMODE(previous.stat().st_mode) == 0o600


def test_a_private_file_is_private_while_it_is_written_too(previous, tmp_path):
    previous.chmod(0o600)
    with atomic_write(previous):
        assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()] == [0o600] * 2


def test_a_read_only_file_is_not_replaced(previous):
    previous.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write_text("new", previous)
    assert previous.read_text() == "previous"


def test_source_with_other_line_ends_is_the_same_build(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "nearkin", ignore=lambda *_: ["__pycache__"])
    for path in [*copy.rglob("*.py"), *copy.rglob("*.html")]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert digest(copy) == digest(PACKAGE)
    (copy / "errors.py").write_text("edited")
    assert digest(copy) != digest(PACKAGE)
