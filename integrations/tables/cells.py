"""Tidying a cell's text, and the words that stand for missing, true and false."""

import re
import unicodedata

_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!"}
_ERRORS |= {"#н/д", "#дел/0!", "#знач!"}
MISSING = {"", "n/a", "null", "\\n", "-", "--", "–", "—", *_ERRORS}
# In a column of text these are values: NA is also Namibia, and Nan a name.
MISSING_VALUE = MISSING | {"na", "nan", "nat", "none", "nil", "n.a.", "k.a.", "<na>", "?", "."}

TRUTHS = dict.fromkeys(
    ("true", "yes", "wahr", "ja", "vrai", "oui", "да", "истина"), "true"
) | dict.fromkeys(("false", "no", "falsch", "nein", "faux", "non", "нет", "ложь"), "false")

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\u200b\u200e\u200f\ufeff]")
_SPACES = re.compile("[\u00a0\u2009\u202f]")


def tidy(cell: str) -> str:
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    cell = _SPACES.sub(" ", _INVISIBLE.sub("", cell)).replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", cell).strip()
