"""Decide which rows stay on one side of a split, by a small sweep ahead of the real one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from nearkin.base.errors import InputError
from nearkin.data.dataset import Dataset
from nearkin.data.link import Link
from nearkin.params.keys import Key
from nearkin.params.validate import params_from
from nearkin.selection.choose import pick
from nearkin.selection.copies import suspected_copies
from nearkin.selection.plan import make_plan
from nearkin.selection.rescoring import STEADY_SCORES, Rescorer, Validated, thinned
from nearkin.selection.setup import SweepSetup, Workers
from nearkin.selection.sweep import predictions_at, sweep
from nearkin.splits.apart import folds, with_groups_apart
from nearkin.splits.order import content_order

if TYPE_CHECKING:
    from nearkin.geometry.learn import LearnedDistance


_N_FOLDS = 3


def copies_that_matter(
    dataset: Dataset, learned: LearnedDistance | None, learns: bool, workers: Workers
) -> Link | None:
    """Return the copies to keep on one side, or else any that may deserve a second figure."""
    links = list(suspected_copies(dataset, learned))
    made = [link for link in links if link.is_applied]
    recurring = [link for link in links if not link.is_applied]
    return worst_to_part(dataset, made, learns, workers) or next(iter(recurring), None)


def worst_to_part(
    dataset: Dataset, groupings: Sequence[Link], learns: bool, workers: Workers
) -> Link | None:
    """Return the grouping whose parting flatters the winner most, if any clearly does.

    Of nested ones that is the coarsest that matters, since it keeps the finer ones whole too.
    """
    if not groupings:
        return None
    target, score = dataset.target, STEADY_SCORES[dataset.target.task]
    try:
        rescorer, usual = _pilot(dataset, learns, workers)
    except InputError:  # The real sweep will say what is wrong with the table.
        return None
    merits = {}
    for number, link in enumerate(groupings):
        try:
            apart = rescorer.validate(with_groups_apart(dataset, link, _N_FOLDS, 0))
        except InputError:  # Too few groups to say.
            continue
        if rescorer.is_clearly_worse(apart, usual):
            merits[number] = float(score.merit(apart.scored(target, score)))
    return groupings[min(merits, key=merits.__getitem__)] if merits else None


def _pilot(dataset: Dataset, learns: bool, workers: Workers) -> tuple[Rescorer, Validated]:
    score = STEADY_SCORES[dataset.target.task]
    params = params_from({Key.VARIANTS: None if learns else ["plain"], Key.BOOST: False})
    splits = thinned(folds(dataset, _N_FOLDS), np.argsort(content_order(dataset)[0]))
    splits = replace(splits, groups=dataset.groups)
    plan = make_plan(dataset, splits, params)
    setup = SweepSetup.of(dataset, splits, plan, workers)
    tallies, kept = sweep(setup, keep=True)
    winner, best = pick(score.merit(tallies.scores(score)).mean(axis=0))
    candidate, k = plan.candidates[winner], plan.ks[best]
    usual = Validated.of(splits, *predictions_at(setup, candidate, [k], kept))
    return Rescorer(setup, candidate, k, score), usual
