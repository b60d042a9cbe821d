from datetime import date
from decimal import Decimal

import pytest

from tests.agent.report.samples import Sample
from twosource.agent.report.charts import charts
from twosource.agent.report.document import Table, line
from twosource.agent.report.export.drawing import draw


def charted(cells, names="ABCDEFGHIJKLMNOPQRSTUVWXYZ", header="Price", language="en"):
    return charts(Sample().table([header], *zip(names, cells, strict=False)), language)


def ends(series):
    return [value and (value.low, value.high) for value in series.values]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["From $2,016", "$2,016 (Standard, billed annually)", "About $2,160‡"], "2016 2016 2160"),
        (["$2,016 ($14 a seat)", "$2,160 ($15 a seat; others list $20)"], "2016 2160"),
        (["About $1,300", "$300–800"], "1300 300~800"),
        (["4.6–13 years", "0 to 10 years"], "4.6~13 0~10"),
        (["$5†–$7†", "$9✓"], "5~7 9"),
        (["$14 a month", "$20/month", "$40 monthly"], "14 20 40"),
        (["$14/user/month", "$20 per user per month"], "14 20"),
        (["$1.2 million", "$900,000"], "1200000 900000"),
        (["-3.5%", "2%", "–"], "-3.5 2 –"),
        (["Up to 3 users", "1 user"], "3 1"),
        (["58,685", "940"], "58685 940"),
        (["$3.459", "$2.99"], "3.459 2.99"),
    ],
)
def test_comparable_cells_are_drawn(cells, expected):
    (chart,) = charted(cells)
    pairs = (None if each == "–" else each.split("~") for each in expected.split())
    assert ends(chart.series[0]) == [p and (Decimal(p[0]), Decimal(p[-1])) for p in pairs]


@pytest.mark.parametrize(
    "cells",
    [
        ["$5", "€7"],
        ["5 km", "7 miles"],
        ["$14 a month", "$150 a year"],
        ["$14 a month", "$150"],
        ["$14 (monthly)", "$150 (yearly)"],
        ["$14/user/month", "$99/month"],
        ["$14 (per user)", "$99"],
        ["$0.04 per mile", "$0.16 per kWh"],
        ["Saves about $500", "Costs about $200"],
        ["$500 more", "$200"],
        ["Not $5", "$7"],
        ["12 offices", "40 employees"],
        ["$5,000, plus $1,000 for a charger", "$3,000"],
        ["4 h 30 min", "2 h"],
        ["$5", "$7", "Ask for a quote"],
        ["1987", "2004"],
        ["Level 2", "Level 3"],
        ["1", "2", "3"],
        ["3.11", "3.9"],
        ["$5", "$5"],
        ["$5", "–"],
        ["$0", "$0"],
    ],
)
def test_a_column_in_doubt_is_left_out(cells):
    assert charted(cells) == []


def test_a_cell_that_cites_nothing_is_never_drawn():
    table = Sample().table(["Price"], ["A", "$5"], ["B", "$7"])
    unchecked = Table(header=table.header, rows=(*table.rows, (line("C"), line("$9"))))
    assert (len(charts(table, "en")), charts(unchecked, "en")) == (1, [])


def test_rows_that_name_different_periods_are_not_compared():
    assert charted(["$30,000", "$600"], names=["Purchase", "Fuel per year"]) == []
    assert charted(["$600", "$0.04"], names=["Fuel", "Cost per mile"]) == []
    assert charted(["$20 a month", "$14 a month"], names=["Monthly plan", "Yearly plan"])
    fees = Sample().table(["Cost", "When"], ["Filing", "$200", "Once"], ["Fee", "$25", "Yearly"])
    assert charts(fees, "en") == []


def test_separators_are_read_in_the_reports_language():
    (chart,) = charted(["1.200 €", "950 €"], language="de")
    assert [value.low for value in chart.series[0].values] == [1200, 950]
    assert all(
        value.low < 2
        for chart in charted(["1,859 €", "1,79 €"], language="de")
        for value in chart.series[0].values
    )


def test_columns_share_a_chart_only_if_they_measure_the_same():
    table = Sample().table(
        ["Electric", "Petrol", "Range", "Verdict"],
        ["Small", "$600", "$1,400", "300 km", "Good"],
        ["Large", "$900", "$2,100", "450 km", "Fair"],
    )
    names = [[series.name for series in chart.series] for chart in charts(table, "en")]
    assert names == [["Electric", "Petrol"], ["Range"]]
    table = Sample().table(["Per month", "Per year"], ["A", "$20", "$99"], ["B", "$30", "$150"])
    assert [len(chart.series) for chart in charts(table, "en")] == [1, 1]


def test_dates_make_a_line_that_is_spaced_by_time():
    (chart,) = charted(["40%", "10%", "20%"], names=["2024 (forecast)", "2020", "2021"])
    assert (chart.kind, chart.days[0]) == ("line", date(2024, 1, 1))
    points = [(round(p.x, 2), p.y, p.label) for p in draw(chart).lines[0]]
    assert points == [(0, 0.75, "10%"), (0.25, 0.5, "20%"), (1, 0, "40%")]


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        (["2019 Leaf", "2021 Bolt", "2024 Kona"], ["$1", "$2", "$3"]),
        (["2019", "2020", "2021"], ["$1", "$2–4", "$3"]),
        (["2019", "2020"], ["$1", "$2"]),
    ],
)
def test_models_ranges_and_two_years_make_bars(names, cells):
    assert [chart.kind for chart in charted(cells, names)] == ["bar"]


def test_bars_start_at_zero_and_a_range_spans_its_ends():
    (chart,) = charted(["-25%", "25–75%", "–"])
    drawing = draw(chart)
    negative, spread, missing = (row.bars[0] for row in drawing.rows)
    assert (drawing.zero, negative.solid, negative.range[1]) == (0.25, (0, 0.25), 0)
    assert (spread.solid, spread.range, spread.label) == ((0.25, 0.25), (0.5, 0.5), "25–75%")
    assert (missing.solid, missing.label) == ((0, 0), "–")


def test_a_crowded_line_keeps_its_points_and_the_labels_of_its_ends():
    years = range(2000, 2025)
    (chart,) = charted([f"${year - 1900}" for year in years], names=list(map(str, years)))
    drawing = draw(chart)
    labels = [point.label for point in drawing.lines[0]]
    assert (len(labels), labels[0], labels[-1]) == (25, "$100", "$124")
    assert 2 < len(drawing.ticks) < 9
    assert labels.count("") > 15
