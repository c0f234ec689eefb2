"""The target keeps its classes, or says where they went."""

import pytest

from nearkin import InputError


def test_a_class_read_as_a_missing_value_is_named_with_the_way_to_keep_it(load):
    text = "x,y\n-,+\n0.5,-\n1.5,-\n" + "".join(f"{i * 7 % 11}.25,+\n" for i in range(20))
    with pytest.raises(InputError, match=r"'-' was read as missing \(2 rows\).*load\.not_missing"):
        load(text)
    assert load(text, not_missing=["-"]).labels.names == ("+", "-")
