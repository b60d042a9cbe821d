"""A PDF set by typst. The report reaches the template as JSON, so none of it is markup."""

import json
from dataclasses import asdict
from importlib.resources import files
from importlib.util import find_spec

from twosource.agent.errors import UsageError
from twosource.agent.report.document import Document
from twosource.agent.report.export.proofs import proofs
from twosource.agent.schema import Report


def require() -> None:
    if find_spec("typst") is None:
        raise UsageError(
            'PDF needs the extra `pdf`: run pip install ".[pdf]" in the checkout, or choose html.'
        )


def render(report: Report, document: Document) -> bytes:
    import typst

    template = files("twosource.agent.report.export").joinpath("report.typ").read_bytes()
    fields = document.model_dump() | {
        "title": " ".join(report.question.split()),
        "run_id": report.run_id,
        "proofs": {name: asdict(proof) for name, proof in proofs(report, document).items()},
    }
    data = json.dumps(fields, ensure_ascii=False).encode(errors="replace").decode()
    try:
        return typst.compile(template, sys_inputs={"document": data}, format="pdf")
    except typst.TypstError as error:
        raise UsageError(f"This report cannot be set as PDF ({error}): choose html.") from None
