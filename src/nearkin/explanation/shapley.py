"""Why a row got its prediction: each column's Shapley value, under the whole model.

The model is asked about mixed rows, which take some columns from the query and the others from a
background row. Every estimate of a Shapley value is a fixed weighted sum of those answers.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from nearkin.base.predictions import Predictions
from nearkin.explanation.background import MOST_ROWS, Background, outputs_at
from nearkin.model.model import Answers, Model
from nearkin.neighbors.threads import Threads

# Past so many columns, those in which a query differs least move together, as one player.
MOST_PLAYERS = 32
_MOST_EXACT_PLAYERS, _EXACT_MIXES, _SAMPLED_MIXES, _FEWEST_ROWS = 5, 1024, 640, 16
_MOST_CELLS = 4_000_000  # of the mixed rows that are held at once


class Reasons(NamedTuple):
    """For classes, these are in the probability of the predicted class."""

    typical: np.ndarray  # (n_queries,): the mean prediction of the background rows
    parts: np.ndarray  # (n_queries, n_columns), which add up to the prediction less that


class _Design(NamedTuple):
    """The mixed rows to ask about, and what each answer adds to each player's value."""

    n_rows: int  # the first so many background rows are used
    donors: np.ndarray  # (n_mixes,): the background row of each
    is_own: np.ndarray  # (n_mixes, n_players): whether it takes the player from the query
    of_mixes: np.ndarray  # (n_mixes, n_players)
    of_donors: np.ndarray  # (n_rows, n_players)
    of_query: np.ndarray  # (n_players,)


def find_reasons(
    model: Model, background: Background, values: np.ndarray, answers: Answers, threads: Threads
) -> Reasons:
    """`answers` is what the model predicted for `values`."""
    dataset, queries = model.dataset, answers.queries
    n_columns = len(dataset.columns)
    design = _design(min(n_columns, MOST_PLAYERS), len(background.rows))
    donors, of_donors = background.values[design.donors], background.outputs[: design.n_rows]
    outputs, totals = _explained_outputs(answers.predictions, bool(dataset.target.names))
    column_of = np.repeat(
        np.arange(n_columns), dataset.sum_by_column(np.ones_like(queries[0], int))
    )

    parts = np.empty((len(queries), n_columns))
    n_cells = (len(donors) + 1) * (queries.shape[1] + of_donors.shape[1])
    for rows in np.array_split(np.arange(len(queries)), _n_batches(len(queries), n_cells)):
        players, shares = _players(model, background, queries[rows])
        is_own = design.is_own[:, players[:, column_of]].swapaxes(0, 1)
        mixed = np.where(is_own, queries[rows, None], donors)
        mixed = np.concatenate([mixed, queries[rows, None]], axis=1)
        found = outputs_at(model, mixed.reshape(-1, queries.shape[1]), threads)
        found = found.reshape(len(rows), len(donors) + 1, -1)
        for row, own, own_players, own_shares in zip(rows, found, players, shares, strict=True):
            of_mixes, of_query = own[:-1, outputs[row]], own[-1, outputs[row]]
            by_player = of_mixes @ design.of_mixes + of_query * design.of_query
            by_player += of_donors[:, outputs[row]] @ design.of_donors
            parts[row] = by_player[own_players] * own_shares
            # Missing values make a probability less sure than that of the filled row.
            is_missing = dataset.sum_by_column(np.isnan(values[row]) * 1.0) > 0
            parts[row] += (totals[row] - of_query) * is_missing / max(is_missing.sum(), 1)
    typical = of_donors.mean(axis=0)[outputs]
    # What is left of a column that the model ignores is rounding.
    is_noise = abs(parts) < 1e-13 * np.maximum(abs(typical), abs(totals))[:, None]
    return Reasons(typical, np.where(is_noise, 0, parts))


