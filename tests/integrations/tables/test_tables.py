import datetime as dt
import json
import zipfile

import openpyxl
import pytest
from typer.testing import CliRunner

from twosource.bots.cli import app
from twosource.integrations import tables
from twosource.integrations.documents.archive import MAX_UNPACKED_BYTES
from twosource.integrations.tables import Ambiguous, Hints, TableError, schema

CLEAN = "shop,opened,sales,zip\nMüller,2024-03-25,1234.5,01067\nCafé Süd,2024-04-02,80,80331\n"
HEADER, BODY = CLEAN.split("\n", 1)
GERMAN = "shop;opened;sales;zip\nMüller;25.03.2024;1.234,50 €;01067\nCafé Süd;2.4.2024;80 €;80331\n"


@pytest.fixture
def save(tmp_path):
    def save(content, name="shops.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def load(save, tmp_path):
    return lambda content, **hints: tables.load(save(content), tmp_path / "out", Hints(**hints))[0]


@pytest.fixture
def book(tmp_path):
    def book(sheets, formats=None):
        workbook = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
            for cell, number_format in (formats or {}).items():
                sheet[cell].number_format = number_format
        workbook.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return book


def column(cells, delimiter=";"):
    return f"id{delimiter}x\n" + "".join(f'a{delimiter}"{cell}"\n' for cell in cells)


def values(table):
    return [row["x"] for row in table.sample]


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "title": "Shops, by sales\n\nExported:,2024-05-01\nOwner,Sales team\n" + CLEAN,
    "groups": "Who,,How much,\n" + CLEAN,
    "units": f"{HEADER}\n,,(EUR),\n{BODY}",
    "dashes": f"{HEADER}\n-,-,-,-\n{BODY}",
    "one dash": f"{HEADER}\n,,-,\n{BODY}",
    "margins": "".join(f",{line},\n,,,,,\n" for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", " ,\u00a0"),
    "totals": CLEAN + "Total,,1314.5,\nSource: the till\n",
    "repeated header": CLEAN.replace("Café", f"{HEADER}\nCafé"),
    "fence": f"```csv\n{CLEAN}```\n",
    "protected id": CLEAN.replace("01067", '="01067"'),
    "split accents": CLEAN.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(load, way):
    table = load(SAVED[way])
    assert table.path.read_text("utf-8") == CLEAN
    assert (table.name, table.rows) == ("shops", 2)
    assert [c.type for c in table.columns] == ["text", "date", "number", "text"]


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["1,234", "1,234,567", "12.0"], "integer", [1234, 1234567, 12]),
        (["1,234", "0,5"], "number", [1.234, 0.5]),
        (["1 234,5", "1’000", "−2", "3-"], "number", [1234.5, 1000, -2, -3]),
        (["$1,200", "($5.50)", "-$3"], "number", [1200, -5.5, -3]),
        (["1.5e3", "１２", "n/a", "NaN"], "integer", [1500, 12, None, None]),
        (["007", "12"], "text", ["007", "12"]),
        (["+4930123456"], "text", ["+4930123456"]),
        (["12345678901234567890"], "text", ["12345678901234567890"]),
        (["5 €", "$6"], "text", ["5 €", "$6"]),
        (["NA", "two\nlines", "NULL"], "text", ["NA", "two\nlines", None]),
        (["1.2.10", "1.3.11"], "text", ["1.2.10", "1.3.11"]),
        (["Yes", "no", ""], "boolean", [True, False, None]),
        (["01/02/2024", "01/13/2024"], "date", ["2024-01-02", "2024-01-13"]),
        (["01.02.2024", "2024/2/1"], "date", ["2024-02-01"] * 2),
        (["3. März 2024", "Sun, Mar 3rd, 2024", "03-Mar-24"], "date", ["2024-03-03"] * 3),
        (["2024-03-03T15:05+02:00", "3/3/2024 1:05 PM"], "datetime", ["2024-03-03T13:05:00"] * 2),
    ],
)
def test_cells_are_typed(load, cells, kind, expected):
    table = load(column(cells))
    assert (table.columns[1].type, values(table)) == (kind, expected)
    assert table.columns[1].missing == expected.count(None)


@pytest.mark.parametrize(
    ("cell", "reply", "expected"),
    [
        ("01/02/2024", "day first", "2024-02-01"),
        ("01/02/2024", "month first", "2024-01-02"),
        ("1.234", "decimal comma", 1234),
        ("1.234", "decimal point", 1.234),
        ("1,234", "decimal comma", 1.234),
        ("$1.234", "decimal comma", 1234),
    ],
)
def test_an_ambiguous_column_is_asked_about(save, tmp_path, cell, reply, expected):
    path, out = save(column([cell])), tmp_path / "out"
    with pytest.raises(Ambiguous) as question:
        tables.load(path, out)
    assert all(f'"{part}"' in str(question.value) for part in ("x", cell, reply))
    assert list(out.iterdir()) == []
    assert values(tables.load(path, out, Hints.from_text(f"It is {reply}."))[0]) == [expected]


def test_replies_are_found_in_a_message():
    assert Hints.from_text("Day-first, not month first; decimal point") == Hints(True, False)
    assert Hints.from_text("Show Monday first") == Hints()


def test_other_columns_settle_a_spelling_but_ranks_do_not(load):
    assert values(load("y;x\n0,5;1.234\n")) == [1234]
    with pytest.raises(Ambiguous):
        load("rank;x\n1.;1.234\n")


