"""What surrounds every stage: checked params, plain errors, and no stale results."""

from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path

from nearkin.base.errors import InputError, plain_exits
from nearkin.base.version import build_id
from nearkin.params.file import read_params
from nearkin.params.sections import Params
from nearkin.pipeline.paths import PARAMS, STAMP


@contextmanager
def stage_params(*tracked: str) -> Iterator[Params]:
    """Yield the params, all checked, to a stage that DVC reruns when the `tracked` ones change.

    DVC records params and inputs when a stage ends. If they were edited while it ran, old
    results would be locked against new values, so the stage fails instead.
    """
    with plain_exits():
        _check_build()
        params = read_params(PARAMS)
        _check_written(params, tracked)
        _check_files(params)
        before = _state(params, tracked)
        yield params
        if _state(read_params(PARAMS), tracked) != before:
            raise InputError(
                f"{PARAMS} or a data file changed while this stage ran. Run `dvc repro` again."
            )


def _state(params: Params, tracked: tuple[str, ...]) -> list[object]:
    files = {"load": [params.load.path], "test": params.test.files}
    stats = [Path(name).stat() for key in tracked for name in files.get(key, ())]
    return [attrgetter(key)(params) for key in tracked] + [
        (s.st_size, s.st_mtime_ns) for s in stats
    ]


def _check_written(params: Params, tracked: tuple[str, ...]) -> None:
    """DVC knows no defaults: it would run the stage, and then fail to record what is omitted."""
    if not Path("dvc.yaml").exists():
        return
    for name in (*Params.model_fields, *tracked):
        section, _, key = name.rpartition(".")
        if key not in (getattr(params, section) if section else params).model_fields_set:
            advice = "`nearkin init . --upgrade` adds it" if STAMP.exists() else "Put it back"
            raise InputError(f"{name} is missing from {PARAMS}, and DVC needs it. {advice}.")


def _check_files(params: Params) -> None:
    if params.load.target is None:
        raise InputError("load.target is empty. Set it to the column that holds the labels.")
    for key, name in [
        ("load.path", params.load.path),
        *(("test.files", f) for f in params.test.files),
    ]:
        if not Path(name).is_file():
            raise InputError(f"{key} names {name}, but there is no such file. Correct the path.")


def _check_build() -> None:
    """DVC cannot track an installed package, so a project depends on this record of it."""
    if STAMP.exists() and (recorded := STAMP.read_text().strip()) != build_id():
        raise InputError(
            f"This project's results come from nearkin {recorded}, but {build_id()} is installed. "
            "Run `nearkin init . --upgrade`, and `dvc repro` will remake them all."
        )
