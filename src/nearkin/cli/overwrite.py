"""Keep --out from replacing what a project needs."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nearkin.base.errors import InputError

_NO_TABLES = (".yaml", ".yml", ".toml", ".json", ".lock", ".dvc", ".nearkin", ".py", ".md")


def refuse_to_overwrite(out: Path | None, model: Path | None = None) -> None:
    """Refuse to write over settings, code, or a table of a project near `out`, `model` or here."""
    if out is None or not out.is_file():
        return
    places = [Path.cwd() / "here", out.absolute(), out.resolve(), (model or out).resolve()]
    for folder in dict.fromkeys(folder for place in places for folder in place.parents):
        for role, table in _project_tables(folder):
            if table.is_file() and table.samefile(out):
                raise InputError(
                    f"{out} is the {role} table of the project in {folder}, and is never "
                    "overwritten. Name another file."
                )
    # A link is written through, so it is the name at its end that counts.
    if (ending := out.resolve().suffix.lower()) in _NO_TABLES:
        raise InputError(
            f"{out} exists, and a {ending} file is no table, so it is never overwritten. "
            "Name another file."
        )


def _project_tables(folder: Path) -> Iterator[tuple[str, Path]]:
    from nearkin.params.file import read_params
    from nearkin.pipeline.paths import PARAMS

    # Other tools have a params.yaml too.
    with suppress(InputError, OSError):
        params = read_params(folder / PARAMS)
        yield "training", folder / params.load.path
        yield from (("test", folder / name) for name in params.test.files)
