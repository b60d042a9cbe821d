import pytest

from twosource.integrations.decoding import decode
from twosource.integrations.errors import ServiceError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content_type", ["", "text/html", "text/html; charset=iso-8859-1", "text/html; charset=UTF-8"]
)
def test_unicode_is_never_garbled(encoding, content_type):
    for text in [
        "| ✓ | ✗ |",
        "£49",
        "BMW −20 °C",
        "1+1-2 +AGE- ~{ab~}",
        "x,1\n" * 60_000 + "Köln",
        "",
    ]:
        assert decode(text.encode(encoding), content_type).text == text


@pytest.mark.parametrize(
    ("text", "encoding", "content_type"),
    [
        ("It costs £49.", "cp1252", ""),
        ("item,price\nTea,£3", "cp1252", "text/csv; charset=nonsense"),
        ("£49", "cp1252", "text/html; charset=windows-1252"),
        ("5 € für „Große“", "cp1252", 'text/html; Charset="ISO-8859-1"'),
        ("名前,年齢\n田中,30", "cp932", ""),
        ("髙橋 C:\\資料", "cp932", "text/html; charset=Shift_JIS"),
        ("<meta charset=shift_jis><p>髙橋さんの資料は C:\\資料 にあります。", "cp932", "text/html"),
        ("東京", "iso2022_jp", "text/plain; charset=iso-2022-jp"),
        ("<meta charset=iso-2022-jp><p>東京", "iso2022_jp", "text/html; charset=utf-8"),
        ("It costs £49.", "cp1252", "text/html; charset=utf-8"),
        ("Имя;Возраст\nИван;30", "cp1251", ""),
        ("<meta charset=windows-1250><p>Łódź", "cp1250", "text/html"),
    ],
)
def test_older_encodings(text, encoding, content_type):
    assert decode(text.encode(encoding), content_type).text == text


def test_binary_data_is_refused():
    with pytest.raises(ServiceError, match="not a text"):
        decode(bytes(range(256)))
