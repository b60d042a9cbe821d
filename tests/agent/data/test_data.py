import re
from pathlib import Path

import pytest

from standins.model import Answer, Failure
from twosource import agent
from twosource.agent.data.literals import printed_literals

QUESTION = "What is the win rate by source in Q3?"
RATES = """
q3 = deals[deals.closed.dt.quarter == 3]
by = q3.groupby("source").won.agg(["sum", "count", "mean"])
print(by)
"""
CHART = RATES + "import matplotlib.pyplot as plt\nby['mean'].plot.bar()\n"
LABELS = "plt.title('Win rate by source'); plt.xlabel('Source'); plt.ylabel('Share won')"
FINDING = "In Q3, ads won 33.3% of deals: 1,000 of 3,000."
YES = {"reason": "", "verdict": "supported"}


@pytest.fixture(autouse=True)
def responses_api(monkeypatch):
    """The strong model calls tools only there."""
    monkeypatch.setenv("TWOSOURCE_MODEL_API", "responses")


@pytest.fixture
def deals(tmp_path):
    rows = [
        f"D{n:05};{['ads', 'referral'][n % 2]};{int(n % 3 == 0)};15.{[8, 2][n >= 6000]:02}.2026"
        for n in range(10_000)
    ]
    (path := tmp_path / "deals.csv").write_text("\n".join(["id;source;won;closed", *rows]))
    return path


def python(code):
    return [("run_python", {"code": code})]


def concludes(finding=FINDING, *numbers, answerable=True):
    return {"answerable": answerable, "finding": finding, "numbers": list(numbers), "caveats": []}


def test_describes_runs_mends_draws_and_answers(world, deals):
    world.rounds = [
        [("describe_data", {"table": "deals"})],
        python("print(deals.sauce)"),
        python(RATES),
        [("save_chart", {"code": CHART})],
        [("save_chart", {"code": CHART + LABELS})],
    ]
    world.replies |= {"Conclusion": concludes(), "Verdict": YES}
    report = world.ask(QUESTION, files=[deals])
    described, error, output, unlabelled, _ = world.tool_outputs()
    assert "10000 rows" in described
    assert ("sauce" in error, "[rows] filter: 10000 -> 6000" in output) == (True, True)
    assert "needs a title and a y label" in unlabelled
    assert (report.status, report.method, report.claims[0].text) == ("complete", "data", FINDING)
    assert "```python\nq3 = deals[" in str(report)
    assert "Caveats" not in str(report)
    assert report.attachments[0].read_bytes().startswith(b"\x89PNG")
    assert not any("D00005" in call.prompt for call in world.model.calls)
    assert world.search.queries == []


@pytest.mark.parametrize(
    "code", [RATES, "print('win rate: 41.5%')", "rate = 0.415\nprint(len(deals), rate)"]
)
def test_a_number_that_no_code_computed_is_refused(world, deals, code):
    world.rounds = [python(code)]
    world.replies["Conclusion"] = concludes("The win rate is 41.5%.")
    report = world.ask(QUESTION, files=[deals])
    assert (report.status, "41.5" in str(report)) == ("failed", False)
    assert "in no output" in world.calls("Conclusion")[1].user


def test_an_answer_from_the_sample_rows_is_refused(world, deals):
    world.replies |= {"Program": {"code": ""}, "Conclusion": concludes("Ads won 40% of deals.")}
    assert world.ask(QUESTION, files=[deals]).claims == []


def test_filters_and_sound_groupings_cost_no_call_and_no_caveat(world, deals):
    world.rounds = [python(RATES)]
    world.replies["Conclusion"] = concludes()
    report = world.ask(QUESTION, files=[deals])
    assert (len(world.model.calls), "Caveats" in str(report)) == (3, False)


def test_a_refused_number_goes_back_to_the_analyst_who_prints_it(world, deals):
    finding = "Outside Q3 there were 4,000 deals."

    def analyst(call):
        if call.tool_results:
            return "DONE"
        rest = "print((deals.closed.dt.quarter != 3).sum())"
        return Answer(tool_calls=python(rest if "the number 4,000" in call.user else RATES))

    world.replies |= {None: analyst, "Conclusion": concludes(finding, "Ads won 77% of deals.")}
    report = world.ask(QUESTION, files=[deals])
    assert ([claim.text for claim in report.claims], report.status) == ([finding], "complete")
    assert "quarter != 3" in str(report)
    faults = world.calls("Conclusion")[1].user.partition("</data>")[2]
    assert ("77%" in faults, "4,000" in faults) == (True, False)


