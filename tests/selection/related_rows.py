"""Tables whose rows are related. Each comes with fresh rows for each figure that should be stated.

The fresh rows are keyed "estimate", or else by a column and "known" or "new".
"""

import numpy as np
import pandas as pd

N_ROWS, N_FRESH = 1500, 4000


def rows(rng, n_rows, effect=0.0, noise=0.7, **columns):
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(3), columns=list("abc"))
    frame["y"] = (frame.a + 0.5 * frame.b + effect + rng.normal(0, noise, n_rows)).round(3)
    return frame.assign(**columns)


def shuffled(rng, frame):
    return frame.iloc[rng.permutation(len(frame))].reset_index(drop=True)


def near_copies(rng):
    table = pd.concat([rows(rng, N_ROWS // 5)] * 5)
    table[list("abc")] += rng.normal(0, 0.01, (N_ROWS, 3))
    return shuffled(rng, table), {"estimate": rows(rng, N_FRESH)}


def copies_but_for_noise(rng):
    def with_noise(frame):
        return frame.assign(d=rng.normal(size=len(frame)), e=rng.normal(size=len(frame)))

    table = with_noise(pd.concat([rows(rng, N_ROWS // 5)] * 5))
    return shuffled(rng, table), {"estimate": with_noise(rows(rng, N_FRESH))}


def nested_groups(rng):
    def families(n_rows):
        family, patient = np.arange(n_rows) // 15, np.arange(n_rows) // 3
        effect, d, e = rng.normal(size=(3, n_rows))[:, family]
        d, e = (each + rng.normal(0, 0.1, n_rows) for each in (d, e))
        return rows(rng, n_rows, effect, family_id=family, patient_id=patient, d=d, e=e)

    return shuffled(rng, families(N_ROWS)), {"estimate": families(3 * N_FRESH)}


def crossed_groups(rng):
    of_product, of_customer = rng.normal(size=(2, 5000))

    def sales(n_rows, products, customers):
        product, customer = rng.choice(products, n_rows), rng.choice(customers, n_rows)
        effect = 1.3 * of_product[product] + of_customer[customer]
        size = (of_product[::-1][product]).round(3)
        return rows(rng, n_rows, effect, product_id=product, customer_id=customer, size=size)

    known, new = np.arange(60), np.arange(60, 5000)
    table = sales(N_ROWS, known, known)
    return table, {"estimate": sales(N_FRESH, new, known)}


def towns(rng):
    effects = rng.normal(0, 1.5, 5000)

    def houses(n_rows, first, stop):
        town = rng.integers(first, stop, n_rows)
        return rows(rng, n_rows, effects[town], town=[f"t{each}" for each in town])

    fresh = {("town", "known"): houses(N_FRESH, 0, 60), ("town", "new"): houses(N_FRESH, 60, 5000)}
    return houses(N_ROWS, 0, 60), fresh


def postcodes(rng):
    codes, effects = rng.permutation(80_000) + 10_000, rng.normal(0, 1.5, 5000)

    def houses(n_rows, first, stop):
        at = rng.integers(first, stop, n_rows)
        return rows(rng, n_rows, effects[at], code=codes[at])

    fresh = {("code", "known"): houses(N_FRESH, 0, 60), ("code", "new"): houses(N_FRESH, 60, 5000)}
    return houses(N_ROWS, 0, 60), fresh


def stores_in_time(rng):
    effects, swings = rng.normal(0, 1.5, 2000), rng.normal(size=60).cumsum() / 20

    def sales(stores, weeks):
        store, week = (grid.ravel() for grid in np.meshgrid(stores, weeks))
        date = pd.Timestamp("2024-01-05") + pd.to_timedelta(7 * week, "D")
        effect, names = effects[store] + swings[week], [f"s{each}" for each in store]
        return rows(rng, len(store), effect, store=names, date=date, fuel=week / 10)

    known, later = np.arange(50), np.arange(40, 44)
    fresh = {
        ("store", "known"): sales(known, np.tile(later, 10)),
        ("store", "new"): sales(np.arange(50, 1000), later),
    }
    return sales(known, np.arange(40)), fresh


def years(rng):
    def sales(n_rows, first, stop):
        year = rng.integers(first, stop, n_rows)
        # For classes the next year must be as hard as the last, so a only shifts the other way.
        frame = rows(rng, n_rows, noise=0.5, year=year)
        return frame.assign(a=frame.a - (year - 2020))

    fresh = {
        ("year", "known"): sales(N_FRESH, 2019, 2025),
        ("year", "new"): sales(N_FRESH, 2025, 2026),
    }
    return sales(N_ROWS, 2019, 2025), fresh


def row_order(rng):
    """Slow swings in a column and in the target, which the rows on either side give away."""
    kernel = np.hanning(30) / np.sqrt((np.hanning(30) ** 2).sum())
    d, e, f, effect = (np.convolve(rng.normal(size=6000), kernel, "same") for _ in range(4))
    frame = rows(rng, 6000, 2 * effect, noise=0.3, d=d, e=e, f=f)
    return frame[:N_ROWS], {("row", "new"): frame[N_ROWS:]}


def undated_rows(rng):
    def sales(n_rows):
        day, is_dated = rng.integers(0, 700, n_rows), rng.random(n_rows) > 0.35
        date = (pd.Timestamp("2023-01-01") + pd.to_timedelta(day, "D")).where(is_dated)
        return rows(
            rng, n_rows, np.where(is_dated, day / 300 - 1, rng.normal(0, 2, n_rows)), date=date
        )

    return sales(N_ROWS), {"estimate": sales(N_FRESH)}


KINDS = [
    near_copies,
    copies_but_for_noise,
    nested_groups,
    crossed_groups,
    towns,
    postcodes,
    stores_in_time,
    years,
    row_order,
    undated_rows,
]
