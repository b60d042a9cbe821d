import pytest

from standins.slack import Slack
from standins.telegram import Telegram
from tests.bots.harness import running, visible
from twosource.agent.engine import perform

DEALS = b"source,won\nads,1\nads,0\nads,0\nads,0\nreferral,1\nreferral,0\n"
QUESTION = "Win rate by source?"
FINDING = "Referrals won 50% of deals, and ads 25%."
RATES = "rates = deals.groupby('source').won.mean()\n"
PROGRAM = RATES + "print(rates)"
CHART = RATES + "rates.plot.bar(title='Win rate by source', xlabel='Source', ylabel='Share won')"


@pytest.fixture(params=[Telegram, Slack])
def chat(request):
    with request.param() as server:
        yield server


@pytest.mark.parametrize("is_sent_alone", [False, True])
def test_a_csv_gives_the_answer_its_code_and_a_chart(world, chat, is_sent_alone):
    world.rounds = [[("run_python", {"code": PROGRAM})], [("save_chart", {"code": CHART})]]
    world.replies |= {
        "Conclusion": {"answerable": True, "finding": FINDING, "numbers": [], "caveats": []},
        "Verdict": {"reason": "", "verdict": "supported"},
    }
    with running(chat.env | world.env(model_api="responses"), perform):
        if is_sent_alone:
            chat.upload("deals.csv", DEALS)
            chat.wait_for("for your next question")
            (chat.say if isinstance(chat, Telegram) else chat.dm)(QUESTION)
        else:
            chat.upload("deals.csv", DEALS, QUESTION)
        chart = chat.wait_for_file(".png", timeout=60)
        answer = chat.wait_for(FINDING)
    assert PROGRAM in visible(answer.text)
    assert chart.data.startswith(b"\x89PNG")
    assert (chart.chat, chart.thread) == (answer.chat, answer.thread)
    assert (chat.refused, world.search.queries) == ([], [])
