"""One page that needs nothing else: no script, font, style sheet or image."""

from importlib.resources import files

import jinja2

from twosource.agent.report.document import Document
from twosource.agent.report.export import proofs
from twosource.agent.schema import Report


def render(report: Report, document: Document) -> bytes:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = files("twosource.agent.report.export").joinpath("report.html").read_text("utf-8")
    values = {"report": report, "document": document, "proofs": proofs.proofs(report, document)}
    return (
        environment.from_string(template).render(key=proofs.key, **values).encode(errors="replace")
    )