def test_the_last_row_counts_as_much_as_the_first(load):
    table = load(column(["01/02/2024"] * 4500 + ["13/02/2024"]))
    assert (table.rows, values(table)[0]) == (4501, "2024-02-01")


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (SAVED["title"], "Shops | by sales"),
        (SAVED["totals"], "A totals row was left out"),
        (column(["1", "2", "3", "about 4"]), 'not numbers (1), left empty: "about 4"'),
        (column(["1,234"], ","), "read as thousands"),
        ("a,b\nx,1\nSubtotal,1\ny,2\n", "look like totals"),
        ("a,b\nx,1\ny,1,200\n", "may be shifted"),
        ("x,1\ny,2\n", "no header row"),
    ],
)
def test_what_was_left_out_or_assumed_is_noted(load, content, note):
    assert note in " ".join(load(content).notes)


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("a,a,,a_2\nx,1,2,3\n", ["a", "a_3", "column_3", "a_2"], 1),
        ("region,2023,2024\nNorth,5,6\n", ["region", "2023", "2024"], 1),
        (",x\n0,5\n1,6\n", ["column_1", "x"], 2),
        ("x\n1,5\n2,5\n", ["x"], 2),
        (
            ",2023,,2024,\nshop,Q1,Q2,Q1,Q2\nx,1,2,3,4\n",
            ["shop", "2023 Q1", "2023 Q2", "2024 Q1", "2024 Q2"],
            1,
        ),
        ("name,city\nAral,Bochum\nTotal,Paris\n", ["name", "city"], 2),
        ("a,b\n", ["a", "b"], 0),
        ("x;\n1;\n", ["x"], 1),
    ],
)
def test_headers(load, content, names, rows):
    table = load(content)
    assert ([c.name for c in table.columns], table.rows) == (names, rows)


def test_a_second_file_of_the_same_name_keeps_the_first(load):
    first, second = load(CLEAN), load("x\n1\n")
    assert (second.name, first.path.read_text("utf-8")) == ("shops_2", CLEAN)


def test_a_workbook_gives_a_table_for_each_sheet(book, tmp_path):
    rows = [
        ["x", "share", "price", "zip", "day", "text"],
        [1.234, 0.07, 5, 1067, dt.date(2024, 2, 1), "1.234,5"],
    ]
    formats = {"B2": "0%", "C2": "#,##0.00 [$€-407]", "D2": "00000"}
    path = book({"Q1 sales": rows, "2024": [["a"], [1]]}, formats)
    first, second = tables.load(path, tmp_path / "out", Hints(decimal_comma=True))
    assert (first.name, second.name) == ("q1_sales", "table_2024")
    assert list(first.sample[0].values()) == [1.234, 7, 5, "01067", "2024-02-01", 1234.5]
    assert [c.unit for c in first.columns[:3]] == [None, "%", "€"]
    assert list(tables.rows(path))[2:] == [["a"], ["1"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n,,\n", "is empty"),
        (b"\xd0\xcf\x11\xe0" + "Workbook\0".encode("utf-16-le"), "damaged.*Excel 97-2003"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (b"PK\x03\x04broken", "damaged"),
        (bytes(range(256)), "binary data"),
        (CLEAN.encode("utf-16-be"), "saved as UTF-8"),
        ('[{"a": 1},', "not valid JSON"),
        ('{"a": 1}', "without a list of records"),
        ("<!DOCTYPE html><p>Sign in", "not a table"),
        ('a,b\nw,0\n"x,1\ny,2\n"z",3\n', "line 3 has a quotation mark"),
        pytest.param("1\n" * 1_000_002, "more than 1,000,000 rows", id="many rows"),
        ("a," * 501, "more than 500 columns"),
        pytest.param("a\n" + "x" * 200_000, "131,072 characters", id="long cell"),
    ],
)
def test_unreadable_files_are_refused_with_the_cause(load, content, cause):
    with pytest.raises(TableError, match=rf"shops\.csv.*{cause}"):
        load(content)


def test_large_files_are_refused(save, tmp_path):
    with (path := save("")).open("wb") as file:
        file.truncate(schema.MAX_BYTES + 1)
    with pytest.raises(TableError, match="larger than 50 MB"):
        tables.load(path, tmp_path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.filelist[0].file_size = MAX_UNPACKED_BYTES + 1
    with pytest.raises(TableError, match="unpacks to more than 200 MB"):
        tables.load(path, tmp_path)


def test_lists_and_prose_are_lines_and_no_tables(save):
    names = save("Acme, Inc.\n\nbeta.example\nGamma AG\n", "customers.txt")
    assert list(tables.rows(names)) == [["Acme, Inc."], ["beta.example"], ["Gamma AG"]]
    assert not tables.is_table(names)
    assert not tables.is_table(save("Well, we met today.\nThen, we left.\n", "notes.txt"))
    assert tables.is_table(save(GERMAN, "export.txt"))
    assert tables.is_table(save("", "EXPORT.CSV"))


def test_describe(book):
    path = str(book({"One": [["a"], [1]], "Two": [["x"], ["01/02/2024"]]}))

    def describe(*options):
        return CliRunner().invoke(app, ["describe", path, *options])

    asked = describe()
    assert asked.exit_code == 2
    assert "Add --day-first or --month-first." in asked.stderr
    assert "- a: integer, 0 missing" in describe("--day-first").stdout
    found = json.loads(describe("--json", "--month-first", "--sheet", "Two").stdout)
    assert (found["rows"], found["sample"]) == (1, [{"x": "2024-01-02"}])
    assert "choose from one, two" in describe("--day-first", "--sheet", "3").stderr
