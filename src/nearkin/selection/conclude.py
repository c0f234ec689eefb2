"""Draw the conclusion from a sweep's tallies, with no further search."""

import math

import numpy as np

from nearkin.base.scores import SCORES, Score, tidy
from nearkin.data.classes import Classes
from nearkin.data.dataset import Dataset
from nearkin.params.sections import SelectParams
from nearkin.selection.choose import Choice, pick
from nearkin.selection.estimate import estimate, expected_mix
from nearkin.selection.outcome import Costs, Outcome, harder_baseline
from nearkin.selection.tallies import GUESS, LOG_TREND, TREND, Tallies
from nearkin.splits.splits import Splits


def conclude(
    dataset: Dataset, splits: Splits, tallies: Tallies, params: SelectParams, choice: Choice
) -> Outcome:
    target, plan = dataset.target, tallies.plan
    score = target.score(params.score)

    def mean_of(score: Score) -> float:
        return _mean(score.of(tallies.by_split[score.tally][:, choice.candidate, choice.k]))

    def baselines_by(score: Score) -> dict[str, float]:
        means = map(_mean, score.of(tallies.of_baselines[score.tally])[..., 0].T)
        return dict(zip(tallies.baselines, means, strict=True))

    mix = (
        expected_mix(tallies.by_split[score.tally], target.strata) if score.pools_classes else None
    )
    if mix is not None and dataset.times is not None:  # Such splits are not stratified.
        mix = np.ones_like(mix)
    by_block = tallies.by_block[score.tally]
    expected = estimate(by_block, score, choice.margin, splits.n_validated_units, mix)

    ladder, means = baselines_by(score), tallies.scores(score).mean(axis=0)
    if LOG_TREND in ladder:
        of_log = ladder.pop(LOG_TREND)
        ladder[TREND] = max(of_log, ladder.get(TREND, of_log), key=lambda s: float(score.merit(s)))
    for variant in plan.variants:
        own = means[[candidate.variant == variant for candidate in plan.candidates]]
        ladder[variant] = tidy(own[pick(score.merit(own))])
    baseline = harder_baseline(ladder, score)

    # The estimate pools the splits, and a root of pooled errors exceeds the mean of their roots.
    pooled = tallies.of_baselines[score.tally][:, tallies.baselines.index(baseline), 0].sum(axis=0)
    to_beat = (
        tidy(float(score.of(pooled))) if score.tally in ("errors", "ratios") else ladder[baseline]
    )

    costs = None
    if target.costs:
        accuracy = SCORES["accuracy"]
        right = expected.value if score is accuracy else mean_of(accuracy)
        costs = _costs(
            target.classes.take(splits.validations[0]), right, baselines_by(accuracy)[GUESS]
        )
    return Outcome(
        task=target.task,
        candidate=plan.candidates[choice.candidate],
        best_k=plan.ks[choice.k],
        headline={name: mean_of(SCORES[name]) for name in target.headline},
        score_name=score.name,
        rule=params.rule,
        mean=mean_of(score),
        standard_error=tidy(choice.standard_error),
        plateau=np.array(plan.ks)[choice.plateau].tolist(),
        estimate=tidy(expected.value),
        interval=(tidy(expected.low), tidy(expected.high)),
        baseline=to_beat,
        baseline_words=target.guess_words(score)
        if baseline == GUESS
        else "saying the same as last time",
        ladder=ladder,
        costs=costs,
    )


def _mean(scores: np.ndarray) -> float:
    return tidy(math.fsum(scores) / len(scores))


def _costs(truth: Classes, right: float, right_by_guessing: float) -> Costs:
    """Turn accuracies into costs. Their tallies already weigh each row by its class's cost."""
    weights = truth.class_weights
    at_stake, has_cutoff = weights[truth.values].mean(), len(weights) == 2
    return Costs(
        expected=tidy(at_stake * (1 - right)),
        baseline=tidy(at_stake * (1 - right_by_guessing)),
        fixed_answer=truth.names[truth.fixed_answer],
        sought=truth.names[truth.positive] if has_cutoff else None,
        cutoff=tidy(1 - weights[truth.positive] / weights.sum()) if has_cutoff else None,
    )
