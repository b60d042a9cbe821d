import pytest

from standins.readers import docx
from twosource.agent.leads import audience, short_form

NOTE = (
    "Must have: online shops in Österreich, 20-200 staff\nNice to have: hiring\nExclude: agencies"
)
MARKDOWN = (
    "## Must have\n* online shops in Österreich\n* 20-200 staff\n\n"
    "**Nice to have:** hiring\n**Exclude:** agencies\n"
)
ROWS = [line.split(": ") for line in NOTE.split("\n")]


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def row(cells):
    return f"<w:tr>{''.join(f'<w:tc>{paragraph(cell)}</w:tc>' for cell in cells)}</w:tr>"


SAVED = {
    "plain.txt": NOTE.encode(),
    "windows.txt": NOTE.replace("\n", "\r\n").encode("cp1252"),
    "unicode.txt": NOTE.encode("utf-16"),
    "coloured.txt": f"\x1b[32m{NOTE}\x1b[0m".encode("utf-8-sig"),
    "marked.md": MARKDOWN.encode(),
    "page.html": "".join(f"<p>{line}</p>" for line in NOTE.split("\n")).encode(),
    "lines.docx": docx("".join(map(paragraph, NOTE.split("\n")))),
    "table.docx": docx(f"<w:tbl>{''.join(map(row, ROWS))}</w:tbl>"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_like_the_typed_note(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert short_form.parse(audience.note_in(tmp_path / name)) == short_form.parse(NOTE)
