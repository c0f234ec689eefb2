import os
import shutil
import sys
import zipfile

import nearkin
from tests.pipeline.project import STAGES

SETOSA = ("nearkin", "predict", "5.1", "3.5", "1.4", "0.2")


def install(shell, name, *arguments):
    """Install into a new, empty environment, and return the folder of the package."""
    shell.run(sys.executable, "-m", "venv", "--without-pip", name)
    pip = (sys.executable, "-m", "pip", "--python", shell / name / "bin/python")
    # Python compiles the few modules that are used sooner than pip would compile them all.
    shell.run(*pip, "install", "--quiet", "--no-compile", *arguments)
    [package] = (shell / name).glob("lib/*/site-packages/nearkin")
    return package


def contents(package):
    [metadata] = package.parent.glob("nearkin-*.dist-info/METADATA")
    files = (path for path in package.rglob("*") if path.is_file())
    return metadata.read_text(), {path.relative_to(package): path.read_bytes() for path in files}


def test_a_wheel_or_a_git_url_is_all_that_a_new_user_needs(shell, checkout):
    shell = shell.with_env(PYTHONPATH="")
    # By way of the source archive, as a release is built.
    shell.run(sys.executable, "-m", "build", "--outdir", "dist", checkout.path)
    [wheel] = (shell / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "nearkin/py.typed" in archive.namelist()
        assert [name for name in archive.namelist() if "__pycache__" in name] == []

    package = install(shell, "wheel", "--constraint", checkout / "constraints.txt", wheel)
    # The same files and requirements behave alike, so the dependencies are installed only once.
    from_git = install(shell, "git", "--no-deps", f"git+{checkout.path.as_uri()}")
    assert contents(from_git) == contents(package)

    git = shutil.which("git").removesuffix("git")
    shell = shell.with_env(PATH=os.pathsep.join([str(shell / "wheel/bin"), git, os.defpath]))
    assert shell.run("nearkin", "--version") == f"nearkin {nearkin.__version__}\n"
    shell.run("nearkin", "init", "demo")
    demo = shell.at(shell / "demo")
    assert demo.repro() == STAGES
    assert demo.json("metrics/summary.json") == checkout.json("metrics/summary.json")
    assert "Iris-setosa" in demo.run(*SETOSA)
    assert "Dask is not installed" in demo.refusal(
        "nearkin", "sweep", "data/raw/Iris.csv", "--target", "last", "--scheduler", "127.0.0.1:0"
    )

    # Permissions do not stop root. A file where each cache folder belongs stops everybody.
    blocked = package / "neighbors/__pycache__"
    shutil.rmtree(blocked)
    blocked.touch()
    result = demo.with_env(HOME=blocked, XDG_CACHE_HOME=blocked).attempt(*SETOSA)
    assert "Compiling" in result.stderr
    assert "Iris-setosa" in result.stdout, result.stderr
