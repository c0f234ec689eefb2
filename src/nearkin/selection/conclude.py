"""Draw the conclusion from a sweep's tallies, with no further search."""

import math

import numpy as np

from nearkin.base.scores import SCORES, Score, tidy
from nearkin.data.classes import Classes
from nearkin.data.dataset import Dataset
from nearkin.params.sections import SelectParams
from nearkin.selection.choose import Choice
from nearkin.selection.estimate import estimate, expected_mix
from nearkin.selection.outcome import Costs, Outcome, harder_baseline
from nearkin.selection.tallies import GUESS, TRENDS, Tallies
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

    ladder = _ladder(baselines_by(score), tallies, score)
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


def _ladder(baselines: dict[str, float], tallies: Tallies, score: Score) -> dict[str, float]:
    """Return the score of each rung. A trend stands at its better scale, a variant at its best."""
    rungs = {name: [mean] for name, mean in baselines.items() if name not in TRENDS.values()}
    for form, name in TRENDS.items():
        if name in baselines:
            rungs.setdefault(TRENDS[form._replace(log_target=False)], []).append(baselines[name])
    means = tallies.scores(score).mean(axis=0)
    for candidate, own in zip(tallies.plan.candidates, means, strict=True):
        rungs.setdefault(candidate.rung, []).extend(own)
    return {name: tidy(own[np.argmax(score.merit(np.array(own)))]) for name, own in rungs.items()}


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
