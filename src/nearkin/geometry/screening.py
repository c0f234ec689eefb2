"""Decide on training rows which further readings of a column are worth an axis."""

from collections.abc import Sequence

import numpy as np

from nearkin.data.feature import MISSING_TAG, TAG, Feature
from nearkin.geometry.sample import Sample
from nearkin.splits.related import jagged_share, part_between

# Fewer different numbers than this each get a piece of their own anyway.
_FEWEST_CODES = 8
_LEAST_JAGGED_SHARE = 0.01


def worth_learning(sample: Sample, features: Sequence[Feature]) -> np.ndarray:
    """Return the sample's columns, less texts' own codes and missingness that tells nothing."""
    kept = []
    for column in sample.columns:
        feature = features[column]
        is_useless = feature.kind == "text"
        if feature.part == TAG and feature.categories == ("", MISSING_TAG):
            groups = sample.values[:, column].astype(np.int64)
            outputs = sample.outputs(3)
            centered = outputs - outputs.mean(axis=0)
            is_useless = not any(
                part_between(groups, np.bincount(groups), o, 0.01) for o in centered.T
            )
        if not is_useless:
            kept.append(column)
    return np.array(kept, np.int64)


def may_be_codes(sample: Sample, numbers: np.ndarray, given: np.ndarray) -> dict[int, float]:
    """Return the whole numbers whose effect jumps from one to the next, as postcodes' does.

    Each has the size of its jumps, in standard deviations of the target, up to 1. `given` is the
    sample's rows before they were imputed.
    """
    values, outputs = given[:, numbers], sample.outputs(3).T
    is_whole = ~((np.floor(values) < values) | (abs(values) > 1e15)).any(axis=0)
    found = {}
    for column in numbers[is_whole]:
        present, groups = np.unique(sample.values[:, column].round(), return_inverse=True)
        if not _FEWEST_CODES <= len(present) <= len(groups) / 3:
            continue
        share = max(jagged_share(groups, output) for output in outputs)
        if share > _LEAST_JAGGED_SHARE:
            found[column] = min(share, 1) ** 0.5
    return found
