"""The `nearkin` command's arguments. Each command imports its code late, so --help is quick."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from nearkin.base.errors import plain_exits
from nearkin.base.version import __version__
from nearkin.cli.options import settings_from
from nearkin.params.keys import interface
from nearkin.pipeline.paths import MODEL

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

File = Annotated[Path, Argument(metavar="FILE", help="A CSV, workbook, Parquet or ARFF file.")]
Drop = Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave a column out. Repeatable.")]
Keep = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Use a column that would be left out.")
]
Categorical = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Read a column of numbers as categories.")
]
Dates = Annotated[list[str] | None, Option(metavar="COLUMN", help="Read a column as dates.")]
Text = Annotated[list[str] | None, Option(metavar="COLUMN", help="Read a column as free text.")]
DateFormat = Annotated[str | None, Option(metavar="FORMAT", help="Such as %d/%m/%Y.")]
Missing = Annotated[
    list[str] | None, Option(metavar="[COLUMN=]VALUE", help="A value that means missing.")
]
NotMissing = Annotated[
    list[str] | None,
    Option(metavar="[COLUMN=]VALUE", help="A value, such as NA or -99, that is real."),
]
Percent = Annotated[str, Option(metavar="AS", help="3% is 0.03 as a fraction, 3 as a number.")]
Merge = Annotated[str, Option(metavar="WHICH", help="Spellings to merge: slips, case or none.")]
Worksheet = Annotated[str | None, Option(metavar="NAME", help="The worksheet to read.")]
Skip = Annotated[int | None, Option(metavar="N", help="How many rows lie above the table.")]
Header = Annotated[bool | None, Option("--header/--no-header", help="Whether there is a header.")]
Separator = Annotated[str | None, Option(metavar="MARK", help="One character, tab or space.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark: point or comma.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The encoding, such as cp1251.")]
Scale = Annotated[str, Option(metavar="METHOD", help="minmax, standard, robust or none.")]
Task = Annotated[str | None, Option(help="classes or numbers. Default: as the target looks.")]
Variant = Annotated[
    list[str] | None, Option(help="plain, learned or adjusted. Repeatable. Default: all three.")
]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="Rows to keep on one side; or duplicates, or false.")
]
Time = Annotated[
    str | None, Option(metavar="COLUMN", help="Train on earlier rows alone; or row, or false.")
]
Gap = Annotated[
    str, Option(metavar="N", help="Rows, or a time such as 14d, between training and validation.")
]
ClassWeight = Annotated[
    list[str] | None, Option(metavar="CLASS=COST", help="What missing a class costs; or balanced.")
]
LogTarget = Annotated[
    bool | None,
    Option("--log-target/--no-log-target", help="Learn ratios. Default: try both if it is skewed."),
]
Boost = Annotated[
    bool | None,
    Option("--boost/--no-boost", help="Add trees to the trend. Default: try both if it is large."),
]
Score = Annotated[
    str | None,
    Option(
        help="accuracy (default), balanced_accuracy, f1_macro, roc_auc, average_precision, "
        "log_loss or brier. For numbers: rmse (default), mse, mae, r2, rmsle or mape."
    ),
]
Out = Annotated[Path | None, Option(metavar="FILE", help="Where to write. Default: stdout.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]


def main() -> None:
    with plain_exits(), interface("command"):
        try:
            app(prog_name="nearkin")
        except SystemExit as ending:
            if ending.code == 130:  # Typer caught a Ctrl-C.
                raise KeyboardInterrupt from None
            raise


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Exact k-nearest neighbours for tables: which k, how good, and why.

    \b
    Examples:
      nearkin sweep plants.csv --target species
      nearkin init study --data plants.csv --target species
      cd study && dvc repro
      nearkin predict 5.1 3.5 1.4 0.2 --explain
    """
    if version or not context.invoked_subcommand:
        print(f"nearkin {__version__}" if version else context.get_help())
        raise typer.Exit


