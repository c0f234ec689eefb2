"""The rules of docs/definition.md, the slow and obvious way. It shares no code with nearkin."""

import math
from collections import Counter

import numpy as np

TOLERANCE = 1e-9


def spreads(train, categorical, scale):
    """Return what to divide each column's differences by; None for a column that is ignored."""
    result = []
    for j, column in enumerate(train.T):
        known = column[~np.isnan(column)]
        if len(known) == 0 or (scale != "none" and known.min() == known.max()):
            result.append(None)
        elif scale == "none" or j in categorical:
            result.append(1.0)
        else:
            known = known - np.median(known)
            quartiles = np.percentile(known, 75) - np.percentile(known, 25)
            by_method = {"minmax": np.ptp(known), "standard": known.std(), "robust": quartiles}
            result.append(by_method[scale] or np.ptp(known))
    return result


def differences(train, query, divisors, categorical):
    columns = [
        np.sign(abs(train[:, j] - query[j]))
        if j in categorical
        else abs(train[:, j] - query[j]) / d
        for j, d in enumerate(divisors)
        if d is not None
    ]
    return np.array(columns or [np.zeros(len(train))]).T


def cosine_distances(train, query, divisors, categorical, origins):
    """Return 1 - cos as half the squared chord, which keeps its digits near 0."""
    columns = []
    for j, divisor in enumerate(divisors):
        column = np.append(train[:, j], query[j])
        if divisor is not None and j in categorical:
            columns += [1.0 * (column == code) for code in np.unique(train[:, j])]
        elif divisor is not None:
            columns.append((column - origins[j]) / divisor)
    rows = np.array(columns or [np.zeros(len(train) + 1)]).T
    is_zero = ~rows.any(axis=1)
    rows[~is_zero] /= abs(rows[~is_zero]).max(axis=1, keepdims=True)
    rows[~is_zero] /= np.linalg.norm(rows[~is_zero], axis=1, keepdims=True)
    found = ((rows[:-1] - rows[-1]) ** 2).sum(axis=1) / 2
    return np.where(is_zero[:-1] | is_zero[-1], 1, found * (found > 5e-15))


def distances(train, query, divisors, categorical, distance, p):
    apart = differences(train, query, divisors, categorical)
    if distance == "hamming":
        return (apart > 0).mean(axis=1)
    largest = apart.max(axis=1)
    if distance == "chebyshev":
        return largest
    p = {"euclidean": 2, "manhattan": 1}.get(distance, p)
    return largest * ((apart / np.where(largest > 0, largest, 1)[:, None]) ** p).sum(axis=1) ** (
        1 / p
    )


def shares(found, k, ties="shared"):
    """Return how much of a vote each row has."""
    kth = np.sort(found)[k - 1]
    nearer = found < kth * (1 - TOLERANCE)
    tied = np.flatnonzero(~nearer & (found <= kth * (1 + TOLERANCE)))
    result = nearer.astype(float)
    if ties == "first":
        result[tied[: k - nearer.sum()]] = 1
    else:
        result[tied] = (k - nearer.sum()) / len(tied)
    return result


def weighed(found, k, weights="uniform", ties="shared"):
    votes = shares(found, k, ties)
    if weights == "distance":
        return votes * (found == 0) if found.min() == 0 else votes * (found.min() / found)
    if weights == "triangular" and not votes.all():
        horizon, kth = found[votes == 0].min(), np.sort(found)[k - 1]
        if horizon <= kth * (1 + TOLERANCE):  # Under `ties: first`, the tie itself is the horizon.
            is_nearer = found < kth * (1 - TOLERANCE)
            if not is_nearer.any():
                return votes
            horizon, votes = found[~is_nearer].min(), 1.0 * is_nearer
        return votes * (horizon - found) / horizon
    return votes


def mean(found, labels, k, weights="uniform", ties="shared"):
    votes = weighed(found, k, weights, ties)
    return math.fsum(votes * labels) / math.fsum(votes), votes / votes.sum()


def election(found, labels, k, weights="uniform", class_weight=None, ties="shared", sizes=None):
    """Return the winning label, and each label's share of the vote."""
    sizes = sizes or Counter(labels.tolist())
    votes = weighed(found, k, weights, ties)
    totals = {label: votes[labels == label].sum() for label in sizes}
    if class_weight == "balanced":
        totals = {label: total / sizes[label] for label, total in totals.items()}
    leaders = [label for label in sizes if totals[label] >= max(totals.values()) * (1 - TOLERANCE)]
    if ties == "shared":
        nearest = {label: found[(labels == label) & (votes > 0)].min() for label in leaders}
        leaders = [x for x in leaders if nearest[x] <= min(nearest.values()) * (1 + TOLERANCE)]
        leaders = [x for x in leaders if sizes[x] == max(sizes[other] for other in leaders)]
    return min(leaders), {label: total / sum(totals.values()) for label, total in totals.items()}


def impute(train, queries, k=5, categorical=(), scale="minmax", weights="uniform"):
    divisors = spreads(train, categorical, scale)
    filled = queries.copy()
    for row, j in np.argwhere(np.isnan(queries)):
        known = train[~np.isnan(train[:, j])]
        if len(known) == 0:
            continue
        apart = differences(known, queries[row], divisors, categorical)
        n_shared = (~np.isnan(apart)).sum(axis=1) * any(d is not None for d in divisors)
        usable = n_shared > 0
        found = np.sqrt(np.nansum(apart**2, axis=1)[usable] / n_shared[usable])
        values, sizes = known[usable, j], Counter(known[:, j].tolist())
        n_donors = min(k, len(values))
        if j in categorical and n_donors:
            filled[row, j] = election(found, values, n_donors, weights, sizes=sizes)[0]
        elif j in categorical:
            filled[row, j] = min(sizes, key=lambda code: (-sizes[code], code))
        elif n_donors:
            filled[row, j] = mean(found, values, n_donors, weights)[0]
        else:
            filled[row, j] = known[:, j].mean()
    return filled


def predict(
    train, labels, queries, ks, categorical=(), scale="minmax", distance="euclidean", p=2, **rules
):
    """Return the predictions (n_queries, n_ks), and each query's shares at the last k.

    Labels that are floats are averaged, and any others vote.
    """
    divisors = spreads(train, categorical, scale)
    centers = {"minmax": np.nanmin, "standard": np.nanmean, "robust": np.nanmedian}
    origins = np.zeros(len(divisors))
    if distance == "cosine" and scale != "none":
        origins = centers[scale](train, axis=0)
    train, queries = (impute(train, rows, 5, categorical, scale) for rows in (train, queries))
    predictions, last_shares = [], []
    for query in queries:
        if distance == "cosine":
            found = cosine_distances(train, query, divisors, categorical, origins)
        else:
            found = distances(train, query, divisors, categorical, distance, p)
        if labels.dtype.kind == "f":
            rules.pop("class_weight", None)
            predictions.append([mean(found, labels, k, **rules)[0] for k in ks])
            continue
        results = [election(found, labels, k, **rules) for k in ks]
        predictions.append([winner for winner, _ in results])
        last_shares.append([results[-1][1][label] for label in sorted(results[-1][1])])
    return np.array(predictions), np.array(last_shares)
