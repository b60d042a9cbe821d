"""What code knows of each language: the report's fixed phrases, and its small words."""

import re
import tomllib
from collections import defaultdict
from functools import cache, lru_cache
from importlib.resources import files

from pydantic import BaseModel

ENGLISH = "en"
UNKNOWN = "und"

_WORD = re.compile(r"[^\W\d_]+")
_HAN = "\u3400-\u9fff"
_KANA = "\u3041-\u30fa"
_HANGUL = "\uac00-\ud7a3"
_CYRILLIC = "\u0400-\u04ff"
_LATIN_WORD = re.compile("[a-zA-ZÀ-ÖØ-öø-\u024f]+")
# A word of another script, or one character where the script has no spaces.
_OTHER_WORD = re.compile(f"[{_HAN}{_KANA}]|[^\\W\\d_\0-\u02ff\u1e00-\u1eff{_HAN}{_KANA}]+")
_WORDS_A_SIGN = 12  # fewer signs of a language than this in a text are chance
_TELLING_BYTES = 20  # about four words, in any script


class Language(BaseModel, frozen=True):
    stopwords: str
    negations: str
    common: str = ""  # content words that give the language away
    spelling: str = "(?!)"  # a pattern of letters and endings that are typical of its words
    lookalikes: str = ""  # other languages' words that also turn up in this one
    phrases: dict[str, str]


@cache
def known() -> dict[str, Language]:
    """By ISO 639-1 code, English first."""
    found = {
        file.name.removesuffix(".toml"): Language(**tomllib.loads(file.read_text("utf-8")))
        for file in sorted(files(__name__).iterdir(), key=lambda file: file.name)
        if file.name.endswith(".toml")
    }
    return {ENGLISH: found[ENGLISH]} | found


def phrase(language: str, key: str, **values: object) -> str:
    """A fixed phrase in the reader's language, or in English where we lack that language."""
    english = known()[ENGLISH]
    return known().get(language, english).phrases.get(key, english.phrases[key]).format(**values)


@cache
def stopwords(language: str) -> frozenset[str]:
    return frozenset(known().get(language, known()[ENGLISH]).stopwords.split())


@cache
def negations(language: str) -> frozenset[str]:
    return frozenset(known().get(language, known()[ENGLISH]).negations.split())


def guess(text: str) -> str:
    """A text's language, by its script and its small words. Bare Latin keywords are English."""
    return _guess(text[:1500])


@lru_cache(maxsize=512)
def _guess(sample: str) -> str:
    sample = re.sub(r"https?://\S+", " ", sample)
    other = _OTHER_WORD.findall(sample)
    # Names and brands keep their Latin letters in any language, so they do not count.
    latin = [word for word in _LATIN_WORD.findall(sample) if word.islower()]
    english = sum(word.lower() in stopwords(ENGLISH) for word in _LATIN_WORD.findall(sample))
    return _by_script(other) if len(other) > len(latin) + english else _by_words(sample)


def _by_script(words: list[str]) -> str:
    text = " ".join(words).lower()
    han, kana, hangul, cyrillic = (
        len(re.findall(f"[{script}]", text)) for script in (_HAN, _KANA, _HANGUL, _CYRILLIC)
    )
    most = max(han + kana, hangul, cyrillic)
    if most * 2 < sum(map(len, words)):
        return UNKNOWN
    if most == hangul:
        return "ko"
    if most != cyrillic:
        return "ja" if kana * 10 > han else "zh"
    if len(re.findall("[ђјљњћџѓќўәғқңөұү]", text)) * 100 > cyrillic:  # Serbian, Kazakh and others
        return UNKNOWN
    return max(
        ("ru", "uk"), key=lambda code: sum(_signs(word).get(code, 0) for word in text.split())
    )


def _by_words(sample: str) -> str:
    """Another language must outscore English, and with more than words that English has too."""
    words = _telling_words(sample)
    scores: defaultdict[str, float] = defaultdict(float, {ENGLISH: 0})
    possible = {ENGLISH}
    for word in words:
        for code, weight in _signs(word).items():
            scores[code] += weight
            if weight == 1 or not (word.isascii() or _may_be_english(word)):
                possible.add(code)
    if "¿" in sample or "¡" in sample:
        scores["es"] += 2
        possible.add("es")
    best = max((code for code in known() if code in possible), key=scores.__getitem__)
    return best if scores[best] >= max(1, len(words) / _WORDS_A_SIGN) else ENGLISH


def _telling_words(sample: str) -> list[str]:
    """In lower case, and without names and acronyms such as "Les Misérables" and "MIT"."""
    has_case = not (sample.isupper() or sample.istitle())
    found = [
        word
        for sentence in re.split(r"[.!?\n]", sample)
        for position, word in enumerate(_WORD.findall(sentence))
        if not has_case or word.islower() or (position == 0 and word.istitle())
    ]
    return [word.replace("İ", "i").lower() for word in found]


@lru_cache(maxsize=50_000)
def _signs(word: str) -> dict[str, float]:
    """How much a word speaks for each language."""
    listed = [code for code in known() if word in _vocabulary(code)]
    if listed:
        return dict.fromkeys(listed, 0.5 if _may_be_english(word) and listed != [ENGLISH] else 1)
    if word in _lookalikes():
        return {}
    return {code: 0.5 for code, each in known().items() if re.search(each.spelling, word)}


def _may_be_english(word: str) -> bool:
    is_short = len(word) < 3 and word.isascii()
    return is_short or word in _lookalikes() or word in _vocabulary(ENGLISH)


@cache
def _vocabulary(language: str) -> frozenset[str]:
    return stopwords(language) | negations(language) | set(known()[language].common.split())


@cache
def _lookalikes() -> frozenset[str]:
    return frozenset(known()[ENGLISH].lookalikes.split())


def name(code: str) -> str | None:
    """A language's English name, for prompts. None if the code is not a language."""
    from babel import Locale

    return None if code == UNKNOWN else Locale(ENGLISH).languages.get(code)


def named(code: str) -> str | None:
    """The language that a model means by "de", "DE" or "de-AT". None if it is no language."""
    code = code.strip().lower().replace("_", "-").partition("-")[0]
    return code if name(code) else None


def of_text(text: str, said: str) -> str:
    """The language that a model says a text is in, unless its small words plainly say otherwise.

    Small models take a question about Argentina for a Spanish one.
    """
    ours, theirs = guess(text), named(said)
    if theirs not in known() or ours not in known():
        return theirs or ours
    telling = set(_telling_words(text))
    for_ours = telling & stopwords(ours) - stopwords(theirs)
    for_theirs = telling & stopwords(theirs) - stopwords(ours)
    return ours if len(for_ours) > 1 and not for_theirs else theirs


def of_message(text: str, usual: str) -> str:
    """The language of words that no model has read. `usual` is the writer's, where it is known.

    A few words or bare keywords show too little: "東京" may be Chinese, and "CRM 2025" anything.
    """
    ours = guess(text)
    is_telling = ours != ENGLISH and len(text.encode(errors="replace")) >= _TELLING_BYTES
    if ours == UNKNOWN:
        return usual or ENGLISH
    return ours if is_telling or not usual else of_text(text, usual)
