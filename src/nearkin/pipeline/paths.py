"""The pipeline's files. Relative, because an experiment may run in a copy of the project."""

from pathlib import Path

PARAMS = Path("params.yaml")
# In a project that `nearkin init` made: the build of nearkin that its results come from.
STAMP = Path("nearkin.version")

_DERIVED = Path("data/derived")
TABLE = _DERIVED / "table.parquet"
ABOUT = _DERIVED / "about.npz"
COLUMNS = _DERIVED / "columns.csv"
FACTORS = _DERIVED / "factors.npz"
SCALER = _DERIVED / "scaler.json"
ENCODED = _DERIVED / "encoded.npz"
MAPPING = _DERIVED / "mapping.json"
IMPUTED = _DERIVED / "imputed.csv"
FILLS = _DERIVED / "fills.npz"
SPLITS = _DERIVED / "splits.npz"
NEEDED = _DERIVED / "needed.json"
PREDICTIONS = _DERIVED / "predictions.npz"
TALLIES = _DERIVED / "tallies.npz"
OUTCOME = _DERIVED / "outcome.json"
TRIALS = _DERIVED / "trials.npz"
FINDINGS = _DERIVED / "findings.npz"
VALIDATION = _DERIVED / "validation.csv"

SWEEP_SCORES = Path("metrics/sweep.csv")
SUMMARY = Path("metrics/summary.json")
CLASS_SCORES = Path("metrics/classes.csv")
FEATURES = Path("metrics/features.csv")
CUTOFFS = Path("metrics/cutoffs.csv")
BY_VALUE = Path("metrics/by.csv")
MODELS = Path("metrics/compare.csv")
TEST_SCORES = Path("metrics/test.json")
TEST_DETAILS = Path("metrics/test_details.json")
MODEL = Path("models/model.nearkin")

PLOTS = Path("plots")
K_CURVE = PLOTS / "k_curve.csv"
CONFUSION = PLOTS / "confusion.csv"
CHARTS = PLOTS / "predictions.csv"
REPORT = PLOTS / "report.html"
