"""The characters that Office's symbol fonts draw."""


def _from(first: int, characters: str) -> dict[int, str]:
    return {first + offset: character for offset, character in enumerate(characters)}


_SYMBOL = (
    _from(0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?")
    | _from(0x40, "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_")
    | _from(0x60, "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼")
    | _from(0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…")
    | _from(0xC4, "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑")
    | {0xF2: "∫"}
)
_FONTS = {
    "symbol": _SYMBOL,
    "wingdings": _from(0xFB, "✗✓☒☑")
    | _from(0xDF, "←→↑↓")
    | _from(0xE7, "←→↑↓")
    | {0x20: " ", 0x28: "☎", 0x4A: "☺", 0x4C: "☹", 0x6C: "●", 0x6E: "■", 0x6F: "☐", 0x71: "☐"}
    | {0x78: "☒", 0x9F: "•", 0xA7: "▪", 0xA8: "☐", 0xAB: "★"},
    "wingdings 2": _from(0x4F, "✗✓☒☑☒☒") | {0x20: " ", 0xA3: "☐"},
    "webdings": {0x20: " ", 0x61: "✓", 0x72: "✗"},
}
_PRIVATE = 0xF000  # Office stores a symbol font's codes from here on


def drawn(text: str, font: str) -> str:
    """The text as the font draws it. A symbol that we do not know stays visible as U+FFFD."""
    if (known := _FONTS.get(font.lower())) is None:
        return text
    codes = (ord(c) - _PRIVATE if _PRIVATE <= ord(c) <= _PRIVATE + 0xFF else ord(c) for c in text)
    return "".join(known.get(code, "\ufffd") if code <= 0xFF else chr(code) for code in codes)
