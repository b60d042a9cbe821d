"""Writes raised and lowered text so that it cannot merge with a figure: $49¹ is not $491."""

import re

CURRENCY = r"(?:[$€£¥₹₩₽₺]|\b(?:USD|EUR|GBP|CHF|CAD|AUD|kr|zł)\b)"
CONTEXT = 24  # characters on each side that decide
_RAISED = str.maketrans("0123456789+-−–n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻ⁿ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_UNIT = re.compile(r"(?:(?<![^\W\d])(?:[kcdmµn]?m|ft|in|yd|mi|[a-zA-Z])|\))$")


def superscript(text: str, before: str, after: str, may_be_cents: bool = True) -> str:
    """Return raised text as cents, as a power, or as a mark that stands apart."""
    mark = text.strip()
    if may_be_cents and _are_cents(mark, before, after):
        return cents(mark, before)
    if re.fullmatch(r"[-+−–]?\d+|n", mark):
        is_power = re.search(r"(?<![\d.,])(?:10|\d)$", before) or _UNIT.search(before)
        if is_power and not re.search(rf"{CURRENCY}\s?\d+$", before):
            return mark.translate(_RAISED)
        return note_mark(mark, after)
    if mark[:1].isdigit() and not before[-1:].isspace():
        return note_mark(mark, after)
    # "40ᵐ" is a note and not 40 million. Romance ordinals are written alike, and lose little.
    is_letter_note = before[-1:].isdigit() and len(mark) == 1 and mark.isalpha()
    return f" [{mark}]" if is_letter_note and mark not in "eo" else text


def note_mark(mark: str, after: str) -> str:
    """Return a footnote's mark, kept raised and apart from the text on both sides."""
    return f" {mark.translate(_RAISED)}{' ' if after[:1].isalnum() else ''}"


def subscript(text: str, before: str, after: str, may_be_cents: bool = True) -> str:
    if may_be_cents and _are_cents(text, before, after):
        return cents(text, before)
    return text.translate(_LOWERED) if before[-1:].isdigit() else text


def cents(text: str, before: str) -> str:
    """Return two small digits with the decimal sign that the price before them needs."""
    if before[-1] in ".,":
        return text[-2:]
    if not text.isdigit():
        return text
    return f",{text}" if re.search(r"\.\d{3}$", before) else f".{text}"


def has_currency(before: str, after: str) -> bool:
    return bool(re.search(rf"{CURRENCY}\s?[\d.,]+$", before) or re.match(rf"\s*{CURRENCY}", after))


def _are_cents(text: str, before: str, after: str) -> bool:
    if not re.fullmatch(r"[.,]?\d\d", text):
        return False
    if not re.search(r"\d[.,]?$", before) or re.search(r"[.,]\d\d?$", before):
        return False
    is_power_or_year = re.search(r"(?<![\d.,])(?:10|2|(?:19|20)\d\d)$|[.,]$", before)
    return has_currency(before, after) or not is_power_or_year
