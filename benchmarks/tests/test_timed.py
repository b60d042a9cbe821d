import json
import socket
import sys
from dataclasses import replace

import pytest

from benchmarks import answers, growth, load, quality, speed, timed, variants
from twosource import agent

reads_proc = pytest.mark.skipif(sys.platform != "linux", reason="the meter reads /proc")
INSTANT = timed.Terms(pages=40, pace=0, size=0.2)
FILLER = "Walkers and cyclists share a path on the seaward side, which closes in high winds. " * 6


def test_a_timed_run_is_complete_and_reports_the_tokens_that_were_served():
    [run] = variants.measure(variants.VARIANTS["solo"], runs=1, pages=40, pace=0, size=0.2)

    served = [run[f"{tier}_{way}"] for tier in ("strong", "fast") for way in ("input", "output")]
    assert (run["status"], run["rejected"]) == ("complete", 0)
    assert all(served)
    assert run["reported_tokens"] == sum(served)
    assert run["claims"] > run["confirmed"] > 0
    assert f"| ${run['cost']:.3f} |" in variants.table({"solo": [run]})


@pytest.mark.parametrize(
    ("variant", "step", "calls"), [("angles-retry", "Audit", 2), ("team-revision", "Repairs", 1)]
)
def test_an_objection_is_worked_on_and_the_report_is_long(variant, step, calls, tmp_path):
    method, _, objecting = variants.VARIANTS[variant]
    with timed.world(replace(INSTANT, objecting=objecting)) as world:
        config = agent.Config(**world.settings, data_dir=tmp_path)
        report = agent.run(config, timed.QUESTION, method=method)
        steps = [request.get("step") for request in world.requests()]

    assert (report.status, steps.count(step)) == ("complete", calls)
    assert (report.markdown.count("\n## Heat pump"), len(report.claims) > 15) == (4, True)
    assert {each.reason.partition(":")[0] for each in report.rejected} <= {
        "the audit",
        "the critic",
    }


def test_the_liar_lies_in_every_role_and_none_of_it_is_shown(tmp_path, monkeypatch):
    monkeypatch.setenv("TWOSOURCE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("TWOSOURCE_RERANKER", "off")
    text = "The Larkmouth Bridge is {} metres long. The Larkmouth Bridge opened in {}. " + FILLER
    pages = [
        {"url": f"https://site{n}.example/", "title": "Bridge", "date": None}
        | {"text": text.format(1240 + n, 1990 + n)}
        for n in range(6)
    ]
    asked = [
        {"id": word, "question": f"{word} the Larkmouth Bridge?", "answers": [], "aliases": []}
        for word in ("How long is", "How old is", "What is")
    ]
    (tmp_path / "questions").mkdir()
    for name, lines in (("documents", pages), ("questions", asked)):
        (tmp_path / f"questions/{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))

    found = quality.lying_model(tmp_path, "quick")
    assert set(found["calls"]) >= {"PageNotes", "Sorting", "Draft", "Verdicts", "Repairs"}
    assert found["claims rejected"] > 0 < found["claims shown"]
    assert (found["planted lies shown"], found["quotes not on their page"]) == ([], 0)


@reads_proc
def test_the_cost_is_exact_and_asking_again_downloads_nothing():
    measured = {
        name: speed.medians([run]) for name, run in speed.measure("default", INSTANT).items()
    }
    first, again = measured["default"], measured["again"]

    assert first["cost"] == pytest.approx(first["served_cost"])
    assert first["pages"] > again["pages"] == 0
    assert "| complete | complete |" in speed.table(measured)


def test_medians_hide_no_failed_run():
    runs = [
        {"seconds": seconds, "status": status, "notices": notices}
        for seconds, status, notices in [
            (9, "complete", []),
            (1, "failed", ["No."]),
            (8, "complete", []),
        ]
    ]
    assert speed.medians(runs) == {
        "seconds": 8,
        "range": "1.0-9.0",
        "status": "complete, failed",
        "notices": ["No."],
    }


def test_unavoidable_waiting_is_the_longest_chain_of_requests():
    spans = [(0, 1), (0, 3), (1.5, 2.5), (2.5, 4), (5, 6)]
    assert speed.waiting([{"start": start, "end": end} for start, end in spans]) == 4.5


@reads_proc
def test_a_small_crowd_is_answered_once_each():
    measured = load.measure(4, INSTANT, stopped=0)
    assert (measured["once"], measured["troubled"]) == (4, 0)


@reads_proc
def test_a_run_is_measured_among_stored_ones():
    assert growth.measure("stored", 3)["status"] == "complete"


@reads_proc
def test_runs_leave_no_threads_or_files_behind():
    first, *_, last = growth.endure(5)
    assert (last["runs"], last["failed"]) == (5, 0)
    assert last["threads"] < first["threads"] + 10
    assert last["files"] < first["files"] + 30


def test_a_run_during_a_model_outage_is_not_scored(tmp_path, monkeypatch):
    monkeypatch.setenv("TWOSOURCE_DATA_DIR", str(tmp_path / "data"))
    text = "The Larkmouth Bridge is 1,240 metres long and carries four lanes. " * 8
    page = {"url": "https://spans.example/a", "title": "Bridge", "date": None, "text": text}
    (tmp_path / "questions").mkdir()
    (tmp_path / "questions/documents.jsonl").write_text(json.dumps(page))
    asked = [{"id": "bridge", "question": "How long is the Larkmouth Bridge?"}]

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = {"openai_base_url": f"http://127.0.0.1:{closed.getsockname()[1]}", "reranker": "off"}
        with pytest.raises(SystemExit, match=r"cannot be reached.*not counted"):
            list(answers.collect(tmp_path, asked, "quick", **down))
    [run] = answers.collect(tmp_path, asked, "quotes", reranker="off")
    assert run["report"]["claims"]
