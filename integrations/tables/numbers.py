"""Numbers as they are written with either decimal mark."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from twosource.integrations.tables.schema import EXACT

CURRENCY = r"(?:US|[ACR])?\$|[€£¥₹₽₩₺₴]|zł|Kč|kr\.?|USD|EUR|GBP|CHF|JPY|CAD|AUD|PLN|SEK|NOK|DKK|INR"
CURRENCY += r"|RUB|руб\.?|р\.|円|元|원"
_WRITTEN = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{CURRENCY})? ?(?P<inner>[-+(]?)"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]{0,40}[0-9.])?)(?P<power>[eE][-+]?[0-9]{1,2})?"
    rf"(?P<trailing>[-)]?) ?(?P<after>%|{CURRENCY})?"
)
_POINT = re.compile(
    r"([0-9]*|[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.([0-9]*))?"
)
# A final point proves nothing, since "3." is also third.
_COMMA = re.compile(r"([0-9]*|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+)(?:,([0-9]+)|\.)?")
_CODE = re.compile(r"0[0-9]+|\+[0-9 ]{9,}|[0-9]{16,}")
_SIGNS = str.maketrans("−–▲△’￥", "----'¥")  # Japanese accounts mark a loss with a triangle


class Number(NamedTuple):
    """The plain spelling under a decimal point and under a decimal comma, where there is one."""

    point: str | None
    comma: str | None
    unit: str


def is_code(cell: str) -> bool:
    """Ids, postcodes and phone numbers, which would lose digits as numbers."""
    return _CODE.fullmatch(cell) is not None


def read(cell: str) -> Number | None:
    if cell.startswith(EXACT):
        number = read(cell[1:])
        return number and number._replace(comma=number.point)
    if not cell.isascii():
        cell = re.sub("[！-～]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), cell)
        cell = cell.translate(_SIGNS)
    if "\\" in cell[:2]:  # the yen sign of Japanese Windows
        cell = cell.replace("\\", "¥", 1)
    if cell.startswith("(") and cell.endswith(")"):
        cell = "-" + cell[1:-1]
    if not (found := _WRITTEN.fullmatch(cell)):
        return None
    signs = found["sign"] + found["inner"] + found["trailing"]
    if signs not in ("", "+", "-", "()"):
        return None
    sign, power = "-" if signs in ("-", "()") else "", found["power"]
    point = _plain(_POINT.fullmatch(found["digits"]), sign, power)
    comma = _plain(_COMMA.fullmatch(found["digits"]), sign, power)
    if point is None and comma is None:
        return None
    return Number(point, comma, found["before"] or found["after"] or "")


def _plain(parts: re.Match[str] | None, sign: str, power: str | None) -> str | None:
    if not parts or not (parts[1] or parts[2]):
        return None
    whole = parts[1] if parts[1].isdigit() else re.sub("[^0-9]", "", parts[1])
    text = f"{whole.lstrip('0') or 0}.{parts[2] or ''}".rstrip("0").rstrip(".")
    if power:
        text = f"{Decimal(text + power).normalize():f}"
    return text if text == "0" else sign + text
