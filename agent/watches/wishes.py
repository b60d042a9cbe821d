"""What someone wants done about watches: from a command's short forms, or read by a model."""

import re
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.text import addresses, names
from twosource.agent.watches.records import Watch
from twosource.agent.watches.schedule import known_zone

_ON_ONE = re.compile(r"(?i)(pause|resume|run|remove) #?(\d{1,9})")
_FIELDS = r"[\d*][\d*,/-]*(?: [\d*][\d*,/-]*){2}(?: [\w*][\w*,/#-]*){2}"
_WITH_CRON = re.compile(rf"(?s)(.*?)(?:^|\s+)[\"“`]?((?=.*\*){_FIELDS})[\"”`]?")


class Wish(BaseModel, frozen=True):
    """An empty field leaves the usual value, or for a change the present one."""

    do: Literal["add", "change", "pause", "resume", "run", "remove", "list"]
    number: int = 0
    of: Literal["subject", "answer", "leads"] = "subject"
    subject: str = ""
    count: int = 0
    cron: str = ""
    zone: str = ""
    report: Literal["", "changes", "always"] = ""


READER = Role("watch_wish", "fast", Wish, max_output_tokens=300)


def short_form(text: str) -> tuple[Wish, bool]:
    """Read a command's words by their form. True if that leaves nothing for a model to read."""
    if (text := text.strip()).lower() in ("", "list"):
        return Wish(do="list"), True
    if found := _ON_ONE.fullmatch(text):
        return Wish.model_validate({"do": found[1].lower(), "number": found[2]}), True
    subject, cron = found.groups() if (found := _WITH_CRON.fullmatch(text)) else (text, "")
    if cron and re.fullmatch(r"#?\d{1,9}", subject):
        return Wish(do="change", number=int(subject.lstrip("#")), cron=cron), True
    if subject.lower() in ("", "this", "leads"):
        return Wish(
            do="add", of="leads" if subject.lower() == "leads" else "answer", cron=cron
        ), True
    is_bare_link = addresses.urls(subject) == [subject]
    return Wish(do="add", subject=subject, cron=cron), bool(cron) or is_bare_link


def read(run: Run, text: str, last_question: str, existing: Sequence[tuple[int, Watch]]) -> Wish:
    """Have a model read the words. Raises as the gateway does."""
    said = READER.ask(run, text=text, last_question=last_question, watches=existing)
    subject = checks.tidy(said.subject, text)
    # The subject is searched and its links are read, so it may hold nothing that nobody has said.
    ours = (watch.subject for number, watch in existing if number == said.number)
    known = "\n".join([text, last_question, *ours])
    is_invented = names.stranger(subject, known) or checks.veto(subject[:700], (), known)
    if said.do == "add" and (
        is_invented or set(addresses.urls(text)) - set(addresses.urls(subject))
    ):
        said = said.model_copy(update={"of": "subject"} if addresses.urls(text) else {})
        subject = text
    elif is_invented:
        subject = ""
    return said.model_copy(update={"subject": subject, "zone": known_zone(said.zone)})
