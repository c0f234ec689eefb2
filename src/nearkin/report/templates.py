"""The pages' templates, which escape all that they are given."""

import base64
import json

import jinja2

from nearkin.base.errors import count
from nearkin.base.scores import amount, percent

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("nearkin.report", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(
    amount=amount,
    percent=percent,
    count=count,
    png=lambda image: "data:image/png;base64," + base64.b64encode(image).decode(),
    as_yaml=lambda value: json.dumps(value, ensure_ascii=False),
)
