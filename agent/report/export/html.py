"""One page that needs nothing else: no script, font, style sheet or image."""

from importlib.resources import files

import jinja2

from twosource.agent.report.document import plain
from twosource.agent.report.export import proofs
from twosource.agent.report.export.brief import Brief, is_rtl


def render(brief: Brief) -> bytes:
    folder = files("twosource.agent.report.export")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: folder.joinpath(name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        plain=plain,
        key=proofs.key,
        percent=lambda share: f"{share:.2%}",
        direction=lambda text: "rtl" if is_rtl(text, brief.is_rtl) else "ltr",
    )
    return environment.get_template("report.html").render(brief=brief).encode()
