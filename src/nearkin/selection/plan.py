"""What a sweep compares, and whether the table allows it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from nearkin.base.errors import InputError, count
from nearkin.base.scores import OF_PROBABILITIES
from nearkin.data.dataset import MAX_BOOSTED_CLASSES, Dataset
from nearkin.data.target import Target
from nearkin.params.choices import VARIANTS, usual_distance
from nearkin.params.fields import Section
from nearkin.params.keys import Key
from nearkin.params.sections import Candidate, Method, ModelSettings, Params, SweepParams, TrendForm
from nearkin.splits.splits import LeaveOneOut, Splits

MAX_PREDICTIONS = 2_000_000_000
MAX_CLASSES = 5_000
MAX_SCORES = 2_000_000
MAX_TALLIES = 100_000_000
# One split's probabilities, which a ranking score needs all at once.
MAX_PROBABILITIES = 100_000_000
# The adjusted variant holds a trend for each row and class.
MAX_TRENDS = 30_000_000
MAX_LEARNED_REFITS = 1_000  # in leave-one-out
# The estimate resamples at least this many blocks of rows, each with tallies of its own.
MIN_BLOCKS = 50
_EVERY_K_UP_TO = 15
_LARGE_K = 32  # This decides speed alone.
# On a smaller table, trees would take most of the time and gain little.
_MOST_ROWS_UNBOOSTED = 4_000


class Plan(Section):
    ks: tuple[int, ...]  # ascending
    candidates: tuple[Candidate, ...]
    method: Method
    tallies: tuple[str, ...]

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(candidate.variant for candidate in self.candidates))

    @property
    def candidate_names(self) -> list[dict[str, Any]]:
        """What tells the candidates apart. A trend's setting is named only if some have it on."""
        used = {
            name for each in self.candidates for name, on in each.trend_form._asdict().items() if on
        }
        return [each.names | each.model_dump(include=used) for each in self.candidates]

    @property
    def learns(self) -> bool:
        return any(VARIANTS[name].is_learned for name in self.variants)

    @property
    def needs_probabilities(self) -> bool:
        return any(tally in OF_PROBABILITIES for tally in self.tallies)

    def shares_search(self, candidate: Candidate, dataset: Dataset, splits: Splits) -> bool:
        """Tell whether one search should serve every split. That takes rows that all see alike."""
        is_refitted = VARIANTS[candidate.variant].is_learned or candidate.distance == "cosine"
        if is_refitted or dataset.has_missing:
            return False
        if isinstance(splits, LeaveOneOut):
            return splits.groups is None
        # Ranks are tallied a whole split at a time, and all the splits might not fit in memory.
        if len(splits) == 1 or "ranks" in self.tallies:
            return False
        # Each split must sift and sort a row's shared candidates again. With a large k, and under
        # two splits to a row, that costs more than the searches that it saves.
        n_sharing = splits.times_validated.sum() / np.count_nonzero(splits.times_validated)
        return not (1 < n_sharing < 2 and self.ks[-1] > _LARGE_K)

    def only(self, candidate: Candidate, ks: Iterable[int]) -> Plan:
        return self.model_copy(update={"candidates": (candidate,), "ks": tuple(sorted(set(ks)))})

    def model_settings(self, candidate: Candidate, k: int) -> ModelSettings:
        return ModelSettings(**dict(candidate), **dict(self.method), k=k)


def make_plan(
    dataset: Dataset,
    splits: Splits,
    params: Params,
    ks: Iterable[int] = (),
) -> Plan:
    """Return the plan that `params` describe, or refuse it before any work is done.

    `ks` take the place of the params' values of k.
    """
    sweep = params.sweep
    variants = sweep.variants or [name for name in VARIANTS if not _bar(name, dataset, splits)]
    candidates = [
        Candidate(
            variant=variant,
            distance=distance,
            p=sweep.p if distance == "minkowski" else 2,
            weights=weights,
            log_target=form.log_target,
            boost=form.boost,
        )
        for variant in dict.fromkeys(variants)
        for form in _trend_forms(variant, variants, sweep, dataset)
        for distance in dict.fromkeys(
            sweep.distances or [usual_distance(VARIANTS[variant], sweep.p)]
        )
        for weights in dict.fromkeys(sweep.weights or [VARIANTS[variant].weights])
    ]
    plan = Plan(
        ks=tuple(sorted(set(ks or _k_values(sweep, variants, int(splits.n_training.min()))))),
        candidates=tuple(candidates),
        method=Method(
            class_weight="balanced" if sweep.class_weight == "balanced" else None,
            ties=sweep.ties,
            scale=params.scale.method,
            impute_k=params.impute.k,
        ),
        tallies=tallies_for(dataset.target, params.select_k.score),
    )
    _check(plan, dataset, splits, "The largest k" if ks else str(Key.K_MAX))
    return plan


def tallies_for(target: Target, score: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys([target.tallies[0], target.score(score).tally]))


def plan_notes(plan: Plan, dataset: Dataset, splits: Splits, params: Params) -> list[str]:
    """Say why variants are missing from a sweep that was to compare them all."""
    omitted = [] if params.sweep.variants else VARIANTS.keys() - plan.variants
    return sorted(
        {f"Not every variant is tried: {_bar(name, dataset, splits)}" for name in omitted}
    )


