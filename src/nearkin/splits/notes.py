"""Tell the user how the splits were drawn."""

import numpy as np

from nearkin.base.errors import count, listing
from nearkin.data.dataset import Dataset
from nearkin.data.link import ROW_ORDER
from nearkin.params.keys import Key
from nearkin.splits.splits import Splits


def split_notes(dataset: Dataset, splits: Splits) -> list[str]:
    """Say how the rows are tied together, and what some splits cannot score or use."""
    notes, target = [], dataset.target
    if choice := split_choice(dataset):
        notes.append(choice)
    n_validated = target.classes.take(splits.validations[0]).sizes
    if unscored := [name for name, n in zip(target.names, n_validated, strict=False) if not n]:
        notes.append(f"Too rare to hold out, so always in training: class {listing(unscored)}.")
    if dataset.has_missing:
        known = zip(dataset.features, ~np.isnan(dataset.values).T, strict=True)
        if names := [
            f.name for f, own in known if not f.of and not splits.training_sums(own).all()
        ]:
            notes.append(
                f"Left out of the splits whose training rows have no value in it: {listing(names)}."
            )
    return notes


def split_choice(dataset: Dataset) -> str:
    """Return one line on the groups and the time that the splits respect, if there are any."""
    parts, overrules = [], []
    if (time := dataset.time) and time.is_applied:
        order = "the order of the rows" if time.column == ROW_ORDER else time.column
        parts.append(f"run forward in time by {order}")
        if time.is_guessed:
            parts[-1] += ", since rows near in time are alike"
            overrules.append(Key.TIME.turn_off)
    if (group := dataset.group) and group.is_applied:
        sizes, overrule = np.bincount(group.codes), Key.GROUP.turn_off
        if group.names_subjects:
            n_groups = count(len(sizes), "group")
            parts.append(f"keep each {group.column}'s rows on one side ({n_groups})")
            overrule += f", or {Key.KEEP} to {group.column}"
        else:
            share = (sizes[group.codes] > 1).mean()
            parts.append(f"keep copies on one side: {share:.0%} of rows have a copy or a near copy")
        if group.is_guessed:
            overrules.append(overrule)
    advice = f" To overrule, {'; or '.join(overrules)}." if overrules else ""
    return f"The splits {', and '.join(parts)}.{advice}" if parts else ""
