"""Read params.yaml."""

from pathlib import Path

from nearkin.errors import InputError
from nearkin.params.sections import Params
from nearkin.params.validate import validated


def read_params(path: Path) -> Params:
    # DVC reads YAML 1.2 with this library. PyYAML would disagree with it on `no` and `010`.
    from ruamel.yaml import YAML

    try:
        values = YAML(typ="safe", pure=True).load(path)
    except OSError:
        raise
    except Exception as error:  # The parser's constructors raise errors of many types.
        reason = " ".join(str(error).split("\n\n")[0].split())
        raise InputError(f"{path} is not valid YAML: {reason}.") from None
    return validated(Params, values)
