"""Compound scales, fiscal years, ids, run-together text and number words."""

import pytest

from twosource.agent.text.figures import find, missing

DOI = "10.5555/cn.2023.0734"


@pytest.mark.parametrize(
    ("evidence", "right", "wrong"),
    [
        ("It will spend ₹3 lakh crore on roads.", "₹3 trillion", "₹3 lakh"),
        ("Rs 2.5 thousand crore", "₹25 billion", "₹2,500"),
        ("three lakh crore rupees", "₹3 trillion", "₹300,000"),
        ("₹2 crore 50 lakh", "₹25 million", "₹50 lakh"),
        ("₹450 Cr", "₹4.5 billion", "₹450"),
        ("£4 thousand million", "£4 billion", "£4,000"),
        ("5 hundred thousand", "500,000", "500"),
        ("3 mil millones de euros", "€3 billion", "€3,000"),
        ("2 nghìn tỷ", "2 trillion", "2,000"),
        ("매출은 2조 4000억 원이었다.", "KRW 2.4 trillion", "KRW 400 billion"),
        ("1조 2천3백억 원", "KRW 1.23 trillion", "KRW 30 billion"),
        ("2천3백억 원", "KRW 230 billion", "KRW 30 billion"),
        ("3억 5천만 원", "KRW 350 million", "KRW 50 million"),
        ("직원 3만 5000명", "35,000", "5,000"),
        ("売上は1兆2,345億円", "¥1.2345 trillion", "¥1 trillion"),
        ("3千億円", "¥300 billion", "¥3,000"),
        ("1.2万亿元", "CNY 1.2 trillion", "CNY 12,000"),
        ("1億2345万6789人", "123,456,789", "6,789"),
        ("二兆四千億円", "¥2.4 trillion", "¥400 billion"),
        ("5万 3億", "300 million", "5 trillion"),
        ("제3조 5항", "Article 3", "3 trillion"),
        ("10 Cr steel, in the top 10² list", "10", "100 million and 100"),
        ("Aired 3 March2019", "March 3, 2019", "March 3, 2018"),
        ("5만 조각", "50,000", "50 trillion"),
        ("$5 million 2024 budget", "$5 million", "$5,002,024"),
        ("| Year | Outlay (₹ lakh crore) |\n| 2024 | 3.2 |", "₹3.2 trillion", "₹3.2 lakh"),
        ("| Year | Sales (Rs. in Cr) |\n| 2024 | 32 |", "₹320 million", "₹32"),
        ("| 年 | 売上高（百万円） |\n| 2024 | 4,500 |", "¥4.5 billion", "¥4,500"),
        ("| 年 | 売上高十億円 |\n| 2024 | 45 |", "¥45 billion", "¥4.5 billion"),
        ("| 연도 | 매출(억 원) |\n| 2024 | 320 |", "KRW 32 billion", "KRW 320"),
        ("单位：万元\n| 收入 | 320 |", "CNY 3.2 million", "CNY 32 million"),
        ("| 年 | 千葉 | 인천 | 직원 |\n| 2024 | 45 | 46 | 47 |", "45, 46 and 47 staff", "45,000"),
        ("Revenue was 48[1] million.", "48 million", "48 people"),
        ("Revenue was $10² million.", "$10 million", "$100"),
        ("4.2 × 10⁻³ and 10⁶ cells", "0.0042 and 1 million cells", "10 cells"),
        ("Revenue was $48 million in FY24.", "fiscal 2024", "fiscal 2023"),
        ("in fiscal year 2024", "FY'24", "FY25"),
        ("Q3FY24", "Q3 of fiscal 2024", "24 stores"),
        ("FY2023-24", "FY24", "FY23"),
        ("FY 2024/25", "2024-25", "FY2023-24"),
        ("FY24 - 12 stores opened", "12 stores in fiscal 2024", "fiscal 2012"),
        ("FY23-FY24", "FY23 and FY24", "FY22"),
        ("Staff decreased by 1,250 or -2.5%.", "by 1,250", "1,250%"),
        ("up 40 or 3%", "40 people", "40%"),
        ("up 5 or 10%", "5%", "5 people"),
        ("Episode 1Aired Mar 3, 2019TarnwickMara Voss", "March 3, 2019", "March 1, 2019"),
        ("Episode 1AiredMar 3, 2019Tarnwick", "March 3, 2019", "March 4, 2019"),
        ("Aired3 March 2019Tarnwick", "March 3, 2019", "March 4, 2019"),
        ("2019\nAired March 3Tarnwick", "March 3", "March 4"),
        ("quatre-vingt-dix salariés", "90", "20"),
        ("dreihundertzwanzig Leute", "320", "300"),
        ("doscientos treinta y cinco mil euros", "€235,000", "€5,000"),
        ("duemilatrecento", "2,300", "2,000"),
        ("drieëntwintig", "23", "3"),
        ("deux millions trois cent mille", "2.3 million", "2 million"),
        ("zwei Drittel", "two thirds", "3"),
        ("five per cent of a few million", "5%", "100"),
        (f"(2023). https://doi.org/{DOI}", f"DOI {DOI}.", "DOI 10.5555/cn.2023.0735."),
        (f"doi:{DOI}.", f"https://doi.org/{DOI.upper()}", "https://doi.org/10.5555/cn.2023"),
        (f"https://press.example/doi/{DOI}/full", f"({DOI})", DOI[:-1]),
        ("10.1016/S0140-6736(20)30183-5", "10.1016/s0140-6736(20)30183-5", "10.1016/S0140-6736"),
        ("ISBN 978-3-16-148410-0", "ISBN 9783161484100", "ISBN 978-3-16-148410-3"),
        ("CVE-2024-3094, CVE-2023-4863", "CVE-2023-4863", "CVE-2024-4863"),
        ("arxiv.org/abs/2301.01234v2", "arXiv:2301.01234", "arXiv:2301.0123"),
        ("PMID: 31978945", "31978945", "PMID 3197894"),
        ("trial NCT04280705", "NCT04280705", "NCT0428070"),
    ],
)
def test_evidence_vouches_for_its_value_and_not_for_a_misreading(evidence, right, wrong):
    assert find(right)
    assert missing(right, evidence) == []
    assert missing(wrong, evidence)


@pytest.mark.parametrize(
    "identifier",
    [DOI, "978-3-16-148410-0", "CVE-2024-3094", "0000-0002-1825-009X", "1:23-cv-04567"],
)
def test_an_id_is_one_name(identifier):
    (figure,) = find(f"It is filed (as {identifier}).")
    assert (figure.text, figure.kind, figure.is_id) == (identifier, "name", True)


@pytest.mark.parametrize(
    "text",
    [
        "GPT-4o",
        "A320-200",
        "USD1500000",
        "$10.1234/share",
        "Q1-2023/Q2-2024",
        "2026-03-05T10:00",
        "2024-03-05-2024-03-07",
    ],
)
def test_names_amounts_and_dates_are_not_ids(text):
    assert find(text)
    assert not any(figure.is_id for figure in find(text))


def test_words_that_are_numbers_in_another_language_claim_nothing():
    assert find("They seize the venti cup at once, and DeMar is due to doze.") == []
    assert find("Near Tres Cantos") == []
