"""Pick k from the mean scores, and estimate how well it will do on new rows."""

from typing import cast

from nearkin.base.atomic import write_json
from nearkin.files.write import write_columns
from nearkin.pipeline.paths import K_CURVE, OUTCOME, SUMMARY, TALLIES, TRIALS
from nearkin.pipeline.scalers import read_split_factors
from nearkin.pipeline.stage import stage_params
from nearkin.pipeline.store import read_kept, read_splits
from nearkin.pipeline.tables import read_encoded
from nearkin.selection.choose import choose, mean_by_candidate
from nearkin.selection.conclude import conclude
from nearkin.selection.setup import SweepSetup
from nearkin.selection.tallies import Tallies
from nearkin.selection.trial import write_trials
from nearkin.selection.trials import run_trials

with stage_params("select_k", "sweep.class_weight", "split.time") as params:
    dataset, splits = read_encoded().with_costs(params.sweep.class_weight), read_splits()
    tallies, score = Tallies.read(TALLIES), dataset.target.score(params.select_k.score)

    means = mean_by_candidate(tallies, score)
    best_k, best_candidate = cast(tuple[int, int], means.idxmax())

    choice = choose(tallies, splits, score, params.select_k.rule, best_k, best_candidate)
    outcome = conclude(dataset, splits, tallies, params.select_k, choice)

    # If rows of a new store, or of a later year, would do clearly worse, the answer says so.
    setup = SweepSetup(dataset, splits, read_split_factors(), tallies.plan)
    trials = run_trials(setup, tallies, choice, score, read_kept(), params.split.time is not False)
    outcome = outcome.with_contrasts(trials)

    write_trials(trials, TRIALS)
    outcome.write(OUTCOME)
    write_json(outcome.summary(), SUMMARY)
    write_columns(outcome.curve(tallies), K_CURVE)
