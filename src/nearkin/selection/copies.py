"""Find copies: rows that lie far nearer to each other than to any other row."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nearkin.base.arrays import dense_ranks, extremes, in_order_of_appearance, with_medians
from nearkin.base.progress import Progress
from nearkin.data.dataset import Dataset
from nearkin.data.link import COPIES, Link
from nearkin.geometry.geometry import Geometry, Space
from nearkin.neighbors.distance import Distance
from nearkin.neighbors.hashing import distinct_rows
from nearkin.neighbors.search import Index, make_requests
from nearkin.splits.suspects import may_flatter

if TYPE_CHECKING:
    from nearkin.geometry.learn import LearnedDistance


# A row's copies are up to so many rows, which are so many times nearer than the next.
_MOST_COPIES, _GAP = 24, 4
# They are worth a measurement if so many rows have one, and so many times more than by nature.
_LEAST_SHARE, _UNNATURAL = 0.05, 4
_N_QUERIES, _FEWEST_SCREENED, _SCREENED_SHARE = 256, 1000, 0.05


class _View(NamedTuple):
    """The table under one distance."""

    rows: np.ndarray  # complete
    place: Callable[[np.ndarray], Space]
    strata: np.ndarray  # (n_rows,): those of one stratum may be alike by nature


class _Nearest(NamedTuple):
    """Each (n_queries, n): a query's nearest rows, itself first."""

    rows: np.ndarray
    distances: np.ndarray

    @property
    def radii(self) -> np.ndarray:
        """The distance of each query's farthest copy, or NaN if it has none."""
        inner = self.distances[:, 1:-1]
        is_edge = self.distances[:, 2:] > _GAP * inner
        return np.fmax.reduce(np.where(is_edge, inner, np.nan), axis=1, initial=np.nan)


def distance_to_screen(dataset: Dataset, learns: bool) -> LearnedDistance | None:
    """Learning shrinks the columns in which copies differ, and so can bring them together."""
    # Rows that differ in time, and in little else, are what later rows will be too.
    if not learns or dataset.times is not None:
        return None
    from nearkin.geometry.learn import learn_distance

    with Progress("Learning a distance"):
        return learn_distance(dataset, with_medians(dataset.values))


def exact_or_near_copies(dataset: Dataset, learns: bool) -> Link:
    """Return the groups for a user who asks to keep copies together, however few they are."""
    exact = in_order_of_appearance(distinct_rows(np.ascontiguousarray(dataset.values)))
    near = suspected_copies(dataset, distance_to_screen(dataset, learns))
    groupings = [exact, *(link.codes for link in near)]
    return Link(COPIES, min(groupings, key=np.max))


def suspected_copies(dataset: Dataset, learned: LearnedDistance | None) -> Iterator[Link]:
    """Yield the groups of copies under each distance in which they are unnaturally many.

    A link is applied if somebody made its copies, so that new rows will not be like them.
    """
    for number, view in enumerate(_views(dataset, learned)):
        found = []
        if number == 0 and _is_unnatural(view, _repeated_share):
            found.append((in_order_of_appearance(_distinct(view.place(view.rows))[1]), True))
        if _is_unnatural(view, _copied_share):
            codes = in_order_of_appearance(_groups(view.place(view.rows)))
            found.append((codes, _seem_made(codes, dataset)))
        for codes, is_applied in found:
            if 2 * np.bincount(codes).max() < len(codes) and may_flatter(dataset, codes):
                yield Link(COPIES, codes, is_guessed=True, is_applied=is_applied)


def _seem_made(groups: np.ndarray, dataset: Dataset) -> bool:
    """Tell near copies from kinds of row that recur: among single rows, in crowds, or by name."""
    sizes = np.bincount(groups)
    if np.mean(sizes > 1) <= 0.5 or np.median(sizes[groups]) > _MOST_COPIES + 1:
        return False
    for column in dataset.values.T:
        codes = dense_ranks(column)
        n_names = codes.max() + 1
        counts_off = np.all(column % 1 == 0) and np.ptp(column) < 2 * n_names
        n_pairs = len(np.unique(groups * n_names + codes)) if counts_off else np.inf
        if n_pairs < 1.5 * len(sizes) and 2 * n_names > len(sizes):
            return False
    return True