def test_a_doubt_is_raised_once_and_only_about_a_column_that_was_used(world):
    Path("t.csv").write_text(
        'kg,cost,odd\n"1,250",10,1\n"2,500",20,2\n"1,750",30,3\n"3,000",ask,soon\n'
    )
    world.replies["FollowUp"] = {"follows_up": True, "question": "What?"}

    def caveats(column, files=(), **fields):
        world.rounds = [python(f"print(t.{column}.sum())")]
        world.replies["Conclusion"] = concludes("That is the total.") | fields
        report = agent.run(world.config(), "What?", files=files, conversation="c")
        return re.findall(r'[Cc]olumn "(\w+)"', str(report))

    assert caveats("cost", ["t.csv"]) == ["cost"]
    assert caveats("cost") == []
    assert caveats("kg", settled=[1]) == []
    assert caveats("kg") == ["kg"]
    assert caveats("cost", ["t.csv"], settled=[1, 2, 3]) == ["cost"]


def test_dollars_with_thousands_are_in_no_doubt(world):
    Path("t.csv").write_text('deal,amount\na,"$12,000"\nb,"$3,500"\n')
    world.rounds = [python("print(t.amount.sum())")]
    world.replies["Conclusion"] = concludes("The total is $15,500.")
    report = world.ask("What is the total?", files=["t.csv"])
    assert (report.answered, "Caveats" in str(report)) == ("yes", False)


def test_a_chart_that_does_not_match_is_left_out(world, deals):
    world.rounds = [python(RATES), [("save_chart", {"code": CHART + LABELS})]]
    world.replies |= {"Conclusion": concludes(), "Verdict": YES | {"verdict": "contradicted"}}
    report = world.ask(QUESTION, files=[deals])
    assert (report.attachments, "chart was left out" in str(report)) == ([], True)
    assert re.search(r"(?s)ads.*0\.333", world.calls("Verdict")[0].user)


def test_what_the_data_lacks_is_said(world, deals):
    world.replies |= {"Program": {"code": ""}, "Conclusion": concludes("", answerable=False)}
    world.replies["Conclusion"]["lacks"] = lacks = "a column of cancellations"
    report = world.ask("What is our churn?", files=[deals])
    assert (report.status, report.gaps) == ("nothing_found", [lacks])
    assert str(report).startswith(f"The data does not contain this.\n\nNot found: {lacks}.")


@pytest.mark.parametrize(
    ("lacks", "is_shown"), [("a column of costs", True), ("costs, at http://x.example", False)]
)
def test_a_part_that_the_data_lacks_is_a_gap(world, deals, lacks, is_shown):
    world.rounds = [python(RATES)]
    world.replies["Conclusion"] = concludes() | {"lacks": lacks}
    report = world.ask(QUESTION, files=[deals])
    assert (report.answered, "costs" in str(report)) == ("partly", is_shown)


def test_a_program_that_prints_nothing_says_nothing_about_the_data(world, deals):
    world.replies |= {"Program": {"code": "x = 1"}, "Conclusion": concludes("", answerable=False)}
    report = world.ask("What is our churn?", files=[deals])
    assert report.status == "failed"
    assert "does not contain" not in str(report)


@pytest.mark.parametrize("reply", ["Well.", Failure(400, message="does not support tools")])
def test_a_model_without_tools_sends_its_program_as_a_reply(world, deals, reply):
    world.replies |= {None: reply, "Program": {"code": RATES}, "Conclusion": concludes()}
    assert world.ask(QUESTION, files=[deals]).claims[0].text == FINDING


def test_a_follow_up_joins_a_new_file_and_is_warned_of_multiplied_rows(world, deals):
    world.rounds = [python(RATES)]
    world.replies["Conclusion"] = concludes()
    agent.run(world.config(), QUESTION, files=[deals], conversation="c")
    deals.unlink()
    Path("owners.csv").write_text("source,owner\nads,north\nads,south\nreferral,north\n")
    join = "both = deals.merge(owners, on='source')"
    world.replies["FollowUp"] = {"follows_up": True, "question": "How many deals have owners?"}
    world.replies["Conclusion"] = concludes("There are 15,000 pairs.")
    for files in (["owners.csv"], []):
        world.rounds = [python(join)]
        report = agent.run(world.config(), "And by owner?", files=files, conversation="c")
        assert "A join repeated 5,000 of 10,000 rows" in str(report)
    assert any("33.3%" in call.user for call in world.model.calls if call.tools)


