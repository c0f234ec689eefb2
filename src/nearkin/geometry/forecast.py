"""Carry a trend in time on past the last training row, as far as that helped in the past."""

import numpy as np

from nearkin.geometry.curves import Curve
from nearkin.geometry.sample import Sample
from nearkin.geometry.trend import Trend


def carried_forward(trend: Trend, sample: Sample, column: int) -> Trend:
    """Return the trend with one more effect, which starts at the last time and rises steadily.

    A line is fitted to the first two thirds of the time. The share of its slope that best
    predicts the last third is the share of the whole slope that goes on.
    """
    assert sample.periods is not None
    times, periods = sample.values[:, column], sample.periods
    last, span = times.max(), np.ptp(times)
    is_time = (trend.effects.columns == column).astype(np.int64)
    others = trend.effects.summed(sample.values, is_time, 2)[:, 0, 0]
    left = sample.center + sample.unit * sample.labels - others
    places = (times - last) / span

    is_early = periods <= periods.max() * 2 // 3
    if is_early.all() or not np.ptp(places[is_early]):
        return trend
    is_latest = periods == periods[is_early].max()
    forecast = (
        _slope(places[is_early], left[is_early]) * (places - places[is_latest].mean())[~is_early]
    )
    change = left[~is_early] - left[is_latest].mean()
    share = np.clip(forecast @ change / (forecast @ forecast or 1), 0, 1)

    # It goes on for as long again as the rows span, and is level after that.
    rise = share * _slope(places, left)
    onward = Curve(column, np.array([last, last + span]), np.array([[0], [rise]]))
    return trend._replace(effects=trend.effects.plus(onward))


def _slope(x: np.ndarray, y: np.ndarray) -> float:
    x = x - x.mean()
    return float(x @ y / (x @ x))
