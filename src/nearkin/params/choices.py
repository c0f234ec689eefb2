"""The names that settings choose from, with what each one stands for."""

from typing import Literal, NamedTuple

Task = Literal["classes", "numbers"]
DistanceName = Literal["euclidean", "manhattan", "minkowski", "chebyshev", "hamming", "cosine"]
ScaleMethod = Literal["minmax", "standard", "robust", "none"]
Ties = Literal["shared", "first"]
Rule = Literal["best", "one_std_err"]

# Each is a product of the factors that `neighbors.weigh.Weighting` offers.
WEIGHTINGS: dict[str, dict[str, bool]] = {
    "uniform": {},
    "distance": {"inverse": True},
    "triangular": {"tapered": True},
}


class Variant(NamedTuple):
    is_learned: bool
    is_adjusted: bool
    # What a sweep uses where the user states nothing.
    distance: DistanceName
    weights: str
    k_max: int


VARIANTS = {
    "plain": Variant(False, False, "euclidean", "uniform", 15),
    "learned": Variant(True, False, "manhattan", "triangular", 128),
    "adjusted": Variant(True, True, "manhattan", "triangular", 128),
}


def usual_distance(variant: Variant, p: float) -> DistanceName:
    """An exponent with no distance to go with it can only mean Minkowski's."""
    return variant.distance if p == 2 else "minkowski"
