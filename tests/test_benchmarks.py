from benchmarks import variants


def test_a_timed_run_is_complete_and_reports_the_tokens_that_were_served():

    [run] = variants.measure(variants.VARIANTS["solo"], runs=1, pages=40, pace=0)

    served = [run[f"{tier}_{way}"] for tier in ("strong", "fast") for way in ("input", "output")]
    assert (run["status"], run["rejected"]) == ("complete", 0)
    assert all(served)
    assert run["reported_tokens"] == sum(served)
    assert run["claims"] > run["confirmed"] > 0
    assert f"| ${run['cost']:.3f} |" in variants.table({"solo": [run]})
