import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from nearkin.base.errors import InputError
from nearkin.columns.kinds import typed_values
from nearkin.columns.match import feature_values, label_values
from nearkin.columns.read_table import read_table
from nearkin.data.feature import Feature, display_value
from nearkin.data.reading import Reading
from nearkin.files.read import read_sheet

SIZE = Feature("Petal Size", missing=("-999", "unknown"))
ZONE = Feature("zone", "category", ("1", "NA", "North East"))
WET = Feature("wet", "boolean", ("no", "yes"))
FEATURES = [SIZE, ZONE, WET]
TRAINING_NAMES = ["Id", "Petal Size", "y", "zone", "wet"]


def test_columns_are_matched_by_name_in_any_order_and_case(saved):
    sheet = read_sheet(saved("WET,extra,Zone,petal_size\nyes,7,north  east,2.5\n"))
    assert feature_values(sheet, FEATURES)[0].tolist() == [[2.5, 2, 1]]


@pytest.mark.parametrize("row", ["2.5,1,yes", "9,2.5,a,1,yes", "9,2.5,1,yes"])
def test_rows_with_no_header_are_matched_by_position(saved, row):
    values, _ = feature_values(read_sheet(saved(row)), FEATURES, TRAINING_NAMES, "y")
    assert values.tolist() == [[2.5, 0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Petal Size,zoen,wet\n1,1,no\n", "no column zone.*Did you mean zoen"),
        ("1,2\n", "2 columns and no header"),
        ("Petal Size,zone,wet\n1,1,no\nbig,1,no\n", "row 3, column Petal Size: 'big'"),
    ],
)
def test_rows_that_do_not_fit_the_model_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        feature_values(read_sheet(saved(text), ["wet"]), FEATURES)


@pytest.mark.parametrize(
    ("feature", "text", "value"),
    [
        (SIZE, " -2.5 ", -2.5),
        (SIZE, "2,5", 2.5),
        (SIZE, "1e3", 1000),
        (SIZE, "NA", np.nan),
        (SIZE, "Unknown", np.nan),
        (SIZE, "-999.0", np.nan),
        (ZONE, "1.0", 0),
        (ZONE, "na", 1),
        (ZONE, "South", -1),
        (ZONE, "", np.nan),
        (WET, "TRUE", 1),
        (WET, "0", 0),
    ],
)
def test_a_value_reads_the_same_typed_or_in_a_file(saved, feature, text, value):
    sheet = read_sheet(saved(f'n,{feature.name}\n1,"{text}"\n'), [feature.name])
    np.testing.assert_equal(feature_values(sheet, [feature])[0][0, 0], value)
    np.testing.assert_equal(typed_values(text, [feature])[0], value)


@pytest.mark.parametrize("text", ["about 5", "inf", "1e200", "1,234", "1_0"])
def test_a_typo_names_the_feature_and_the_value(text):
    with pytest.raises(InputError, match=f"Petal Size: '{text}'"):
        typed_values(text, [SIZE])[0]


def test_values_are_shown_as_the_user_would_write_them():
    pairs = [(1700000009.0, SIZE), (0.1 + 0.2, SIZE), (2.0, ZONE), (np.nan, ZONE)]
    assert [display_value(*pair) for pair in pairs] == ["1700000009", "0.3", "North East", "?"]


def test_test_labels_may_be_unseen_or_absent(saved):
    sheet = read_sheet(saved("x,Y\n1,B\n2,z\n3,\n4,none\n"))
    labels = label_values(sheet, "y", ["None", "b"], (), Reading())
    np.testing.assert_equal(labels, [1, -1, np.nan, 0])


def test_read_table_types_every_column_and_drops_none(saved):
    frame = read_table(saved("id;code;x;wet;same\n9007199254740993;007;1,5;yes;a\n2;010;?;no;a\n"))
    expected = {
        "id": [9007199254740993, 2],
        "code": ["007", "010"],
        "x": [1.5, np.nan],
        "wet": ["yes", "no"],
        "same": ["a", "a"],
    }
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected))


def test_the_modules_for_one_row_import_nothing_heavy():
    code = (
        "import sys, nearkin.columns.kinds, nearkin.data.table, nearkin.data.target;"
        "sys.exit('pyarrow' in sys.modules or 'pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
