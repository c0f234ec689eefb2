"""The answer in words, and as text for a terminal."""

from collections.abc import Sequence

import numpy as np

from nearkin.base.errors import check_lines, wrapped
from nearkin.base.scores import SCORES, amount, percent
from nearkin.data.link import ROW_ORDER
from nearkin.params.sections import Candidate
from nearkin.selection.outcome import Contrast, Outcome
from nearkin.selection.plan import Plan
from nearkin.selection.tallies import BOOSTED_TREND, LAST_TIME, TREND, Tallies

_MOST_KS, _MOST_KS_COMPARED, _MOST_COLUMNS = 20, 8, 5
_MOST_CONTRASTS = 2  # in one sentence
_VARIANT_WORDS = {
    "plain": "every column counts alike",
    "learned": "columns count by how much they tell",
    "adjusted": "columns count by how much they tell, and each neighbour is corrected for how it "
    "differs",
}


def answer_text(outcome: Outcome) -> str:
    parts = (sentence(outcome), variant_sentence(outcome), cost_sentence(outcome))
    return " ".join(filter(None, parts))


def sentence(outcome: Outcome) -> str:
    """Return the answer in words that need no training."""
    score, candidate = outcome.score, outcome.candidate
    value, low, high, guess = map(
        score.text, (outcome.estimate, *outcome.interval, outcome.baseline)
    )
    neighbors = "nearest row" if outcome.best_k == 1 else f"{outcome.best_k} nearest rows"
    if list(candidate.names.values()) != ["plain", "euclidean", "uniform"]:
        neighbors += f" ({candidate_text(candidate)})"
    action = {
        "classes": f"let the {neighbors} decide each label",
        "numbers": f"predict each value from the {neighbors}",
    }[outcome.task]
    words, rows = score_words(outcome), _estimated_rows(outcome)
    expected = (
        f"about {value} of {rows} to be labelled correctly"
        if words == "accuracy"
        else f"{'an' if words[0] in 'aR' else 'a'} {words} of about {value} on {rows}"
    )
    expected += f" (probably between {low} and {high})"
    if outcome.contrasts:
        expected += ": " + "; ".join(
            contrast_text(each, outcome) for each in outcome.contrasts[:_MOST_CONTRASTS]
        )
    return (
        f"Use k = {outcome.best_k}: {action}. Expect {expected}; "
        f"{outcome.baseline_words} would get {guess}."
    )


def contrast_text(contrast: Contrast, outcome: Outcome) -> str:
    """Return both figures, each with the rows that it holds for."""
    name = contrast.column
    if contrast.kind == "year":
        known_rows, new_rows = f"in a known {name}", "in the next one"
    elif contrast.kind == "copies":
        known_rows, new_rows = "on a copy of a known row", "on any other"
    elif contrast.kind == "time" and name == ROW_ORDER:
        known_rows, new_rows = "among the table's rows", "on rows that follow its last"
    elif contrast.kind == "time":
        known_rows, new_rows = f"within the known span of {name}", "after it"
    else:
        known_rows, new_rows = f"for a known {name}", "for a new one"
    known, new = map(outcome.score.text, (contrast.known, contrast.new))
    return f"{known} {known_rows}, and {new} {new_rows}"


def _estimated_rows(outcome: Outcome) -> str:
    if LAST_TIME in outcome.ladder:
        return "the next rows in time"
    is_qualified = any(contrast.kind != "subject" for contrast in outcome.contrasts)
    return "rows like these" if is_qualified else "new rows"


def variant_sentence(outcome: Outcome) -> str:
    """Say which variant won and what it gained, if there was a choice, and what its trend does."""
    score, ladder, winner = outcome.score, outcome.ladder, outcome.candidate
    own, sentences = ladder[winner.rung], []
    if others := [name for name in _VARIANT_WORDS if name in ladder and name != winner.variant]:
        other = max(others, key=lambda name: (name == "plain", float(score.merit(ladder[name]))))
        sentences.append(
            f"The {winner.variant} variant won, in which {_VARIANT_WORDS[winner.variant]}. Its "
            f"{score_words(outcome)} is {score.text(own)}, against {score.text(ladder[other])} "
            f"for the {other} one."
        )
    if winner.boost and BOOSTED_TREND in ladder:
        alone = ladder[BOOSTED_TREND]
        adds = f"and with neighbours {score.text(own)}"
        if score.merit(own - alone) <= 0 or score.text(own) == score.text(alone):
            adds = "so neighbours add nothing to the score"
        sentences.append(
            f"The correction comes from boosted trees. Alone they get {score.text(alone)}, {adds}."
        )
    elif others and TREND in ladder and score.merit(own - ladder[TREND]) <= 0:
        sentences.append(
            f"The trend alone gets {score.text(ladder[TREND])}, so neighbours add nothing."
        )
    return " ".join(sentences)


