import threading

import pytest

from standins.world import FACT, QUESTION, honest
from tests.replies import agrees, writes
from twosource import agent
from twosource.agent import engine
from twosource.agent.conversation import proof
from twosource.agent.conversation.questions import is_pleasantry
from twosource.agent.errors import Suspended
from twosource.agent.report.markdown import render
from twosource.agent.runtime.spec import RunSpec
from twosource.storage import conversations, notes, open_database

TOLL = "Crossing costs €9 in summer."
ABOUT_TOLL = "What does crossing cost in summer?"


@pytest.fixture
def db(world):
    with open_database(world.config().data_dir) as db:
        yield db


def ask(world, question, conversation="team", **options):
    return agent.run(world.config(), question, conversation=conversation, **options)


def proved(db, report, number=None):
    return render(db.wait(proof.proof(db, report.run_id, number)))


def means(world, question):
    world.replies["FollowUp"] = {"follows_up": True, "question": question}
    world.search.queries.clear()
    world.web.requests.clear()


def test_a_follow_up_reuses_stored_evidence_and_keeps_numbers(world):
    world.publish("http://a.example/", FACT)
    world.publish("http://b.example/", FACT, TOLL)
    world.publish("http://c.example/", TOLL)
    ask(world, QUESTION)
    ask(world, "Thanks!")
    means(world, ABOUT_TOLL)
    report = ask(world, "And the price?")
    assert (report.question, report.claims[0].text) == ("And the price?", TOLL)
    assert [(s.number, s.url) for s in report.sources] == [(2, world.hits[1]), (3, world.hits[2])]
    assert (world.search.queries, world.fetched()) == ([], [])
    assert FACT in world.calls("FollowUp")[0].user


def test_a_follow_up_searches_only_for_what_is_missing(world, db):
    world.publish("http://a.example/", FACT)
    ask(world, QUESTION)
    world.publish("http://toll.example/", TOLL)
    means(world, ABOUT_TOLL)
    report = ask(world, "And the price?")
    assert [source.number for source in report.sources] == [2]
    assert (ABOUT_TOLL in world.search.queries, world.fetched()) == (True, world.hits[1:])
    assert f"**{FACT}**" in proved(db, report, 1)


def test_a_new_subject_starts_at_one_and_other_conversations_see_nothing(world, db):
    world.publish("http://a.example/", FACT)
    world.publish("http://toll.example/", TOLL)
    db.wait(notes.add(db, "team", "remembered", "We travel by lorry."))
    ask(world, QUESTION)
    assert all("lorry" in world.calls(shape)[0].user for shape in ("SearchPlan", "Draft"))
    assert [source.number for source in ask(world, ABOUT_TOLL).sources] == [1]
    world.model.calls.clear()
    ask(world, "And the price?", conversation="other")
    assert not world.calls("FollowUp")
    assert not any("lorry" in call.prompt for call in world.model.calls)


def test_words_from_an_upload_are_not_searched_in_a_follow_up(world, tmp_path):
    (tmp_path / "a.txt").write_text("The secret project is Zephyrine. Zephyrine starts in May.")
    ask(world, "What is the secret project?", files=[tmp_path / "a.txt"])
    means(world, "When does Zephyrine start?")
    assert ask(world, "When does it start?").claims[0].text == "Zephyrine starts in May."
    means(world, "Who leads Zephyrine?")
    ask(world, "Who leads it?")
    assert world.search.queries == []


def test_proof_shows_the_quote_in_its_place_with_no_call(world, db):
    world.publish("http://a.example/", f"Before it. {FACT} After it.")
    report = ask(world, QUESTION)
    calls = len(world.model.calls)
    shown = proved(db, report, 1)
    assert f"Before it. **{FACT}** After it." in shown
    assert "(http://a.example/#:~:text=The%20Tarn" in shown
    assert f"read {report.sources[0].read_at:%Y-%m-%d %H:%M} UTC" in shown
    assert (proved(db, report), len(world.model.calls)) == (shown, calls)
    with pytest.raises(agent.UsageError, match="choose from 1"):
        proved(db, report, 7)


@pytest.mark.parametrize(
    "text", ["thanks", "Thank you so much! 🙏", "ok, great :+1:", "👍", "Danke!"]
)
def test_pleasantries(text):
    assert is_pleasantry(text)


@pytest.mark.parametrize(
    "text", ["Thanksgiving 2027", "thanks, and the price?", "Nice?", "okapi", ":-" * 37 + " why"]
)
def test_no_pleasantries(text):
    assert not is_pleasantry(text)


def test_thanks_starts_no_research(world):
    assert ask(world, "thanks!").status == "complete"
    assert (world.search.queries, world.model.calls) == ([], [])


