"""The templates of the charts and the report. Whatever is put into one is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pipelines.render import words


def _printable(value: object) -> object:
    return value if isinstance(value, Markup) else words.printable(value)


_TEMPLATES = Environment(
    loader=PackageLoader("pipelines.render"),
    autoescape=True,
    finalize=_printable,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: object) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(values))
