from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nearkin.base.errors import InputError
from nearkin.cli.template import params_file
from nearkin.params.file import parse_params, read_params
from nearkin.params.keys import Key
from nearkin.params.sections import Params
from nearkin.params.validate import validated

SHIPPED = Path(__file__).parents[1] / "params.yaml"


def edited(tmp_path, old, new):
    assert old in SHIPPED.read_text()
    (tmp_path / "params.yaml").write_text(SHIPPED.read_text().replace(old, new))
    return read_params(tmp_path / "params.yaml")


def test_the_shipped_file_holds_the_defaults():
    shipped = read_params(SHIPPED)
    as_plain = {"k_max": 15, "k_step": 1, "distances": ["euclidean"], "weights": ["uniform"]}
    assert shipped == Params(load=shipped.load, split={"n_splits": 10}, sweep=as_plain)


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ("k_max:", "kmax:", "sweep.kmax is not a setting. Did you mean k_max?"),
        ("target:", "traget:", "load.traget is not a setting. Did you mean target?"),
        ("sweep:", "swep:", "swep is not a setting. Did you mean sweep?"),
        ("k_min: 1", "k_min: 20", "sweep.k_min is 20, above sweep.k_max, which is 15."),
        ("k_max: 15", "k_max: 2.5", "sweep.k_max is 2.5, but it should be a whole number."),
        ("k_max: 15", "k_max: true", "sweep.k_max is 'true', but it should be a whole number."),
        ("k_min: 1", "k_min:", "sweep.k_min is empty, but it should be a whole number."),
        ("k_step: 1", "k_step: often", "sweep.k_step is 'often', but it should be a whole number"),
        (
            "[plain]",
            "[learnt]",
            "sweep.variants is 'learnt', but it should be 'plain', 'learned' or",
        ),
        ("class_weight: null", "class_weight: {a: -5}", "sweep.class_weight is {'a': '-5'}, but"),
        ("test_size: 0.3", "test_size: 30", "split.test_size is 30, but it should be less than 1."),
        ("[euclidean]", "[euclid]", "sweep.distances is 'euclid', but it should be 'euclidean',"),
        ("[euclidean]", "[]", "sweep.distances is [], but it should list at least one value."),
        ("seed: 0", "seed: 0\n  seed: 1", 'found duplicate key "seed"'),
        ("[Id]", "[Id", "is not valid YAML"),
        ("[Id]", "[???]", "put text with punctuation in quotes"),
        ("[Id]", "[2024-01-31]", "put 2024-01-31 in quotes"),
        ("files: []", "files: x.csv", "Write `files: [x.csv]`."),
        ("files: []", "files:", "Write `files: []`."),
        ("files: []", "files: [a@b.csv]", "DVC allows no @"),
    ],
)
def test_a_fault_is_one_line_that_names_its_cause(tmp_path, old, new, sentence):
    with pytest.raises(InputError) as caught:
        edited(tmp_path, old, new)
    assert sentence in str(caught.value)
    assert "\n" not in str(caught.value)


def test_values_are_read_as_dvc_reads_them(tmp_path):
    assert edited(tmp_path, "Species", "no").load.target == "no"
    assert edited(tmp_path, "seed: 0", "seed: 010").split.seed == 10
    assert edited(tmp_path, "test_size: 0.3", "test_size: 1e-1").split.test_size == 0.1
    assert edited(tmp_path, "[Id]", "[smoker?, on, 12:30]").load.drop == ("smoker?", "on", "12:30")
    assert edited(tmp_path, "[Id]", "['null', 250.10]").load.drop == ("null", "250.10")


AWKWARD = ["???", "smoker?", "no", "null", "~", "010", "1e3", "2024-01-31", "a: b", "a #b", "", "="]


@settings(max_examples=50)
@given(st.lists(st.sampled_from(AWKWARD) | st.text(max_size=6), min_size=1, max_size=3))
@example(AWKWARD)
def test_any_text_is_written_so_that_dvc_and_nearkin_read_it_back(texts):
    from dvc.utils.serialize import parse_yaml

    values = {"target": texts[0], "drop": texts, "missing": {texts[-1]: texts}}
    text = params_file({f"load.{key}": value for key, value in values.items()}).decode()
    assert values.items() <= parse_yaml(text, "params.yaml")["load"].items()
    assert values.items() <= parse_params(text)["load"].items()


KEYS = [
    (section, key)
    for section, field in Params.model_fields.items()
    for key in field.annotation.model_fields
]
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(SCALARS, inner, max_size=2)
)


@settings(max_examples=300)
@given(st.sampled_from(KEYS), VALUES)
def test_any_value_is_accepted_or_refused_by_its_key(place, value):
    section, key = place
    values = {"load": {"path": "a.csv", "target": "y"}}
    values.setdefault(section, {})[key] = value
    try:
        params = validated(Params, values)
    except InputError as error:
        assert f"{section}.{key}" in str(error)
    else:
        assert Params.model_validate(params.model_dump()) == params


def test_every_alias_names_a_param():
    sections = Params(load=read_params(SHIPPED).load).model_dump()
    params = {f"{section}.{name}" for section, values in sections.items() for name in values}
    assert {key.path for key in Key} - params == {Key.K.path}
