import subprocess
import sys

UNNEEDED = {"markdown_it", *(f"twosource.agent.{name}" for name in ("data", "leads", "watches"))}


def test_the_engine_loads_nothing_that_a_plain_question_does_not_need():
    code = "import sys, twosource.agent.engine; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert ("twosource.agent.methods" in loaded, loaded & UNNEEDED) == (True, set())
