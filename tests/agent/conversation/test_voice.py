import pytest

from standins.model import NO_CREDIT, Failure
from twosource.agent import UsageError
from twosource.agent.conversation.voice import Unheard, hear


@pytest.mark.parametrize(("name", "sent"), [("v.oga", "ogg"), ("v", "ogg"), ("Clip.M4A", "m4a")])
def test_a_recording_is_sent_under_an_extension_that_servers_know(world, name, sent):
    world.model.heard = " Wie lang ist sie? "
    assert hear(world.config(), b"sound", name).text == "Wie lang ist sie?"
    assert world.model.recordings == [("gpt-transcribe", f"recording.{sent}", b"sound")]


@pytest.mark.parametrize(
    ("heard", "reason"),
    [
        (None, "cannot transcribe"),
        (Failure(404, "model_not_found"), "TWOSOURCE_VOICE_MODEL"),
        (NO_CREDIT, "out of credit"),
        (" ", "No words"),
    ],
)
def test_a_servers_failure_has_its_reason(world, heard, reason):
    world.model.heard = heard
    with pytest.raises(UsageError, match=reason):
        hear(world.config(), b"sound", "v.ogg")


@pytest.mark.parametrize(
    ("model", "size", "name", "reason"),
    [
        (False, 1, "v.ogg", "OPENAI_API_KEY"),
        (True, 0, "v.ogg", "empty"),
        (True, 25_000_001, "v.ogg", "25 MB"),
        (True, 1, "v.amr", "mp3"),
    ],
)
def test_what_cannot_be_heard_is_not_sent(world, model, size, name, reason):
    world.model.heard = "Words"
    with pytest.raises(UsageError, match=reason):
        hear(world.config(model=model), bytes(size), name)
    assert world.model.recordings == []


def test_a_transcription_has_its_cost_even_when_nothing_is_heard(world):
    world.model.heard, forty_seconds = "Words", pytest.approx(0.27 * 40 / 3600)
    assert hear(world.config(), b"sound", "v.ogg") == ("Words", forty_seconds)
    assert hear(world.config(voice_model="local"), b"sound", "v.ogg").cost_usd == 0
    world.model.heard = ""
    with pytest.raises(Unheard) as caught:
        hear(world.config(), b"sound", "v.ogg")
    assert caught.value.cost_usd == forty_seconds