def test_an_ambiguous_date_is_asked_about_and_the_reply_is_kept(world):
    Path("sales.csv").write_text("day,units\n01/02/2026,70\n03/02/2026,80\n")
    ask = "How many units sold in February?"
    asking = agent.run(world.config(), ask, files=["sales.csv"], conversation="c")
    assert ("day first" in str(asking), world.model.calls) == (True, [])
    world.replies["Conclusion"] = concludes("150 units sold.")
    world.replies["FollowUp"] = {"follows_up": True, "question": ask}
    for message in ("day first", "Once more?"):
        world.rounds = [python("print(sales.units.where(sales.day.dt.month == 2).sum())")]
        assert (
            agent.run(world.config(), message, conversation="c").claims[0].text == "150 units sold."
        )


@pytest.mark.parametrize(
    ("options", "named"),
    [({"model": False}, "needs a model"), ({"method": "quick"}, "data method")],
)
def test_a_table_needs_a_model_and_the_data_method(world, deals, options, named):
    with pytest.raises(agent.UsageError, match=named):
        world.ask(QUESTION, files=[deals], **options)


@pytest.mark.parametrize(
    "code",
    [
        "print(len(t), 42)",
        "print(f'{len(t)} rows, rate 42%')",
        "x = 40 + 2\nprint(t.shape, x)",
        "print(len(t) * 0 + 42)",
        "print(len(t), pd.Series([42]).max())",
        "out = []\nout.append(42)\nprint(len(t), out)",
        "def f():\n    return 42\nprint(len(t), f())",
        "t['x'] = 42\nprint(t.x.mean())",
    ],
)
def test_typed_numbers_are_traced_to_the_output(code):
    assert 42 in printed_literals(code, ["t"])


@pytest.mark.parametrize(
    "code",
    [
        "print(round(t.x.mean() * 100, 2), t.head(5))",
        "limit = 3\nprint(f'{len(t[t.z > limit]):.2f}')",
        "for name, part in t.groupby('q3'):\n    print(name, part.x.quantile(0.9))",
    ],
)
def test_numbers_that_only_steer_the_work_are_not(code):
    assert printed_literals(code, ["t"]) == set()


def test_roundings_signs_and_dates_are_held_to_the_output(world):
    Path("t.csv").write_text("day,x,r,big\n2026-03-17,23.45,-0.83,2260508\n2026-03-17,0.54,,\n")
    right = [
        "The value is about 23.",
        "It is over 23.",
        "r = -0.83",
        "It fell by 83%.",
        "The total is 2,260,500, or 2.3 million.",
        "It began in March, on 17 March 2026.",
        "There are 2 positive values.",
    ]
    wrong = ["It is about 24.5.", "It is over 24.", "r = 0.83", "It is 2345%.", "It is 0.50."]
    wrong += ["It took 17 days.", "The total is 2,000,000."]
    count = "n = 0\nfor x in t.x:\n    n += 1\nprint(n)"
    for sentences, passed in ((right, right), ([right[0], *wrong], right[:1])):
        world.rounds = [python("print(t.to_string(index=False))"), python(count)]
        world.replies["Conclusion"] = concludes(*sentences)
        assert [claim.text for claim in world.ask("What?", files=["t.csv"]).claims] == passed


def test_key_numbers_do_not_pass_for_a_finding_that_was_removed(world, deals):
    world.rounds = [python(RATES)]
    world.replies["Conclusion"] = concludes("Ads won 77% of deals.", "Ads: 3,000 deals")
    report = world.ask(QUESTION, files=[deals])
    assert (report.status, "only key numbers" in str(report)) == ("partial", True)


def test_a_count_kept_in_a_loop_over_the_data_is_computed():
    assert printed_literals("n = 0\nfor x in t.x:\n    n += 1\nprint(n)", ["t"]) == set()
    assert printed_literals("n = 0\nfor x in range(9):\n    n += 1\nprint(n)", ["t"]) is None
