"""The report's text: the answer first, then findings, gaps, sources and the bill."""

from collections.abc import Sequence

from twosource.agent.evidence import checks, conflicts
from twosource.agent.evidence.findings import Answer, Finding, Quote, Table
from twosource.agent.evidence.independence import is_own_page, site_of
from twosource.agent.report.citations import Citations
from twosource.agent.report.markup import escape, link, section, shorten
from twosource.agent.report.places import place_of
from twosource.agent.runtime.run import Run
from twosource.agent.schema import Source, Status, Usage
from twosource.agent.text import figures

WEAKEST_FIRST = ("disputed", "unconfirmed", "confirmed")
LONGEST_TITLE = 70
SUBJECT_CHARS = 40  # a name further into a claim is seldom its subject


class Layout:
    def __init__(self, run: Run, answer: Answer, citations: Citations) -> None:
        self._run = run
        self._answer = answer
        self._citations = citations
        self._say = run.phrase

    def markdown(self, status: Status, notices: list[str], usage: Usage) -> str:
        if status == "failed":
            return escape(" ".join(notices))
        answer = self._answer
        if answer.remark:
            return escape(answer.remark)
        blocks = [
            *([answer.body(self._cite)] if answer.body else self._research(status)),
            self._caveats(status, notices),
            "" if answer.body else self._sources(),
            self._bill(usage),
        ]
        return "\n\n".join(filter(None, blocks))

    def _research(self, status: Status) -> list[str]:
        answer = self._answer
        return [
            *(self._opening(status) if not answer.lead else map(self._claim, answer.lead)),
            self._table(answer.table) if answer.table else "",
            *self._findings(),
            section(
                self._say("conflicts"), [s for d in answer.disputes for s in self._sides(d.sides)]
            ),
            self._gaps(),
            *self._appendices(),
        ]

    def _sources(self) -> str:
        return section(self._say("sources"), list(map(self._source, self._citations.sources())))

    def _cite(self, quote: Quote) -> str:
        return _mark(self._citations.number(quote.page), quote)

    def _opening(self, status: Status) -> list[str]:
        if self._answer.claims:
            return [self._say("no_direct_answer")]
        if status != "nothing_found" or not self._run.queries:
            return []
        # A model wrote some of the queries, so they are checked like any other text of its.
        known = "\n".join([self._run.question, str(self._run.today.year), *self._run.notes])
        queries = [q for q in self._run.queries if not checks.remark_fault(q, known)]
        tried = section(self._say("queries_tried"), [escape(q) for q in dict.fromkeys(queries)])
        return [self._say("nothing_found"), tried]

    def _findings(self) -> list[str]:
        """Sections that have no heading run on under the main one."""
        sections = [each for each in self._answer.sections if each.claims and not each.is_open]
        plain = [*self._answer.findings, *(c for s in sections if not s.heading for c in s.claims)]
        heading = self._say("findings")
        return [
            section(heading, list(map(self._claim, plain)))
            or (f"**{heading}**" if sections else ""),
            *(
                "\n".join(
                    [f"*{escape(s.heading)}*", "", *(f"- {self._claim(c)}" for c in s.claims)]
                )
                for s in sections
                if s.heading
            ),
        ]

    def _gaps(self) -> str:
        gaps = list(map(escape, self._answer.gaps))
        if not (sections := [each for each in self._answer.sections if each.is_open]):
            return section(self._say("gaps"), gaps)
        claims = [self._claim(claim) for each in sections for claim in each.claims]
        missing = [f"{self._say('gaps')}: {gap}" for gap in gaps]
        return section(self._say("open_questions"), claims + missing)

    def _table(self, table: Table) -> str:
        rows = [
            ["", *map(escape, table.columns)],
            ["---"] * (len(table.columns) + 1),
            *(
                [escape(subject), *(self._claim(cell) if cell else "–" for cell in cells)]
                for subject, cells in table.rows
            ),
        ]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def _claim(self, claim: Finding) -> str:
        if claim.verdict:
            return self._verdict(claim, claim.verdict)
        formula = f"({escape(claim.formula)})" if claim.formula else ""
        return _joined(self._cited(claim), formula, self._figures_date(claim), self._label(claim))

    def _sides(self, sides: Sequence[Finding]) -> list[str]:
        def line(side: Finding) -> str:
            older = f", {self._say('older')}" if conflicts.is_outdated(side, sides) else ""
            return f"{self._cited(side.but(opening=''))} ({self._date(side)}{older})"

        return [line(side) for side in sides]

    def _verdict(self, claim: Finding, verdict: str) -> str:
        """The user's own claim, over the quotes that decide it."""
        label = self._label(claim) if verdict == "verified" else ""
        quoted = [Finding(text=f"“{quote.text}”", quotes=(quote,)) for quote in claim.quotes]
        heading = _joined(f"**{self._say(verdict).capitalize()}:**", escape(claim.text), label)
        lines = self._sides(conflicts.newest_first(quoted))
        return "\n".join([heading, *(f"- {line}" for line in lines)])

    def _cited(self, claim: Finding) -> str:
        first = {self._citations.number(quote.page): quote for quote in reversed(claim.quotes)}
        marks = "".join(_mark(number, quote) for number, quote in sorted(first.items()))
        text = f"“{claim.text}”" if self._run.method == "quotes" else claim.text
        return f"{escape(text.removeprefix(claim.opening))} {marks}"

    def _figures_date(self, claim: Finding) -> str:
        """A figure without a year of its own gets its page's date, or the day it was read."""
        found = [figure for figure in figures.find(claim.text) if figure.kind != "name"]
        has_year = any(day.year for figure in found for day in figure.days)
        return f"({self._date(claim)})" if found and not has_year else ""

    def _date(self, claim: Finding) -> str:
        if claim.published:
            return self._say("as_of", date=claim.published)
        return self._say("read_on", date=claim.page.read_at.date())

    def _label(self, claim: Finding) -> str:
        if claim.label == "confirmed":
            return ""
        label = f"[{self._say(claim.label)}]"
        if claim.is_derived:  # it is no surer than its weakest input
            weakest = min(claim.basis, key=lambda fact: WEAKEST_FIRST.index(fact.label))
            return _joined(label, self._label(weakest))
        subject = f"{self._run.question}\n{claim.text[:SUBJECT_CHARS]}"
        if claim.label == "unconfirmed" and is_own_page(subject, claim.page.url):
            return f"{label} ({self._say('own_page')})"
        return label

    def _appendices(self) -> list[str]:
        lists: dict[str, list[str]] = {}
        for appendix in self._answer.appendices:
            lists.setdefault(appendix.heading, []).extend(appendix.lines)
        return [section(heading, sorted(set(lines))) for heading, lines in lists.items()]

    def _caveats(self, status: Status, notices: list[str]) -> str:
        opening = []
        if status == "partial":
            opening = [self._say("partial")]
        elif status == "stopped":
            opening = [self._say("stopped" if self._answer.claims else "stopped_early")]
        return escape(" ".join(opening + notices))

    def _source(self, source: Source) -> str:
        title, site = escape(shorten(source.title, LONGEST_TITLE)), site_of(source.url)
        when = source.published or self._say("read_on", date=source.read_at.date())
        parts = [
            link(title, source.url) if site else title,
            escape(site) if site != source.title else "",
            f"Wayback Machine {source.snapshot}" if source.snapshot else str(when),
        ]
        return f"[{source.number}] {', '.join(filter(None, parts))}"

    def _bill(self, usage: Usage) -> str:
        rejected = len(self._run.rejected)
        parts = [
            self._say("seconds", seconds=f"{usage.seconds:.0f}"),
            self._say("pages_read", count=usage.pages_read) if self._run.method != "data" else "",
            self._say("rejected", count=rejected) if rejected else "",
            self._say("cost_unknown") if usage.cost_usd is None else dollars(usage.cost_usd),
        ]
        return " · ".join(filter(None, parts))


def dollars(amount: float) -> str:
    return f"${amount:.{2 if amount >= 0.1 or not amount else 4 if amount < 0.001 else 3}f}"


def _joined(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _mark(number: int, quote: Quote) -> str:
    place = place_of(quote)
    text = f"[{number}, {place.label}]" if place.label else f"[{number}]"
    return link(text, place.url) if place.url else escape(text)
