"""`nearkin init`: this same pipeline, in a folder of the user's own."""

import filecmp
import re
import shlex
import shutil
from pathlib import Path

from nearkin.base.errors import InputError, listing, printable, tell
from nearkin.base.files import atomic_write, write_bytes
from nearkin.cli.options import Arguments
from nearkin.cli.repository import put_under_version_control
from nearkin.cli.template import IRIS, params_file, pipeline_files, records, support_files
from nearkin.features.dataset import Dataset
from nearkin.params.file import parse_params
from nearkin.params.sections import Params
from nearkin.params.validate import params_from_arguments
from nearkin.pipeline.paths import PARAMS
from nearkin.selection.draw import split_choice, splits_for
from nearkin.selection.plan import make_plan, with_costs
from nearkin.tables.load import load_table


def run_init(folder: Path, arguments: Arguments) -> None:
    params = _params(arguments)
    source = Path(params.load.path)
    table = load_table(params.load, params.split)
    dataset = with_costs(Dataset.of(table), params.sweep.class_weight)
    splits = splits_for(dataset, params)
    plan = make_plan(dataset, splits, params)

    # DVC reads ${...} in a path as a reference and a backslash as a separator, and cannot record
    # bytes that are not text in this locale.
    data = Path("data/raw", re.sub(r"\$(?=\{)|[\\\ud800-\udfff]", "_", source.name))
    settings = params.model_dump(mode="json")
    values = {key: settings[key.split(".")[0]][key.split(".")[1]] for key in arguments} | {
        "load.path": data.as_posix(),
        "load.target": table.target,
        "sweep.variants": plan.variants,
        "sweep.k_max": plan.ks[-1],
        "evaluate.fixed_k": min(params.evaluate.fixed_k, plan.ks[-1]),
    }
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


def _params(arguments: Arguments) -> Params:
    if not arguments["load.path"][1]:
        target = arguments["load.target"][1] or "Species"
        drop = arguments["load.drop"][1] or ["Id"]
        iris = {"load.path": str(IRIS), "load.target": target, "load.drop": drop}
        iris["sweep.variants"] = arguments["sweep.variants"][1] or ["plain"]
        arguments = arguments | {key: (arguments[key][0], value) for key, value in iris.items()}
    if not arguments["load.target"][1]:
        raise InputError("--data needs --target too: the column to predict.")
    return params_from_arguments(arguments)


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
