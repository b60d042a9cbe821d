"""Putting changes into words, one item an event, and checking those words like any answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from twosource.agent.evidence import checks
from twosource.agent.evidence.facts import Assessment, Fact
from twosource.agent.evidence.findings import Evidence, Finding
from twosource.agent.evidence.quotes import Quote
from twosource.agent.evidence.statements import Statement, Supported
from twosource.agent.report.document import shorten
from twosource.agent.research.check import check, source_text
from twosource.agent.research.draft import Line, clean
from twosource.agent.runtime.roles import Role
from twosource.agent.runtime.run import Run
from twosource.agent.schema import Label
from twosource.agent.text import languages, words
from twosource.agent.watches.records import Known
from twosource.agent.watches.spotting import Spotted

MOST_ITEMS = 10
QUOTE_CHARS = 300


@dataclass(frozen=True)
class Item:
    """One change, as the reader gets it."""

    statement: Statement
    before: Known | None
    after: Quote | None
    current: tuple[Quote, ...] = ()  # those of its statement's quotes that stand today
    rivals: tuple[Quote, ...] = ()  # other pages that give another value today
    value: str = ""  # the new one, which the label is about

    @property
    def is_worded(self) -> bool:
        """Whether a model has put it into words. Otherwise only its quotes tell of it."""
        return bool(self.current)

    @property
    def url(self) -> str:
        return self.after.page.url if self.after else self.before.url if self.before else ""


class Entry(BaseModel, frozen=True):
    text: str
    value: str = ""
    before: int = 0
    after: list[int]
    also: list[int] = []
    against: list[int] = []
    is_one_report: bool = False


class Bulletin(BaseModel, frozen=True):
    items: list[Entry]
    old_news: list[int] = []


REPORTER = Role("watch_reporter", "strong", Bulletin, max_output_tokens=1500)


def as_quoted(run: Run, change: Spotted) -> Item:
    """Return a change in the page's own words alone."""
    before = Known.of(change.before.text, change.before) if change.before else None
    old, new = (
        shorten(" ".join(quote.text.split()), QUOTE_CHARS) if quote else ""
        for quote in (change.before, change.after)
    )
    key = "watch_passage_changed" if old and new else f"watch_passage_{'new' if new else 'gone'}"
    quotes = (change.after,) if change.after else ()
    return Item(Statement(run.phrase(key, old=old, new=new), quotes), before, change.after)


def in_words(
    run: Run, changes: Sequence[Spotted], found: Evidence, facts: Sequence[Known]
) -> list[Item]:
    """Return the items that are new to the reader. Raises as the gateway does.

    A change on a watched page whose wording fails the checks is still reported, by its quotes.
    """
    replaced = {
        each.before: Known.of(each.before.text, each.before) for each in changes if each.before
    }
    earlier = {
        Finding(quote=known.as_quote(number), claim=known.claim): known
        for number, known in enumerate([*facts, *replaced.values()], 1)
    }
    on_page = {Finding(quote=e.after, claim=e.after.text): e for e in changes if e.after}
    told = {each.quote for each in facts}
    current = [*on_page, *(each for each in found.findings if each.quote.text not in told)]
    gone = [as_quoted(run, each) for each in changes if not each.after]
    if not current:
        return gone
    findings = list(dict.fromkeys([*earlier, *current]))
    assessment = Assessment(Evidence(found.pages, findings), list(map(Fact.of, findings)))
    was = {known: assessment.numbers[finding] for finding, known in earlier.items()}
    said = REPORTER.ask(
        run,
        subject=run.question,
        typed=run.earlier.typed,
        language=languages.name(run.log.language),
        numbers=assessment.numbers,
        known=[each for each, known in earlier.items() if known in facts],
        changes=[
            (e.before and assessment.findings[was[replaced[e.before]]], f)
            for f, e in on_page.items()
        ],
        found=[each for each in findings if each not in on_page and each not in earlier],
    )
    lines = _lines(run, assessment, said.items, {assessment.numbers[each] for each in current})
    asking = run.replace(question=f"What has changed or is new? Watched: {run.question}")
    passed = check(asking, assessment, list(lines)).passed if lines else {}
    worded = (
        _item(run, assessment, earlier, entry, passed[line])
        for line, entry in lines.items()
        if line in passed
    )
    items = list(filter(None, worded))
    covered = {quote for item in items for quote in item.statement.quotes}
    covered |= {each.quote for each in _named(assessment, said.old_news)}
    left = [as_quoted(run, change) for change in on_page.values() if change.after not in covered]
    return [*items, *left, *gone]


def _lines(
    run: Run, assessment: Assessment, entries: Sequence[Entry], current: set[int]
) -> dict[Line, Entry]:
    """Return the entries that rest on something new, and on other quotes than those before."""
    lines: dict[Line, Entry] = {}
    for entry in entries[:MOST_ITEMS]:
        if after := [number for number in entry.after if number in current]:
            current = current - set(after)
            cited = (n for n in (*after, entry.before, *entry.also) if n in assessment.findings)
            text = clean(entry.text, source_text(run, assessment))
            lines[Line(text, tuple(dict.fromkeys(cited)))] = entry.model_copy(
                update={"after": after}
            )
    return lines


def _item(
    run: Run, assessment: Assessment, earlier: dict[Finding, Known], entry: Entry, said: Supported
) -> Item | None:
    """Label an item by the independent pages that the verifier accepted for its new value."""
    old = {finding.quote for finding in earlier}
    now = [quote for quote in said.quotes if quote not in old]
    if not now:
        return None
    stating = [quote for quote in now if not checks.veto(entry.value, [quote])]
    against = (each.quote for each in _named(assessment, entry.against))
    rivals = tuple(quote for quote in against if quote not in old and quote not in now)[:2]
    is_confirmed = assessment.independent(stating)[1:] and not entry.is_one_report
    label: Label = "disputed" if rivals else "confirmed" if is_confirmed else "unconfirmed"
    for quote in old.intersection(said.quotes):
        run.journal.keep(quote.page)
    statement = Statement(
        text=said.text,
        quotes=(*now, *(quote for quote in said.quotes if quote in old)),
        label=label,
        formula="; ".join(each.formula for each in said.sums),
    )
    before = next((earlier.get(each) for each in _named(assessment, [entry.before])), None)
    value = entry.value if words.holds(said.text, entry.value) else ""
    return Item(statement, before, (stating or now)[0], tuple(now), rivals, value)


def _named(assessment: Assessment, numbers: Sequence[int]) -> list[Finding]:
    return [assessment.findings[number] for number in numbers if number in assessment.findings]
