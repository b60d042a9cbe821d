"""An Office equation, written on one line."""

import re

from twosource.integrations.documents import raised
from twosource.integrations.documents.archive import Element, attribute, tag

_SIMPLE = re.compile(r"[\w.,]*|\([^()]*\)")


def linear(element: Element) -> str:
    """The equation as one would type it: 3/4, x², √(a+b)."""

    def part(name: str) -> str:
        return "".join(map(linear, element.iterchildren(f"{{*}}{name}")))

    def setting(name: str, default: str) -> str:
        found = element.find(f"{{*}}{kind}Pr/{{*}}{name}")
        return default if found is None else attribute(found)

    match kind := tag(element):
        case "t":
            return element.text or ""
        case "f":  # the spaces keep the whole number of 1¾ out of the numerator
            return f" {_grouped(part('num'))}/{_grouped(part('den'))} "
        case "sSup" | "sSub" | "sSubSup":
            return part("e") + _below(part("sub")) + _above(part("sup"))
        case "sPre":
            return f" {_below(part('sub'))}{_above(part('sup'))} {part('e')}"
        case "limLow" | "limUpp":
            return part("e") + (_below if kind == "limLow" else _above)(part("lim"))
        case "rad":
            return f"{_above(part('deg'))}√{_grouped(part('e'))}"
        case "nary":
            return f"{setting('chr', '∫')}{_below(part('sub'))}{_above(part('sup'))} {part('e')}"
        case "func":
            return f"{part('fName')} {part('e')}"
        case "d":
            inner = setting("sepChr", "|").join(map(linear, element.iterchildren("{*}e")))
            return setting("begChr", "(") + inner + setting("endChr", ")")
    separator = {"m": "; ", "eqArr": "; ", "mr": ", "}.get(kind, "")
    return separator.join(filter(None, map(linear, element.iterchildren("{*}*"))))


def _grouped(text: str) -> str:
    text = text.strip()
    return text if _SIMPLE.fullmatch(text) else f"({text})"


def _above(text: str) -> str:
    return raised(text) if re.fullmatch(r"[-−+]?\d*", text) else f"^{_grouped(text)}"


def _below(text: str) -> str:
    return text and f"_{_grouped(text)}"
