"""A PDF set by typst. The report reaches the template as JSON, so none of it is markup."""

import json
from dataclasses import asdict
from importlib.resources import files
from importlib.util import find_spec

from twosource.agent.errors import UsageError
from twosource.agent.report.export.document import Document


def require() -> None:
    if find_spec("typst") is None:
        raise UsageError(
            'PDF needs the extra `pdf`: run pip install ".[pdf]" in the checkout, or choose html.'
        )


def render(document: Document) -> bytes:
    import typst

    template = files("twosource.agent.report.export").joinpath("report.typ").read_bytes()
    data = json.dumps(asdict(document), ensure_ascii=False).encode(errors="replace").decode()
    try:
        return typst.compile(template, sys_inputs={"document": data}, format="pdf")
    except typst.TypstError as error:
        raise UsageError(f"This report cannot be set as PDF ({error}): choose html.") from None
