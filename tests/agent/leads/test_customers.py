import openpyxl
import pytest
from typer.testing import CliRunner

from standins.readers import docx
from twosource.agent.errors import UsageError
from twosource.agent.leads import customers
from twosource.bots.cli import app

BOTH = {"bergtee", "dachstube"}
UNCLEAR = "Wer,Wo\nBergtee,Wien\nDachstube,Graz\n"


@pytest.fixture
def save(tmp_path):
    def save(content, name="list.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "table",
    [
        "Record ID,Contact owner,Associated Company,City\n1,Ann,Bergtee,Wien\n2,Ann,Dachstube,Graz",
        "Customers 2025,,\nCity,Company,Owner\nWien,Bergtee GmbH,Ann\nGraz,Dachstube AG,Bob",
        "Company:,Our Firm\n\nId,Account Name,MRR\n1,Bergtee,5\n2,Dachstube,6\nTotal,,11",
        "Customer,Account manager\nBergtee GmbH,ann@ourfirm.example\nDachstube,b@ourfirm.example",
        "Customer,Email\nBergtee,ann@ourfirm.example\nDachstube,bob@ourfirm.example",
        "Bergtee GmbH,ann@ourfirm.example\nDachstube AG,bob@ourfirm.example",
        "Account ID,Account Owner,Account\n7,Ann,Bergtee\n8,Bob,Dachstube",
        "Name,Company,Email\nJo Lee,Bergtee GmbH,jo@gmx.de\nAl,,al@dachstube.example\nCy,,",
        "Name,Email\nJo Lee,jo@bergtee.example\nAl Ray,al@dachstube.example\nCy,cy@gmail.com",
        "Name;Ort\r\nBergtee;Wien\r\nDachstube;Graz\r\n",
        "Wer,Wo\nBergtee GmbH,Wien\nDachstube,Graz",
        "Wer,Typ\nDachstube,Customer\nBergtee GmbH,Partner\nBergtee AG,Partner",
        "Dachstube,Customer\nBergtee GmbH,Customer",
        "Wien,Bergtee GmbH\nGraz,Dachstube AG",
        "companyName,website\nBergtee,https://www.bergtee.example/\n,dachstube.example",
        '[{"id": 1, "company": {"name": "Bergtee"}}, {"id": 2, "company": {"name": "Dachstube"}}]',
    ],
)
def test_a_table_gives_its_companies_and_no_person_city_or_heading(save, table):
    assert customers.read(save(table)).keys == BOTH


@pytest.mark.parametrize(
    "text",
    [
        "Bergtee\nDachstube\n",
        "Bergtee, Dachstube",
        "Our customers: Bergtee; Dachstube.",
        "Bergtee, Inc., and Dachstube, LLC",
        "Bergtee, Inc.\nDachstube, LLC\n",
        "Customers 2025\n\n- Bergtee (since 2020)\n- Dachstube\n",
        "Leave out:\n1. Bergtee GmbH - www.bergtee.example\n2. Dachstube\n",
        "Company\nBergtee\nDachstube\n",
        "Bergtee GmbH, Wien\nDachstube\nBergtee\n",
        "Jo Lee <jo@bergtee.example>, Al <al@dachstube.example>",
    ],
)
def test_a_typed_list_gives_its_companies(save, text):
    assert customers.read(save(text, "list.txt")).keys == BOTH


def test_headings_alone_name_no_company(save):
    with pytest.raises(UsageError, match="names no company"):
        customers.read(save("Company,Owner,City\n"))


def test_a_name_that_is_also_a_heading_costs_no_name_above_it(save):
    assert customers.read(save("Bergtee\nDachstube\nDomain\nTarn")).keys > BOTH


def test_a_word_document_is_a_list(save):
    lines = "".join(f"<w:p><w:r><w:t>{n}</w:t></w:r></w:p>" for n in ("Bergtee", "Dachstube AG"))
    assert customers.read(save(docx(lines), "list.docx")).keys == BOTH


def test_each_sheet_has_its_own_header_and_an_unclear_one_is_named(tmp_path):
    book = openpyxl.Workbook()
    for title, rows in {
        "a": [("Company", "Owner"), ("Bergtee GmbH", "Ann")],
        "b": [("Id", "Company"), (7, "Dachstube AG")],
        "Rates": [("Plan", "Price"), ("Pro", 49)],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "list.xlsx")
    found = customers.read(tmp_path / "list.xlsx")
    assert (found.keys, list(found.unclear)) == (BOTH, ["Rates"])


@pytest.mark.parametrize("column", ["wer", "1"])
def test_an_unclear_table_is_asked_about_until_its_column_is_named(save, column):
    with pytest.raises(UsageError, match=r"Which column.*1 “Wer”, 2 “Wo”"):
        customers.read(save(UNCLEAR))
    assert customers.read(save(UNCLEAR), column).keys == BOTH


def test_the_command_names_the_column_and_the_first_companies(save, tmp_path):
    def exclude(*options):
        arguments = ["leads", "--exclude", str(save(UNCLEAR)), *options]
        return CliRunner().invoke(app, arguments, env={"TWOSOURCE_DATA_DIR": str(tmp_path / "d")})

    assert exclude().exit_code == 2
    assert "From column “Wer”: Bergtee; Dachstube." in exclude("--column", "Wer").stdout