def _views(dataset: Dataset, learned: LearnedDistance | None) -> Iterator[_View]:
    complete, no_strata = with_medians(dataset.values), np.zeros(len(dataset))
    lows, highs = extremes(complete)
    factors = (highs > lows) / np.where(dataset.is_category, 1, np.maximum(highs - lows, 1e-150))
    yield _View(complete, lambda rows: Space(rows, factors, dataset.is_category), no_strata)
    if learned and learned.axes:
        axes, scored = learned.axes, learned.complete
        # Learning brings a store's rows together, and those are no copies: the store is a feature.
        categories = [scored[:, at] for at in axes.curves.columns[axes.is_category]]
        strata = max(categories, key=lambda codes: len(np.unique(codes)), default=no_strata)
        yield _View(scored, partial(Geometry(factors, axes).space, dataset=dataset), strata)


def _is_unnatural(view: _View, share_of: Callable[[Space], float]) -> bool:
    """Compare the rows with the same rows shuffled in each column, which repeat only by nature."""
    coordinates, factors, is_category = view.place(view.rows)
    # A random sample would part the copies, but a thin slice of the table keeps them together.
    heights = coordinates @ np.where(is_category, factors / 1000, factors)
    size = max(_FEWEST_SCREENED, int(_SCREENED_SHARE * len(heights)))
    chosen = np.argsort(heights)[max(len(heights) - size, 0) // 2 :][:size]
    chosen = chosen[np.argsort(view.strata[chosen], kind="stable")]
    rows = view.rows[chosen]
    if (share := share_of(view.place(rows))) < _LEAST_SHARE:
        return False
    keys = dense_ranks(view.strata[chosen])[:, None] + np.random.default_rng(0).random(rows.shape)
    shuffled = np.take_along_axis(rows, np.argsort(keys, axis=0), axis=0)
    return share > _UNNATURAL * share_of(view.place(shuffled))


def _repeated_share(space: Space) -> float:
    point_of_row = _distinct(space)[1]
    return float(np.mean(np.bincount(point_of_row)[point_of_row] > 1))


def _copied_share(space: Space) -> float:
    points, point_of_row = _distinct(space)
    queries = point_of_row[:: len(point_of_row) // _N_QUERIES + 1]
    is_repeated = np.bincount(point_of_row)[queries] > 1
    return float((is_repeated | ~np.isnan(_nearest(points, queries).radii)).mean())


def _groups(space: Space) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    points, point_of_row = _distinct(space)
    n_points = len(points.coordinates)
    nearest = _nearest(points, np.arange(n_points))
    radii = nearest.radii
    # Where two sets of copies happen to lie close there is no gap, so the usual radius counts too.
    of_copied = np.where(np.bincount(point_of_row) > 1, np.nan_to_num(radii), radii)
    usual = np.nanmedian(of_copied)
    starts, places = np.nonzero(nearest.distances <= np.fmax(radii, 2 * usual)[:, None])
    links = (np.ones(len(starts), np.bool_), (starts, nearest.rows[starts, places]))
    _, groups = connected_components(coo_array(links, (n_points, n_points)), directed=False)
    return groups[point_of_row]


def _distinct(space: Space) -> tuple[Space, np.ndarray]:
    coordinates = np.ascontiguousarray(space.coordinates)
    firsts, point_of_row = np.unique(distinct_rows(coordinates), return_inverse=True)
    return space._replace(coordinates=coordinates[firsts]), point_of_row


def _nearest(points: Space, queries: np.ndarray) -> _Nearest:
    coordinates, factors, is_category = points
    index = Index(coordinates, factors[None], Distance(1.0, is_category))
    k = min(_MOST_COPIES + 2, len(coordinates))
    nearest = _Nearest(np.empty((len(queries), k), np.int32), np.empty((len(queries), k)))
    placed = coordinates[queries]
    for block in index.blocks(placed, k):
        for part, found in index.search(placed[block], make_requests(np.arange(len(block))), k):
            entries = found.starts[:, None] + np.arange(k)
            nearest.rows[block[part]] = index.rows[found.points[entries]]
            nearest.distances[block[part]] = found.distances[entries]
    return nearest