def _trend_forms(
    variant: str, variants: Iterable[str], sweep: SweepParams, dataset: Dataset
) -> list[TrendForm]:
    if not VARIANTS[variant].is_adjusted:
        if any(VARIANTS[name].is_adjusted for name in variants):
            return [TrendForm()]
        # A form that is asked for where no variant has a trend is refused later.
        return [TrendForm(bool(sweep.log_target), bool(sweep.boost))]
    return [
        TrendForm(log_target, boost)
        for boost in _to_try(sweep.boost, _suits_trees(dataset))
        for log_target in _to_try(sweep.log_target, dataset.target.is_skewed)
    ]


def _suits_trees(dataset: Dataset) -> bool:
    """In a forecast, trees that win on the earlier rows lose on later ones as often as not."""
    return (
        len(dataset) > _MOST_ROWS_UNBOOSTED
        and len(dataset.target.names) <= MAX_BOOSTED_CLASSES
        and dataset.times is None
    )


def _to_try(stated: bool | None, may_help: bool) -> list[bool]:
    if stated is not None:
        return [stated]
    return [False, True] if may_help else [False]


def _k_values(sweep: SweepParams, variants: Iterable[str], n_training: int) -> list[int]:
    usual = max(VARIANTS[name].k_max for name in variants)
    k_max = sweep.k_max or max(min(usual, n_training), sweep.k_min)
    step = sweep.k_step or (1 if usual <= _EVERY_K_UP_TO else "auto")
    if isinstance(step, int):
        return list(range(sweep.k_min, k_max + 1, step))
    ks = [sweep.k_min]
    while ks[-1] < k_max:
        k = ks[-1] + 1 if ks[-1] < _EVERY_K_UP_TO else round(1.25 * ks[-1])
        ks.append(k_max if k > _EVERY_K_UP_TO and 1.1 * k > k_max else k)
    return ks


def _bar(variant: str, dataset: Dataset, splits: Splits) -> str:
    """Return why a variant cannot be swept on this table, if it cannot."""
    n_refits = len(splits) if isinstance(splits, LeaveOneOut) else 0
    if not VARIANTS[variant].is_learned and not len(dataset.plain_features):
        return "the plain variant uses only numbers and categories, and this table has none."
    if VARIANTS[variant].is_learned and n_refits > MAX_LEARNED_REFITS:
        return (
            f"leave_one_out would have to learn a distance {n_refits:,} times, and the limit is "
            f"{MAX_LEARNED_REFITS:,}. Use kfold."
        )
    if VARIANTS[variant].is_adjusted and len(dataset) * dataset.target.n_details > MAX_TRENDS:
        return (
            f"the adjusted variant takes up to {MAX_TRENDS:,} rows times classes, and this table "
            f"has {len(dataset) * dataset.target.n_details:,}. Use the learned variant."
        )
    return ""


def _check(plan: Plan, dataset: Dataset, splits: Splits, k_name: str) -> None:
    target = dataset.target
    if target.n_details > MAX_CLASSES:
        raise InputError(
            f"The target has {target.description}, and the limit is {MAX_CLASSES:,}. Check that "
            "it is the right column, or merge rare classes."
        )
    for candidate in plan.candidates:
        dataset.check_suits(candidate)
    for variant in plan.variants:
        if reason := _bar(variant, dataset, splits):
            raise InputError(f"This sweep is too large: {reason}")
    fewest = splits.n_training.min()
    if plan.ks[-1] > fewest:
        which = "each" if fewest == splits.n_training.max() else "one"
        raise InputError(
            f"{k_name} is {plan.ks[-1]}, but {which} split trains on {count(fewest, 'row')}. "
            f"Lower it to {fewest} or less."
        )
    is_shared = all(plan.shares_search(each, dataset, splits) for each in plan.candidates)
    if isinstance(splits, LeaveOneOut) and not is_shared:
        splits.check_refits()
    rows, numbers = splits.validations[0], splits.scored_in
    n_scored = int(numbers.max()) + 1
    n_candidates = len(plan.ks) * len(plan.candidates)
    most = min(
        MAX_PREDICTIONS // len(rows),
        MAX_SCORES // n_scored,
        MAX_TALLIES // (max(n_scored, MIN_BLOCKS) * target.n_details),
    )
    if plan.needs_probabilities:
        largest_split = int(np.bincount(numbers).max())
        most = min(most, MAX_PROBABILITIES // (largest_split * target.n_details))
    if n_candidates > most:
        raise InputError(
            f"The sweep has {n_candidates:,} candidates (values of k, times variants, distances "
            f"and weightings), but with these rows, classes and splits {most:,} would fit. "
            "Use a larger step between values of k, or fewer splits."
        )
    if "ranks" in plan.tallies:
        n_pairs = np.unique(numbers * len(target.names) + target.values[rows])
        if np.bincount(n_pairs // len(target.names)).min() < 2:
            raise InputError(
                "A split validates rows of only one class, so they cannot be ranked. Use fewer "
                "or larger splits, or another score."
            )
