"""What the user says about leads: these are wrong, and those are customers already."""

import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from twosource.agent.config import Config
from twosource.agent.errors import UsageError
from twosource.agent.leads import audience, customers
from twosource.agent.leads.records import Company
from twosource.agent.report.document import Document, paragraph
from twosource.storage import leads, open_database

COMPANIES_SHOWN = 5
LONGEST_FEEDBACK = 300

_ITEM = r"#?\d{1,4}(?: ?[-–] ?\d{1,4})?"
_NUMBERS = (
    r"(?:(?:leads?|numbers?|nr\.?) )?"
    rf"(?P<numbers>{_ITEM}(?:(?:,? (?:and|or|und|&) |, ?| ){_ITEM})*)"
)
_FORMS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:not|reject|remove|drop|skip|nicht) {_NUMBERS}"
        r"(?:[,:]? (?:because )?(?:they(?: are|'re)|it(?: is|'s)) (?P<why>.+)|[,:] (?P<note>.+))?",
        rf"{_NUMBERS} (?:(?:are|is|sind|ist) (?P<why>.+)"
        r"|(?P<note>(?:do(?:es)?(?: not|n't)) (?:fit|match)|(?:is|are)n't .+))",
    )
]
_CLAUSE = re.compile(r"(?i)(?<=[^\W\d])(?:[,;.] (?:and |but )?| and | but )(?=#?\d)")
_PRAISE = re.compile(
    r"(?i)\b(?:good|great|perfect|fine|ok(?:ay)?|right|correct|best|excellent|interesting"
    r"|promising|ideal|relevant|spot on|nice|useful|favou?rites?|winners?|keepers?|gems?|hot"
    r"|strong|solid|top|fit|match(?:es)?|yes|gut\w*|super|not (?:too )?bad)\b"
)
_DENIED = re.compile(r"(?i)(?:not|no|nicht|keine?)\b(?! (?:too )?bad)")
_FAULT = re.compile(
    r"(?i)\b(?:too|wrong|bad|irrelevant|already|duplicates?|closed|bankrupt|gone|zu|falsch|schon)\b"
    r"|^(?:out|(?:our |existing )+(?:customer|client)s?)$"
)
_KIND = re.compile(
    r"(?i)(?:(?:both|all|just|only) )*"
    r"(?:(?:an?|eine?|in|based in) [\w&-]+(?: [\w&-]+){0,3}|(?:[\w&-]+ ){0,3}[\w-]+(?<![su])s"
    r"|(?-i:[A-ZÄÖÜ][\w-]+))"
)
_OPINION = re.compile(r"(?i)\b(?:i|we|my|our|ours|us|what|like|leads?|prospects?|targets?)\b")
_NO_KIND = re.compile(
    r"(?i)\b(?:not|no|too|wrong|bad|irrelevant|already|ours?|customers?|clients?|duplicates?|same"
    r"|closed|gone|out|nicht|keine?|zu|falsch|schon|kunden?)\b"
)


class Feedback(NamedTuple):
    numbers: tuple[int, ...]
    why: str = ""  # what those companies are, in the user's words


def understand(text: str) -> Feedback | None:
    """Feedback such as "3 and 7 are resellers" or "not 4". Praise and questions are none."""
    line = " ".join(text.replace("’", "'").split()).rstrip(".!")
    if len(line) > LONGEST_FEEDBACK or "?" in line:
        return None
    said = list(filter(None, map(_in_clause, _CLAUSE.split(line))))
    numbers = tuple(dict.fromkeys(number for each in said for number in each.numbers))
    kinds = [each.why for each in said if _is_kind(each.why)]
    return Feedback(numbers, kinds[0] if kinds else "") if numbers else None


def _in_clause(clause: str) -> Feedback | None:
    order, remark = (form.fullmatch(clause) for form in _FORMS)
    match = order or remark
    if match is None or (not order and match["why"] and not _objects(match["why"])):
        return None
    spans = re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", match["numbers"])
    numbers = [n for low, high in spans for n in range(int(low), int(high or low) + 1)]
    why = re.sub(r"(?i)^(?:(?:both|all|just|only|an?|eine?) )+", "", match["why"] or "")
    return Feedback(tuple(numbers), why)


def _objects(why: str) -> bool:
    """A rejection is for good, so it takes a denial, a fault or a plain kind of company."""
    if _DENIED.match(why):
        return True
    is_kind = _KIND.fullmatch(why) and not _OPINION.search(why)
    return bool(_FAULT.search(why) or is_kind) and not _PRAISE.search(why)


def _is_kind(why: str) -> bool:
    return 0 < len(why.split()) <= 5 and not _NO_KIND.search(why)


def reject(config: Config, conversation: str, numbers: tuple[int, ...]) -> Document:
    """Take leads off the list."""
    with open_database(config.data_dir) as db:
        shown = {r.number: r for r in db.wait(leads.companies(db, conversation)) if r.number}
        if unknown := [number for number in numbers if number not in shown]:
            hint = f"choose from 1 to {max(shown)}" if shown else "none has been found here yet"
            raise UsageError(f"There is no lead {unknown[0]}: {hint}.")
        db.wait(leads.reject(db, conversation, numbers))
    names = ", ".join(
        f"{number} ({Company.model_validate_json(shown[number].details).identity.name})"
        for number in numbers
    )
    return Document.of(paragraph(f"Rejected, and off the list: {names}."))


def exclude(config: Config, conversation: str, criterion: str) -> Document:
    return audience.amend(config, conversation, f"Exclude: {' '.join(criterion.split())}")


def exclude_file(
    config: Config, conversation: str, path: Path, column: str | None = None
) -> Document:
    """Saves a list's companies as customers. The reply names the columns and the first of them."""
    found = customers.read(path, column)
    with open_database(config.data_dir) as db:
        db.wait(leads.add_customers(db, conversation, found.keys))
    first = "; ".join(islice(found.companies, COMPANIES_SHOWN))
    more = len(found.companies) - COMPANIES_SHOWN
    noun = "columns" if len(found.columns) > 1 else "column"
    source = f"From {noun} {', '.join(found.columns)}" if found.columns else "From the list"
    lines = [
        f"Understood {found.understood:,} of {found.rows:,} rows, and excluded those companies.",
        f"{source}: {first}{f', and {more:,} more' if more > 0 else ''}".removesuffix(".") + ".",
    ]
    if found.understood < found.rows:
        lines.append("The other rows have no website, work email or company name.")
    if found.unclear:
        titles = ", ".join(f"“{title}”" for title in found.unclear)
        lines.append(f"Not used, since no column there is headed “Company”: {titles}.")
    return Document.of(paragraph(" ".join(lines)))
