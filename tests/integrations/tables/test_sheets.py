"""Workbooks, JSON records, and the layouts and encodings that Excel saves."""

import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from twosource.integrations import tables


@pytest.fixture
def load(tmp_path):
    def load(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        (table,) = tables.load(path, tmp_path / "out")
        return table.path.read_text("utf-8").splitlines(), " ".join(table.notes)

    return load


def xlsx(rows, merged=(), hidden=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for name in hidden:
        sheet = book.active
        (sheet.row_dimensions if isinstance(name, int) else sheet.column_dimensions)[
            name
        ].hidden = True
    book.save(data := io.BytesIO())
    return data.getvalue()


def ods(rows):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml", f'<o:d xmlns:o="o"><o:table o:name="a">{rows}</o:table></o:d>'
        )
    return data.getvalue()


def test_a_cell_merged_down_is_in_each_row_and_a_title_stays_one(load):
    rows = [["Orders"], ["region", "n", "fee"], ["East", 1, 9], [None, 2], ["West", 3, 8]]
    lines, notes = load(xlsx(rows, ["A1:C1", "A3:A4", "C3:C4"]))
    assert lines == ["region,n,fee", "East,1,9", "East,2,9", "West,3,8"]
    assert "count it only once" in notes


@pytest.mark.parametrize(
    ("top", "lower", "header"),
    [
        ("Code,Item,Stock,", ",,Shelf,Depot", "Code,Item,Shelf,Depot"),
        ("Code,Item,Sales,", ",,2023,2024", "Code,Item,Sales 2023,Sales 2024"),
        ("Code,Item,Stock,Stock", "Code,Item,Shelf,Depot", "Code,Item,Shelf,Depot"),
    ],
)
def test_a_header_of_two_rows(load, top, lower, header):
    text = f"{top}\n{lower}\nK1,Kettle,4,30\nK2,Ladle,9,55"
    expected = [header, "K1,Kettle,4,30", "K2,Ladle,9,55"]
    assert load(text)[0] == load(f"Stock list\n\n{text}")[0] == expected
    rows = [[cell or None for cell in line.split(",")] for line in text.split("\n")]
    assert load(xlsx(rows, ["A1:A2", "B1:B2", "C1:D1"]))[0] == expected


@pytest.mark.parametrize(
    "label",
    ["{} Total,", "Total {},", "Subtotal,", "{},Total", "{} Ergebnis,", "{} 集計,", "Итого {},"],
)
def test_named_subtotals_are_left_out(load, label):
    north, south = ["North,Rope,100", "North,Nets,200"], ["South,Rope,300", "South,Nets,400"]
    totals = f"{label.format('North')},300", f"{label.format('South')},700"
    lines, notes = load("\n".join(["a,b,c", *north, totals[0], *south, totals[1], "Total,,1000"]))
    assert lines == ["a,b,c", *north, *south]
    assert "look like totals of the rows above them, left out: 2" in notes


def test_a_company_called_total_is_data(load):
    rows = ["name,city,n", "Aral,Bochum,1", "Esso,Köln,2", "Total Wine,Bethesda,3", "BP,London,4"]
    assert load("\n".join(rows))[0] == rows


def test_hidden_rows_and_columns_are_kept_with_a_note(load):
    lines, notes = load(xlsx([["a", "b"], ["x", 1], ["y", 2], ["z", 3]], hidden=[2, 4, "B"]))
    assert len(lines) == 4
    assert "Rows that are hidden in the sheet, kept in the table: 2." in notes
    assert "Columns that are hidden in the sheet, kept in the table: 1." in notes


@pytest.mark.parametrize(
    ("text", "cells", "note"),
    [
        ("Order date\n45292\n45323", ["2024-01-01", "2024-02-01"], "read as dates"),
        ("created_at\n45292.5", ["2024-01-01T12:00:00"], "read as dates"),
        ("x\n2024-01-05\n45292", ["2024-01-05", "2024-01-01"], "read as dates"),
        ("x\n45292\n45323", ["45292", "45323"], "may hold Excel's day numbers"),
        ("Year to date\n45292\n12000", ["45292", "12000"], ""),
        ("date\n45292\n7", ["45292", "7"], ""),
    ],
)
def test_day_numbers_are_dates_only_where_the_column_says_so(load, text, cells, note):
    lines, notes = load(text)
    assert lines[1:] == cells
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    ("text", "encoding", "expected"),
    [
        ("商品,数量,倉庫\r\nりんご,120,北倉庫\r\nみかん,85,南倉庫", "cp932", "りんご,120,北倉庫"),
        ('日付,売上,損益\r\n令和6年1月5日,"\\1,200",▲300円', "cp932", "2024-01-05,1200,-300"),
        ("Товар;Цена;Есть\r\nЧай;1 200,50 руб.;ИСТИНА", "cp1251", "Чай,1200.5,true"),
        ("Дата;Город\r\n5 января 2024 г.;Омск", "cp1251", "2024-01-05,Омск"),
        ("상품,수량\r\n사과,120\r\n포도,40", "cp949", "사과,120"),
        ("item,price\nTea,£3\nCake,£4", "cp1252", "Tea,3"),
        ("nome;cidade\nJoão;São Paulo", "cp1252", "João,São Paulo"),
        ("a,b\nÃ©§¤,½", "utf-8", "Ã©§¤,½"),
    ],
)
def test_a_csv_from_excel_in_another_country(load, text, encoding, expected):
    assert load(text.encode(encoding))[0][1] == expected


