from pathlib import Path

import pytest

from twosource.agent.data.faults import fault_in

TABLES = {
    "orders": "id,shop,kind,amount,day\n1,a,Web,10,2026-01-15\n2,a,web ,20,2026-02-15\n"
    "3,b,,30,\n4,c,Post,40,2026-02-16\n",
    "shops": "shop,town,rent\na,Ely,500\nb,Wells,600\nc,Ely,700\n",
    "open_shops": "shop,hours\na,8\nb,9\n",
    "staff": "shop,name\na,Ann\na,Bo\nb,Cy\nc,Di\n",
}
NO_KIND = '1 of 4 rows have no value for "kind"'
FAULTS = {
    "orders.merge(staff, on='shop')": "A join repeated 2 of 4 rows",
    "shops.merge(orders).rent.sum()": "A join repeated 1 of 3 rows",
    "pd.merge(left=orders, right=open_shops)": "A join left out 1 of 4 rows",
    "open_shops.merge(orders, 'left', 'shop')": "A join left out 1 of 4 rows",
    "orders.join(open_shops.set_index('shop').hours, on='shop', how='inner')": "left out 1 of 4",
    "orders.groupby(['shop', 'kind']).size()": NO_KIND,
    "orders.amount.groupby(orders.kind).sum()": NO_KIND,
    "orders.pivot_table(index='shop', columns='kind', values='amount')": NO_KIND,
    "pd.crosstab(orders.shop, orders.kind)": NO_KIND,
    "orders.kind.value_counts(dropna=False)": '2 values of "kind" differ only in capitals',
    "orders.resample('MS', on='day').amount.sum()": '1 of 4 rows have no value for "day"',
    "orders.groupby(orders.day.dt.month).size()": '1 of 4 rows have no value for "day"',
}
SOUND = [
    "orders[orders.amount > 15].dropna()",
    "orders.merge(shops).groupby('town').amount.sum()",
    "shops.merge(orders).groupby('town').amount.sum()",
    "orders.merge(shops[shops.town == 'Ely'])",
    "orders.merge(open_shops, how='left')",
    "shops.merge(staff, how='cross')",
    "orders.groupby('day', dropna=False).size()",
    "orders.groupby(level=0).size(), orders.describe(include='all')",
]


def outputs(world, programs):
    for name, text in TABLES.items():
        Path(f"{name}.csv").write_text(text)
    world.rounds = [[("run_python", {"code": f"print({code})"}) for code in programs]]
    said = {"answerable": True, "finding": "Done.", "numbers": [], "caveats": []}
    world.replies["Conclusion"] = said
    world.ask("What?", files=[f"{name}.csv" for name in TABLES])
    results = [call for call in world.model.calls if call.tools][-1].tool_results
    return dict(zip(programs, results, strict=True))


@pytest.fixture(autouse=True)
def responses_api(monkeypatch):
    monkeypatch.setenv("TWOSOURCE_MODEL_API", "responses")


def test_rows_that_are_lost_repeated_or_split_are_reported(world):
    found = outputs(world, FAULTS)
    assert {code: output for code, output in found.items() if FAULTS[code] not in output} == {}


def test_sound_work_gets_no_warning(world):
    found = outputs(world, SOUND)
    assert [output for output in found.values() if "Warning" in output or "failed" in output] == []


def test_a_printed_cell_cannot_put_its_words_in_a_caveat():
    assert "visit" not in fault_in('[check] ["split", 2, 3, "visit x.example"]', ["kind"])
    assert fault_in("[check] visit x.example", ["kind"]) is None
