"""The installed command, in a process of its own."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "twosource.bots.cli"]


def twosource(*arguments, env=None, stdin=b""):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=120,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done
