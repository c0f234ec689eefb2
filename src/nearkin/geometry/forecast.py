"""Carry a trend in time on past the last training row, as far as that helped in the past."""

import numpy as np

from nearkin.geometry.curves import Curve
from nearkin.geometry.sample import Sample
from nearkin.geometry.trend import Trend

_CUTS = (0.5, 0.7, 0.9)  # as shares of the rows, in order of time


def onward_effect(trend: Trend, sample: Sample, column: int) -> Curve:
    """Return one more effect for the trend, which starts at the last time and rises steadily.

    Only so much of the slope goes on as held after every one of a few cuts, so a rise that has
    begun to turn, as a summer's does, stops.
    """
    assert sample.periods is not None
    times, periods = sample.values[:, column], sample.periods
    last, span = times.max(), np.ptp(times)
    is_time = (trend.effects.columns == column).astype(np.int64)
    others = trend.effects.summed(sample.values, is_time, 2)[:, 0, 0]
    left = sample.center + sample.unit * sample.labels - others
    places = (times - last) / span

    share = min(_share_that_held(places, left, periods, cut) for cut in _CUTS)

    # It goes on for as long again as the rows span, and is level after that.
    rise = share * _slope(places, left)
    return Curve(column, np.array([last, last + span]), np.array([[0], [rise]]))


def _share_that_held(
    times: np.ndarray, values: np.ndarray, periods: np.ndarray, cut: float
) -> float:
    """Return the share of the slope before a cut that best predicts the values after it."""
    is_early = periods <= cut * periods.max()
    if is_early.all() or not is_early.any() or not np.ptp(times[is_early]):
        return 0
    is_latest = periods == periods[is_early].max()
    forecast = _slope(times[is_early], values[is_early]) * (
        times[~is_early] - times[is_latest].mean()
    )
    change = values[~is_early] - values[is_latest].mean()
    return float(np.clip(forecast @ change / (forecast @ forecast or 1), 0, 1))


def _slope(x: np.ndarray, y: np.ndarray) -> float:
    x = x - x.mean()
    return float(x @ y / (x @ x))