@app.command()
def sweep(
    context: typer.Context,
    file: File,
    target: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    task: Task = None,
    variant: Variant = None,
    k_min: int = 1,
    k_max: Annotated[int | None, Option(help="Default: 128, or 15 for plain alone.")] = None,
    k_step: Annotated[str | None, Option(metavar="N", help="2 gives odd k; auto widens.")] = None,
    distance: Annotated[
        list[str] | None,
        Option(help="euclidean, manhattan, minkowski, chebyshev, hamming or cosine. Repeatable."),
    ] = None,
    p: Annotated[float, Option(help="The exponent of minkowski.")] = 2,
    weights: Annotated[
        list[str] | None, Option(help="uniform, distance or triangular. Repeatable.")
    ] = None,
    class_weight: ClassWeight = None,
    log_target: LogTarget = None,
    boost: Boost = None,
    ties: Annotated[str, Option(help="shared or first.")] = "shared",
    scale: Scale = "minmax",
    method: Annotated[str, Option(help="repeated, kfold or leave_one_out.")] = "repeated",
    splits: Annotated[int | None, Option(help="Default: 10, or fewer if it is large.")] = None,
    test_size: Annotated[float, Option(help="The share held out by repeated.")] = 0.3,
    folds: Annotated[int, Option(help="The folds in each repeat of kfold.")] = 5,
    stratify: bool = True,
    group: Group = None,
    time: Time = None,
    gap: Gap = "0",
    seed: int = 0,
    score: Score = None,
    rule: Annotated[str, Option(help="best or one_std_err.")] = "best",
    drop: Drop = None,
    keep: Keep = None,
    categorical: Categorical = None,
    dates: Dates = None,
    text: Text = None,
    date_format: DateFormat = None,
    missing: Missing = None,
    not_missing: NotMissing = None,
    percent: Percent = "fraction",
    merge: Merge = "slips",
    sheet: Worksheet = None,
    skip: Skip = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask cluster.")] = None,
    as_json: Json = False,
) -> None:
    """Find the best variant and k for a table, and write nothing.

    \b
    Examples:
      nearkin sweep plants.csv --target species
      nearkin sweep houses.csv --target price
      nearkin sweep churn.csv --target left --score roc_auc --class-weight Yes=5
      nearkin sweep plants.csv --target species --variant plain --distance euclidean,manhattan
    """
    from nearkin.cli.sweep import run_sweep

    run_sweep(file, settings_from(context.params), scheduler, as_json)


@app.command()
def init(
    context: typer.Context,
    folder: Annotated[Path, Argument(metavar="DIR", help="The project's folder.")],
    data: Annotated[Path | None, Option(metavar="FILE", help="Your table. Default: Iris.")] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The column to predict.")] = None,
    task: Task = None,
    variant: Variant = None,
    group: Group = None,
    time: Time = None,
    gap: Gap = "0",
    class_weight: ClassWeight = None,
    log_target: LogTarget = None,
    boost: Boost = None,
    score: Score = None,
    show: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Show a column with each neighbour.")
    ] = None,
    drop: Drop = None,
    keep: Keep = None,
    categorical: Categorical = None,
    dates: Dates = None,
    text: Text = None,
    date_format: DateFormat = None,
    missing: Missing = None,
    not_missing: NotMissing = None,
    percent: Percent = "fraction",
    merge: Merge = "slips",
    sheet: Worksheet = None,
    skip: Skip = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    upgrade: Annotated[
        bool, Option("--upgrade", help="Move a project's stages and params to this version.")
    ] = False,
) -> None:
    """Set up a DVC pipeline around a table.

    \b
    Examples:
      nearkin init demo
      nearkin init study --data plants.csv --target species
    """
    from nearkin.cli.init import run_init
    from nearkin.cli.upgrade import run_upgrade

    if upgrade:
        run_upgrade(folder)
    else:
        run_init(folder, data, settings_from(context.params))


# Unknown options arrive as values, which is how -1.5 gets through.
@app.command(context_settings={"ignore_unknown_options": True})
def predict(
    context: typer.Context,
    values: Annotated[
        list[str] | None, Argument(help='One value a feature, in your units. "?" is missing.')
    ] = None,
    model: Annotated[Path, Option(metavar="FILE", help="The model that dvc repro saved.")] = MODEL,
    file: Annotated[
        Path | None, Option(metavar="FILE", help="A table of rows to predict; - is stdin.")
    ] = None,
    out: Out = None,
    report: Annotated[
        Path | None, Option(metavar="PAGE.html", help="Write a page with a sheet for each row.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Give the reasons, and the nearest rows.")
    ] = False,
    coverage: Annotated[
        float | None,
        Option(metavar="SHARE", help="How often a range, or a set of classes, holds the truth."),
    ] = None,
    as_json: Json = False,
    sheet: Worksheet = None,
    skip: Skip = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
) -> None:
    """Predict new rows.

    With no values, it asks for them on a terminal, or reads rows from a pipe.

    \b
    Examples:
      nearkin predict 5.1 3.5 1.4 0.2 --explain
      nearkin predict --file new.csv --out predicted.csv
      nearkin predict --file new.csv --report sheets.html
    """
    from nearkin.cli.predict import run_predict

    settings = settings_from(context.params)
    run_predict(model, values or [], file, out, report, explain, as_json, coverage, settings)


@app.command()
def impute(
    context: typer.Context,
    file: File,
    out: Out = None,
    k: Annotated[int, Option(help="How many donors fill a missing value.")] = 5,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The label, which must not guide the filling.")
    ] = None,
    scale: Scale = "minmax",
    drop: Drop = None,
    keep: Keep = None,
    categorical: Categorical = None,
    dates: Dates = None,
    text: Text = None,
    date_format: DateFormat = None,
    missing: Missing = None,
    not_missing: NotMissing = None,
    percent: Percent = "fraction",
    merge: Merge = "slips",
    sheet: Worksheet = None,
    skip: Skip = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
) -> None:
    """Fill a table's missing values from the nearest rows.

    \b
    Examples:
      nearkin impute people.csv --out filled.csv
      nearkin impute pima.csv --out filled.csv --target Outcome --missing Glucose=0
    """
    from nearkin.cli.impute import run_impute

    run_impute(file, settings_from(context.params), out)
