"""A PDF set by typst. The report reaches the template as JSON, so none of it is markup."""

from importlib.resources import files
from importlib.util import find_spec

from pydantic import TypeAdapter

from twosource.agent.errors import UsageError
from twosource.agent.report.export.brief import Brief


def require() -> None:
    if find_spec("typst") is None:
        raise UsageError(
            "PDF needs the extra `pdf`: repeat twosource's pip install with [pdf] "
            "(for scripts/twosource, run scripts/environment pdf), or choose html."
        )


def render(brief: Brief) -> bytes:
    import typst

    template = files("twosource.agent.report.export").joinpath("report.typ").read_bytes()
    data = TypeAdapter(Brief).dump_json(brief).decode()
    try:
        return typst.compile(template, sys_inputs={"brief": data}, format="pdf")
    except typst.TypstError as error:
        raise UsageError(f"This report cannot be set as PDF ({error}): choose html.") from None