def cost_sentence(outcome: Outcome) -> str:
    if not (costs := outcome.costs):
        return ""
    text = (
        f"Expect mistakes to cost {amount(costs.expected, 3)} a row, against "
        f"{amount(costs.baseline, 3)} by always saying {costs.fixed_answer}."
    )
    if costs.cutoff:
        text += f" A row is called {costs.sought} once its chance passes {percent(costs.cutoff)}."
    return text


def score_words(outcome: Outcome) -> str:
    is_weighted = outcome.costs and outcome.score.pools_classes
    return f"cost-weighted {outcome.score.words}" if is_weighted else outcome.score.words


def figure_name(key: str) -> str:
    """Return the heading of a score or a rate."""
    words = SCORES[key].words if key in SCORES else key.replace("_", " ")
    return words[0].upper() + words[1:]


def figure_text(key: str, value: float | None) -> str:
    if value is None:
        return ""
    if key in SCORES:
        return SCORES[key].text(value)
    return amount(value, 3) if key in ("cost", "mean_error") else percent(value)


def candidate_text(candidate: Candidate) -> str:
    variant = "" if candidate.variant == "plain" else f"{candidate.rung}, "
    if candidate.log_target:
        variant += "log target, "
    return f"{variant}{candidate.distance} distance, {candidate.weights} weights"


def candidate_labels(plan: Plan) -> list[str]:
    """Name each candidate by what sets it apart."""
    is_one_a_variant = len({tuple(c.names.values()) for c in plan.candidates}) == len(plan.variants)
    labels = []
    for candidate in plan.candidates:
        words = [candidate.variant] if is_one_a_variant or len(plan.variants) > 1 else []
        if not is_one_a_variant:
            words += [candidate.distance, candidate.weights]
        if candidate.boost:
            words.append("boosted")
        if candidate.log_target:
            words.append("log")
        labels.append(" ".join(words))
    return labels


def runs(chosen: Sequence[int], ks: Sequence[int]) -> list[tuple[int, int]]:
    """Return the first and last of each run of `chosen` values that are adjacent in `ks`."""
    edges = np.flatnonzero(np.diff(np.isin(ks, chosen), prepend=False, append=False))
    return [(ks[first], ks[stop - 1]) for first, stop in edges.reshape(-1, 2)]


def runs_text(chosen: Sequence[int], ks: Sequence[int]) -> str:
    return ", ".join(f"{a}" if a == b else f"{a} to {b}" for a, b in runs(chosen, ks))


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Return rows of cells as left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def answer_rows(outcome: Outcome, plan: Plan) -> list[tuple[str, str]]:
    text = outcome.score.text
    low, high = map(text, outcome.interval)
    estimate = f"{text(outcome.estimate)} on {_estimated_rows(outcome)}"
    plateau = f"k = {runs_text(outcome.plateau, plan.ks)} cannot be told from the best"
    return [
        ("best k", f"{outcome.best_k} ({candidate_text(outcome.candidate)})"),
        (score_words(outcome), f"{text(outcome.mean)}, the mean over the splits"),
        ("plateau", plateau if len(outcome.plateau) > 1 else "no other k comes close"),
        ("estimate", f"{estimate} (95% interval {low} to {high})"),
        *(("", contrast_text(contrast, outcome)) for contrast in outcome.contrasts),
        ("baseline", f"{text(outcome.baseline)} by {outcome.baseline_words}"),
    ]


def sweep_text(
    outcome: Outcome, tallies: Tallies, notes: Sequence[str], checks: Sequence[str]
) -> str:
    """Return a compact table of the mean scores, the answer, and the checks."""
    told = " ".join(filter(None, [variant_sentence(outcome), cost_sentence(outcome), *notes]))
    parts = [_means_text(outcome, tallies), aligned(answer_rows(outcome, tallies.plan))]
    return "\n\n".join(filter(None, [*parts, wrapped(told), "\n".join(check_lines(checks))]))


def _means_text(outcome: Outcome, tallies: Tallies) -> str:
    plan, score = tallies.plan, outcome.score
    means, labels = tallies.scores(score).mean(axis=0), candidate_labels(plan)
    winner, best = tallies.position(outcome.candidate, outcome.best_k)
    # Where they would not all fit, the best candidates stand for the rest.
    merits = score.merit(means).max(axis=1)
    merits[winner] = np.inf
    columns = np.sort(np.argsort(-merits, kind="stable")[:_MOST_COLUMNS])
    n_shown = min(len(plan.ks), _MOST_KS_COMPARED if plan.learns else _MOST_KS)
    shown = np.linspace(0, len(plan.ks) - 1, n_shown).round().astype(int)
    rows = [["k", *([labels[at] for at in columns] if len(labels) > 1 else [score.words])]]
    for k in sorted({*shown, best}):
        cells = {
            at: f"{means[at, k]:.4f}" if score.bounds[1] <= 2 else score.text(means[at, k])
            for at in columns
        }
        if plan.ks[k] in outcome.plateau:
            cells[winner] += " best" if k == best else " plateau"
        rows.append([str(plan.ks[k]), *cells.values()])
    return aligned(rows)