@pytest.mark.parametrize(
    "text",
    [
        '[{"firm": "Gr\\u00fcn", "sum": {"net": 1.234}}, {"firm": "Dach"}]',
        '{"count": 2, "data": [{"firm": "Grün", "sum": {"net": 1.234}}, {"firm": "Dach"}]}',
        '{"firm": "Grün", "sum": {"net": 1.234}}\r\n{"firm": "Dach", "sum": {"net": null}}\r\n',
        '```json\n[["firm", "sum.net"], ["Grün", 1.234], ["Dach", null]]\n```',
    ],
)
def test_json_records(load, tmp_path, text):
    assert load(text, "a.json")[0] == ["firm,sum.net", "Grün,1.234", "Dach,"]
    assert tables.is_table(tmp_path / "a.json")


def test_an_old_excel_workbook(load):
    content = (Path(__file__).parent / "orders.xls").read_bytes()
    assert load(content)[0] == ["region,day,sales", "Süd,2024-02-01,1.234", "Süd,2024-02-02,80"]


def test_an_opendocument_spreadsheet(load):
    def cell(text="", **settings):
        written = " ".join(f'o:{k.replace("_", "-")}="{v}"' for k, v in settings.items())
        return f"<o:table-cell {written}><o:p>{text}</o:p></o:table-cell>"

    padding = cell(number_columns_repeated=16_000)
    rows = (
        f"<o:table-row>{cell('region')}{cell('share')}{cell('day')}{padding}</o:table-row>"
        f"<o:table-row>{cell('East', number_rows_spanned=2)}"
        f"{cell('7 %', value_type='percentage', value=0.07)}"
        f"{cell('1.2.24', value_type='date', date_value='2024-02-01')}</o:table-row>"
        '<o:table-row o:visibility="filter"><o:covered-table-cell/>'
        f"{cell('9 %', value_type='percentage', value=0.09)}</o:table-row>"
        f'<o:table-row o:number-rows-repeated="1048000">{padding}</o:table-row>'
    )
    lines, notes = load(ods(rows))
    assert lines == ["region,share,day", "East,7,2024-02-01", "East,9,"]
    assert "hidden" in notes
    endless = cell("x", number_columns_repeated=400)
    with pytest.raises(tables.TableError, match="more than 5,000,000 cells"):
        load(ods(f'<o:table-row o:number-rows-repeated="900000">{endless}</o:table-row>'))