def _explained_outputs(predictions: Predictions, is_classes: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return which of the model's outputs is explained for each row, and its value."""
    if not is_classes:
        return np.zeros(len(predictions.values), np.int64), predictions.values
    winners = predictions.values.astype(np.int64)
    return winners, predictions.details[np.arange(len(winners)), winners]


def _n_batches(n_queries: int, n_cells: int) -> int:
    return min(n_queries * n_cells // _MOST_CELLS + 1, n_queries)


def _players(
    model: Model, background: Background, queries: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return (n_queries, n_columns) each column's player, and its share of that player's value."""
    places = np.argsort(background.columns)
    if len(places) <= MOST_PLAYERS:
        return np.tile(places, (len(queries), 1)), np.ones((len(queries), len(places)))
    apart = np.array(
        [_differences(model, query, background.values[:_FEWEST_ROWS]) for query in queries]
    )
    ranks = np.lexsort((np.broadcast_to(places, apart.shape), -apart)).argsort(axis=1)
    is_pooled = ranks >= MOST_PLAYERS - 1
    pooled = is_pooled * (apart + 1e-300)
    shares = np.where(is_pooled, pooled / pooled.sum(axis=1, keepdims=True), 1)
    return np.minimum(ranks, MOST_PLAYERS - 1), shares


def _differences(model: Model, query: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return each column's mean part in the distance from the query to the others."""
    dataset, geometry = model.dataset, model.geometry
    coordinates, factors, is_category = geometry.space(np.vstack([query, others]), dataset)
    steps = abs(coordinates[1:] - coordinates[0])
    by_axis = np.where(is_category, steps > 0, steps).mean(axis=0) * factors
    return dataset.sum_by_column(
        np.bincount(geometry.columns_of_axes(dataset), by_axis, len(query))
    )


@cache
def _design(n_players: int, n_available: int) -> _Design:
    if n_players <= _MOST_EXACT_PLAYERS:
        return _every_subset(n_players, min(_EXACT_MIXES >> n_players, MOST_ROWS, n_available))
    n_rows = max(_SAMPLED_MIXES // (2 * n_players), _FEWEST_ROWS)
    return _some_orders(n_players, min(n_rows, n_available))


def _every_subset(n_players: int, n_rows: int) -> _Design:
    is_in = (np.arange(2**n_players)[:, None] >> np.arange(n_players)) % 2 == 1
    # A player joins so many others with this probability.
    joins = np.array([1 / (n_players * math.comb(n_players - 1, n)) for n in range(n_players)])
    n_others = is_in.sum(axis=1, keepdims=True) - is_in
    weights = np.where(is_in, 1, -1) * joins[n_others] / n_rows
    donors = np.repeat(np.arange(n_rows), len(is_in) - 2)
    is_own, of_mixes = (np.tile(each[1:-1], (n_rows, 1)) for each in (is_in, weights))
    of_donors = np.tile(weights[0], (n_rows, 1))
    return _Design(n_rows, donors, is_own, of_mixes, of_donors, n_rows * weights[-1])


def _some_orders(n_players: int, n_rows: int) -> _Design:
    """Walk from each background row to the query in one order of the players, and in its reverse.

    That is exact where no three columns act together (Mitchell and others, 2022).
    """
    turns = np.random.default_rng(0).random((n_rows, n_players)).argsort(axis=1)
    turns = np.stack([turns, n_players - 1 - turns], axis=1)[:, :, None]
    n_taken = np.arange(n_players + 1)[:, None]
    # (n_rows, 2, n_players + 1, n_players): a player gets the answer after it, less that before.
    weights = ((turns == n_taken - 1) * 1.0 - (turns == n_taken)) / (2 * n_rows)
    is_own, of_mixes = (
        each[:, :, 1:-1].reshape(-1, n_players) for each in (turns < n_taken, weights)
    )
    donors = np.repeat(np.arange(n_rows), 2 * (n_players - 1))
    of_donors, of_query = weights[:, :, 0].sum(axis=1), weights[:, :, -1].sum(axis=(0, 1))
    return _Design(n_rows, donors, is_own, of_mixes, of_donors, of_query)
