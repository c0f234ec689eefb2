"""Pick k from the mean scores, and estimate how well it will do on new rows."""

from dataclasses import asdict

import numpy as np

from nearkin.archive import read_arrays
from nearkin.files import write_json
from nearkin.pipeline.paths import K_CURVE, OUTCOME, SPLITS, SUMMARY, TALLIES
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_encoded
from nearkin.selection.outcome import conclude
from nearkin.selection.plan import Plan
from nearkin.selection.scores import score
from nearkin.selection.splits import Splits
from nearkin.tables.csv_rows import write_columns

with stage_params("select_k", "sweep") as params:
    splits, plan, tallies = Splits(**read_arrays(SPLITS)), Plan.of(params), read_arrays(TALLIES)
    by_split = tallies["by_split"]
    outcome = conclude(
        read_encoded(), splits, plan, by_split, tallies["by_bundle"], params.select_k
    )
    write_json(asdict(outcome), OUTCOME)
    write_json(outcome.summary(), SUMMARY)
    means = score(by_split[:, outcome.position(plan)[0]], outcome.score).mean(axis=0)
    write_columns({"k": np.array(plan.ks), "score": means.round(12)}, K_CURVE)
