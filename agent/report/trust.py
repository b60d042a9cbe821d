"""Showing trust: a line for the value that was asked, and compact marks on the others."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby

from twosource.agent.evidence.statements import Rival, Statement, Trust
from twosource.agent.report.answer import Cite
from twosource.agent.report.document import Line, joined, line, shorten
from twosource.agent.schema import Label

Say = Callable[..., str]  # gives a fixed phrase in the reader's language
Signs = dict[Label, str]

STANDINGS: dict[Label, str] = {  # the phrase for each label of a value
    "confirmed": "two_sources",
    "unconfirmed": "one_source",
    "disputed": "sources_disagree",
}
SIGNS: Signs = {"confirmed": "✓", "unconfirmed": "†", "disputed": "‡"}
FEWEST_FOR_WORDS = 4  # single-source values, from which a sentence takes the place of their marks
QUOTE_CHARS = 220


def signs_for(statements: Iterable[Statement]) -> Signs:
    """Return a section's marks. Where most values have one source, the others get them."""
    labels = [mark.label for statement in statements for mark in statement.marks]
    lone = labels.count("unconfirmed")
    usual = (
        "unconfirmed" if lone >= FEWEST_FOR_WORDS and lone * 3 >= len(labels) * 2 else "confirmed"
    )
    return {label: sign for label, sign in SIGNS.items() if label != usual}


def marked(statement: Statement, signs: Signs) -> str:
    text = statement.text
    for mark in reversed(statement.marks):
        text = text[: mark.end] + signs.get(mark.label, "") + text[mark.end :]
    return text


def in_words(statements: Sequence[Statement], say: Say) -> str:
    """Return the sentence that stands for the marks of a mostly single-source section, if any."""
    if "unconfirmed" in signs_for(statements):
        return ""
    has_ticks = any(mark.label == "confirmed" for each in statements for mark in each.marks)
    return say("mostly_one_source" if has_ticks else "all_one_source")


def legend(sections: Iterable[Sequence[Statement]], say: Say, said: Collection[Label]) -> str:
    """Return the meaning of each mark that is used, unless a line has `said` it already."""
    used = {
        mark.label
        for statements in sections
        for signs in [signs_for(statements)]
        for statement in statements
        for mark in statement.marks
        if mark.label in signs and mark.label not in said
    }
    labels: tuple[Label, ...] = ("unconfirmed", "disputed")
    return " · ".join(
        f"{SIGNS[label]} {say(f'legend_{label}')}" for label in labels if label in used
    )


def verdict(trust: Trust, say: Say, cite: Cite) -> Line:
    """Return the line for the value that was asked: how it stands, and what other pages say."""
    end = trust.other_end if trust.label == "confirmed" else None
    value = (
        line(trust.value, " / ", end.value, " ", _marks(end, cite)) if end else line(trust.value)
    )
    key = STANDINGS[trust.label]
    if trust.label == "unconfirmed" and (trust.is_withheld or trust.first_hand):
        key = "withheld" if trust.is_withheld else "own_site"
    standing = say("two_sources_near" if end else key)
    if value:
        opening = line(SIGNS[trust.label], " ", value, ": ", standing)
    elif trust.label == "confirmed":  # a tick that names nothing would vouch for all above it
        opening = line()
    else:
        sign = f"{SIGNS[trust.label]} " if has_sign(trust) else ""
        opening = line(sign + standing[:1].upper() + standing[1:])
    others = [r for r in trust.rivals if not r.is_told and r != end]
    return joined([opening, _others(trust, others, say, cite)], " ")


def has_sign(trust: Trust) -> bool:
    """Tell whether the line for the value asked opens with its mark, and so explains it."""
    return bool(trust.value) or trust.label == "unconfirmed"


def dispute(trust: Trust, rivals: Sequence[Rival], say: Say, cite: Cite) -> Line:
    """Return both sides of a disagreement on some other value."""
    ours = line(trust.value or trust.statement.text, " ", _marks(trust, cite))
    topic = f"{trust.topic[:1].upper()}{trust.topic[1:]}: " if trust.topic else ""
    return line(topic, ours, "." if trust.value else "", " ", _others(trust, rivals, say, cite))


def _others(trust: Trust, rivals: Sequence[Rival], say: Say, cite: Cite) -> Line:
    def key(rival: Rival) -> str:
        return rival.relation if rival.relation in ("older", "newer", "scope", "doubt") else "other"

    sentences = []
    for kind, group in groupby(sorted(rivals, key=key), key):
        sides = list(group)
        is_one = kind == "other" and len(sides) == 1 and len(_marks(sides[0], cite)) == 1
        said = joined((_side(trust, rival, cite) for rival in sides), "; ")
        sentences.append(line(say("other_page" if is_one else f"{kind}_pages"), " ", said, "."))
    return joined(sentences, " ")


def _side(trust: Trust, rival: Rival, cite: Cite) -> Line:
    quote = (rival.quotes or rival.statement.quotes)[0]
    value = "" if rival.relation == "scope" else rival.value  # only its quote says which scope
    said = value or f"“{shorten(' '.join(quote.text.split()), QUOTE_CHARS)}”"
    # A page's date explains the difference only if it lies on the right side of ours.
    theirs, ours = quote.page.dated, trust.statement.published
    is_dated = theirs and rival.relation in ("older", "newer")
    if theirs and ours and rival.relation == "older":
        is_dated = theirs < max(q.page.dated or ours for q in trust.statement.quotes)
    return line(said, f" ({quote.page.dated})" if is_dated else "", " ", _marks(rival, cite))


def _marks(side: Trust | Rival, cite: Cite) -> Line:
    """Cite the pages that give this side's value, and not those for the rest of its sentence."""
    giving = {mark.source for mark in cite(Statement("", side.quotes))}
    return tuple(mark for mark in cite(side.statement) if mark.source in giving or not giving)
