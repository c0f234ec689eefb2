"""`nearkin init`: this same pipeline, in a folder of the user's own."""

import filecmp
import re
import shlex
import shutil
from pathlib import Path

from nearkin.base.atomic import atomic_write, write_bytes
from nearkin.base.errors import InputError, listing, printable, tell
from nearkin.cli.repository import put_under_version_control
from nearkin.cli.template import IRIS, params_file, pipeline_files, records, support_files
from nearkin.columns.load import load_table
from nearkin.data.dataset import Dataset
from nearkin.params.file import parse_params
from nearkin.params.keys import Key, Settings
from nearkin.params.sections import Params
from nearkin.params.validate import params_from
from nearkin.pipeline.paths import PARAMS
from nearkin.selection.plan import make_plan
from nearkin.splits.draw import splits_for
from nearkin.splits.notes import split_choice


def run_init(folder: Path, table_file: Path | None, settings: Settings) -> None:
    params = _params(table_file, settings)
    source = Path(params.load.path)
    table = load_table(params.load, params.split, params.sweep.may_learn)
    dataset = Dataset.of(table).with_costs(params.sweep.class_weight)
    splits = splits_for(dataset, params)
    plan = make_plan(dataset, splits, params)

    # DVC reads ${...} in a path as a reference and a backslash as a separator, and cannot record
    # bytes that are not text in this locale.
    data = Path("data/raw", re.sub(r"\$(?=\{)|[\\\ud800-\udfff]", "_", source.name))
    checked = params.model_dump(mode="json")
    values = {key.path: checked[key.section][key.field] for key in settings} | {
        "load.path": data.as_posix(),
        "load.target": table.target,
        "sweep.variants": plan.variants,
        "sweep.k_max": plan.ks[-1],
        "evaluate.fixed_k": min(params.evaluate.fixed_k, plan.ks[-1]),
    }
    if table_file:
        values["split.n_splits"] = None
    if plan.learns:
        values |= {"sweep.k_step": "auto", "sweep.distances": None, "sweep.weights": None}
    pipeline = pipeline_files()
    files = support_files(_inside(source, folder)) | {PARAMS: params_file(values)}
    files |= pipeline | records(pipeline)
    parse_params(files[PARAMS].decode())  # An option may hold bytes that are not text.
    _refuse_to_overwrite(folder, files, source, data)
    if not (folder / data).exists():
        with source.open("rb") as original, atomic_write(folder / data) as copy:
            shutil.copyfileobj(original, copy)
    for path, content in files.items():
        write_bytes(content, folder / path)
    tell(f"Read {table.description}.", *table.notes, *filter(None, [split_choice(dataset)]))
    put_under_version_control(folder, list(files), data)
    step = "" if folder.resolve() == Path.cwd() else f"cd {shlex.quote(str(folder))} && "
    print(printable(f"The project is ready. Next:\n  {step}dvc repro"))


def _params(table_file: Path | None, settings: Settings) -> Params:
    if table_file is None:
        textbook = {Key.TARGET: "Species", Key.DROP: ["Id"], Key.VARIANTS: ["plain"]}
        settings = settings | {key: settings[key] or value for key, value in textbook.items()}
    if not settings[Key.TARGET]:
        raise InputError("--data needs --target too: the column to predict.")
    return params_from(settings | {Key.PATH: str(table_file or IRIS)})


def _inside(source: Path, folder: Path) -> Path | None:
    source, folder = source.resolve(), folder.resolve()
    return source.relative_to(folder) if source.is_relative_to(folder) else None


def _refuse_to_overwrite(folder: Path, files: dict[Path, bytes], source: Path, data: Path) -> None:
    """A file that is already right is no obstacle, so an interrupted run can be repeated."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a new folder.")
    taken = [path for path, content in files.items() if _differs(folder / path, content)]
    if (folder / data).exists() and not filecmp.cmp(source, folder / data, shallow=False):
        taken.append(data)
    if (folder / f"{data}.dvc").exists() and not (folder / data).exists():
        taken.append(Path(f"{data}.dvc"))
    if taken:
        raise InputError(
            f"{folder} already has {listing(taken)}, and nothing is overwritten. Name a new folder."
        )


def _differs(path: Path, content: bytes) -> bool:
    return path.exists() and (not path.is_file() or path.read_bytes() != content)
