"""One page that needs nothing else: no script, font, style sheet or image."""

from importlib.resources import files

import jinja2

from twosource.agent.report.export.document import Document


def render(document: Document) -> bytes:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = files("twosource.agent.report.export").joinpath("report.html").read_text("utf-8")
    return environment.from_string(template).render(document=document).encode(errors="replace")