def test_a_resumed_run_repeats_no_call_even_with_other_settings(world):
    world.publish_many(FACT)
    order, suspend = RunSpec(id="r1", question=QUESTION, conversation="team"), threading.Event()
    resumed = threading.Event()
    world.replies["Draft"] = lambda call: suspend.set() or (resumed.wait(30) and honest(call))
    with pytest.raises(Suspended):
        engine.perform(world.config(cache_minutes=0), order, suspend=suspend)
    resumed.set()
    before = [call.prompt for call in world.model.calls if call.shape != "Draft"]
    world.model.calls.clear()
    changed = world.config(cache_minutes=0, fast_model="another")
    report = engine.perform(changed, order)
    assert report.claims[0].label == "confirmed"
    assert not set(before) & {call.prompt for call in world.model.calls}
    assert (len(world.search.queries), len(world.fetched())) == (3, 6)
    assert report.usage.model_calls == len(before) + len(world.model.calls)
    assert engine.perform(changed, order) == report


def test_erasing_leaves_nothing_on_disk_and_spares_other_conversations(world, db, tmp_path):
    (tmp_path / "a.txt").write_text("Zephyrine starts in May.")
    ask(world, "When does Zephyrine start?", files=[tmp_path / "a.txt"])
    for key in ("team", "other"):
        db.wait(notes.add(db, key, "remembered", "Zephyrine" if key == "team" else "Keep me"))
    (folder := conversations.folder(db, "team")).mkdir(parents=True)
    db.wait(conversations.move(db, "team", "renamed"))
    db.wait(conversations.erase(db, "renamed"))
    assert not folder.exists()
    assert not any(b"ephyrine" in file.read_bytes() for file in db.path.parent.glob("*.db*"))
    assert [note.text for note in db.wait(notes.search(db, "other", "keep", 5))] == ["Keep me"]


SEAT = "Acme costs $14 per user per month."


def test_stored_facts_serve_a_follow_up_and_proof_shows_its_formula(world, db):
    world.publish_many(SEAT, count=2)
    ask(world, "What does Acme cost per user?")
    means(world, "What does Acme cost for 23 people a year?")
    total = ("For 23 people Acme costs ${= 14 * 23 * 12} a year.", "$14")
    world.replies |= {"PageNotes": {"findings": []}, "Draft": writes(total), "Verdicts": agrees}
    report = ask(world, "And for 23 people, a year?")
    first = report.claims[0]
    assert (first.text, first.label) == ("For 23 people Acme costs $3,864 a year.", "calculated")
    assert (world.search.queries, world.fetched()) == ([], [])
    assert first.formula == "14 × 23 × 12 = 3,864"
    assert first.formula in proved(db, report, 1)
    assert "×" not in str(report)


@pytest.mark.parametrize(("people", "shown"), [(23, True), (37, False)])
def test_only_numbers_that_the_user_typed_are_given(world, people, shown):
    world.publish_many(SEAT, count=2)
    ask(world, "What does Acme cost per user? We are 23.")
    means(world, f"What does Acme cost per user for {people} people?")
    total = (f"Acme costs ${{= 14 * {people}}} a month for all of you.", "$14")
    world.replies |= {"Draft": writes(total), "Verdicts": agrees}
    assert (f"${14 * people}" in str(ask(world, "And for all of us?"))) is shown


def test_proof_shows_a_sum_of_the_users_own_numbers(world, db):
    world.publish_many(SEAT, count=2)
    draft = writes((SEAT, "$14"), "You have {= 23 + 19} users in all.")
    world.replies |= {"Draft": draft, "Verdicts": agrees}
    report = ask(world, "What does Acme cost per user? We are 23 here and 19 abroad.")
    assert "You have 42 users" in str(report)
    assert "23 + 19 = 42" in proved(db, report)


def test_a_follow_up_searches_if_its_stored_facts_could_not_be_assessed(world):
    world.publish_many(FACT, count=2)
    ask(world, QUESTION)
    world.publish("http://toll.example/", TOLL)
    means(world, ABOUT_TOLL)
    world.replies["Sorting"] = "Hmm."
    assert TOLL in str(ask(world, "And the price?"))


def test_a_follow_up_says_that_its_hits_could_not_be_read(world):
    world.publish("http://a.example/", FACT)
    ask(world, QUESTION)
    world.hits[:] = ["http://gone.example/"]
    means(world, ABOUT_TOLL)
    report = ask(world, "And the price?", method="quick")
    assert (report.status, "could be read" in report.markdown) == ("partial", True)


@pytest.mark.parametrize("method", ["solo", "quotes"])
def test_a_models_rewording_does_not_make_an_uploads_words_public(world, tmp_path, method):
    (tmp_path / "a.txt").write_text("The secret project is Zephyrine.")
    ask(world, "What is the secret project?", files=[tmp_path / "a.txt"])
    means(world, "Who owns Zephyrine?")
    world.rounds = [[("web_search", {"query": "Zephyrine owner"})]]
    ask(world, "Who owns it?", method=method)
    assert world.search.queries == []
