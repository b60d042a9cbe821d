"""The text of a file that a person saved."""

from twosource.integrations.errors import ServiceError

# What Excel and Notepad write, the likeliest first. A short file often fits several equally well.
ENCODINGS = [
    "utf_8", "cp1252", "cp1251", "cp932", "cp949", "gb18030", "utf_16", "utf_16_le", "utf_16_be",
    "utf_32",
]  # fmt: skip


def decode_file(data: bytes) -> tuple[str, str]:
    """The text and the name of its encoding. Raises ServiceError."""
    from charset_normalizer import from_bytes

    found = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    if not found:
        raise ServiceError("unusable", "It is in an unknown encoding: save it as UTF-8.")
    best = min(
        found,
        key=lambda match: (
            not (match.bom or match.encoding == "utf_8"),
            round(match.chaos, 1),
            min(map(ENCODINGS.index, match.could_be_from_charset)),
        ),
    )
    return str(best).removeprefix("\ufeff"), best.encoding
