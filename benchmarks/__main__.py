"""Run the benchmarks, and print their tables as Markdown."""

import argparse
import os
import platform
from pathlib import Path

from benchmarks import (
    accuracy,
    cluster,
    commands,
    estimators,
    growth,
    identifiers,
    large,
    ordinary,
    raw,
    reasons,
    sweeps,
)
from benchmarks.measure import print_table
from benchmarks.tables import Tables

SECTIONS = {
    "accuracy": accuracy.real_tables,
    "hard": accuracy.hard_tables,
    "forest": accuracy.against_one_forest,
    "large": large.large_tables,
    "raw": raw.raw_files,
    "unseen": raw.unseen_files,
    "identifiers": identifiers.identifiers,
    "ordinary": ordinary.ordinary_tables,
    "folds": sweeps.one_five_fold,
    "wide": sweeps.wide_rows,
    "sweep": sweeps.default_settings,
    "splits": sweeps.many_splits,
    "settings": sweeps.other_settings,
    "special": sweeps.special_tables,
    "imputer": estimators.imputer,
    "classifier": estimators.classifier,
    "reasons": reasons.against_tree_explainer,
    "commands": commands.start_up,
    "million": commands.million_rows,
    "growth": growth.tenfold,
    "published": growth.tenfold_published,
    "cluster": cluster.two_workers,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default all")
    parser.add_argument("--data", type=Path, default=os.environ.get("NEARKIN_DATA") or None)
    parser.add_argument("--tables", nargs="*", help="only the tables whose names start so")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    tables = Tables(arguments.data, arguments.tables)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for name in arguments.sections or SECTIONS:
        print(f"\n{name}: {SECTIONS[name].__doc__}\n")
        print_table(SECTIONS[name](tables))


if __name__ == "__main__":
    main()
