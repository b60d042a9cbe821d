"""Invented articles about heat pumps, and a search over them.

Most facts stand on one page. Each topic has some that recur across sites, and one of those is
given with two values.
"""

import random
import re
import textwrap
import zlib
from typing import NamedTuple

from standins.web import article

SITES = [f"journal{n}.example" for n in range(61)]
HITS = 10
TOPICS = {  # what is measured, its unit and its usual size
    "costs": ("purchase price", "euros", 9000),
    "savings": ("fuel bill reduction", "euros", 500),
    "noise": ("outdoor sound level", "decibels", 45),
    "emissions": ("carbon dioxide output", "kg", 800),
    "subsidies": ("public grant", "euros", 4000),
    "lifespan": ("working life", "years", 18),
    "installation": ("waiting time", "days", 60),
    "electricity": ("power consumption", "kWh", 4200),
    "maintenance": ("service charge", "euros", 220),
    "winter": ("output loss in frost", "percent", 25),
}
FACT = re.compile(
    r"A survey of (?P<homes>\d+) homes in (?P<town>\w+) found that the typical (?P<measure>[a-z ]+)"
    r" of a heat pump was (?P<value>\d+ \w+) in (?P<year>\d{4})\."
)
FILLER = [
    "Local|Experienced|Cautious|Rural|Younger|Independent|Several|Retired",
    "installers|owners|tenants|engineers|landlords|planners|advisers|builders|neighbours",
    "often discuss|rarely question|still compare|keep reviewing|quietly watch|tend to weigh",
    "the paperwork|old radiators|each estimate|the pipework|their options|the small print",
    "before|while|after|without",
    "choosing|visiting|calling|trusting|paying|meeting|changing",
    "a supplier|the council|a surveyor|their bank|a contractor|the manufacturer",
    "in spring|during renovations|at short notice|on older streets|in larger houses|at weekends",
]
SYLLABLES = "bar cal dor el fen gal har kel lor mar nor pel ros sel tor vel wen yar"


class Article(NamedTuple):
    url: str
    title: str
    topic: str
    snippet: str
    html: str


def library(count: int, size: float = 1, sites: int = len(SITES)) -> list[Article]:
    """`size` multiplies each page's words and its boilerplate."""
    return [_article(n, size, sites) for n in range(count)]


def fact_question(n: int) -> str:
    """One that article `n` answers."""
    fact = next(FACT.finditer(_article(n, 0.1).html))
    return f"What was the typical {fact['measure']} of a heat pump in {fact['town']}?"


def printed_pages(count: int) -> list[str]:
    """A long document's pages, of about 400 words each, in lines."""
    rng, topics = random.Random(0), list(TOPICS)
    pages = (
        [_fact(rng, topics[n % len(topics)]), *(_filler(rng) for _ in range(26))]
        for n in range(count)
    )
    return [textwrap.fill(" ".join(sentences), 95) for sentences in pages]


def find(articles: list[Article], query: str) -> list[Article]:
    """Pages on the topics that a query names come first. `site:` and `-site:` are obeyed."""
    only = re.findall(r"(?<!-)site:([\w.-]+)", query)
    skip = re.findall(r"-site:([\w.-]+)", query)
    sites = {site for site in only or SITES if site not in skip}
    topics = [t for t, (measure, *_) in TOPICS.items() if t in query or measure in query]
    allowed = (each for each in articles if each.url.split("/")[2] in sites)
    return sorted(allowed, key=lambda a: (a.topic not in topics, steady(query + a.url)))[:HITS]


def steady(text: str) -> int:
    """A hash that is the same in every process."""
    return zlib.crc32(text.encode())


def _article(n: int, size: float, sites: int = len(SITES)) -> Article:
    rng, topic = random.Random(n), list(TOPICS)[n % len(TOPICS)]
    paragraphs: list[str] = []
    length = rng.randint(1000, 2900) * size
    while sum(len(paragraph.split()) for paragraph in paragraphs) < length:
        sentences = [_filler(rng) for _ in range(4)]
        sentences.insert(rng.randrange(5), _paragraph_fact(rng, topic, len(paragraphs)))
        paragraphs.append(" ".join(sentences))
    title = f"Heat pump {topic}: a report from {_town(rng)}"
    html = article(title, *paragraphs, published=f"2025-{n % 12 + 1:02}-{n % 28 + 1:02}")
    url = f"http://{SITES[(n + n // len(TOPICS)) % sites]}/articles/{n}"
    return Article(url, title, topic, paragraphs[0][:300], _with_boilerplate(html, size))


def _paragraph_fact(rng: random.Random, topic: str, position: int) -> str:
    if position == 0:
        known = rng.randrange(2)
        is_rival = known == 0 and rng.random() < 0.4
        return _fact(random.Random(f"{topic} {known}"), topic, 1.5 if is_rival else 1)
    return _fact(rng, topic if rng.random() < 0.6 else rng.choice(list(TOPICS)))


def _fact(rng: random.Random, topic: str, factor: float = 1) -> str:
    measure, unit, usual = TOPICS[topic]
    value = round(usual * rng.uniform(0.7, 1.3) * factor)
    return (
        f"A survey of {rng.randint(120, 990)} homes in {_town(rng)} found that the typical "
        f"{measure} of a heat pump was {value} {unit} in {rng.randint(2021, 2024)}."
    )


def _filler(rng: random.Random) -> str:
    return " ".join(rng.choice(slot.split("|")) for slot in FILLER) + "."


def _town(rng: random.Random) -> str:
    return "".join(rng.choices(SYLLABLES.split(), k=3)).capitalize() + rng.choice(["by", "ton"])


def _with_boilerplate(html: str, size: float) -> str:
    """Adds the menus, styles and scripts that are most of a real page's bytes."""
    links, rules, slots = (range(round(usual * size)) for usual in (160, 500, 1150))
    menu = "".join(f'<li class="menu"><a href="/desk/{n}"><b>Desk {n}</b></a></li>' for n in links)
    style = "".join(f".box{n}{{padding:{n}px;border:0}}" for n in rules)
    script = "".join(f"window.slot{n}=function(e){{return track(e,{n})}};" for n in slots)
    return (
        html.replace("</nav>", f"<ul>{menu}</ul></nav>")
        .replace("</style>", f"{style}</style>")
        .replace("</footer>", f"<ul>{menu}</ul></footer><script>{script}</script>")
    )
