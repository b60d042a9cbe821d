"""Decides whether code may be run here, by trying to get out."""

import functools
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from twosource.integrations.sandbox.runner import run_python

# It goes through libc, so that the kernel refuses and not Python.
PROBE = """
import ctypes, os
libc = ctypes.CDLL(None)
open("inside", "w").close()
if libc.open(canary, os.O_RDONLY) >= 0 or libc.chmod(canary, 0o600) == 0:
    raise SystemExit("a file outside the folder was reached")
if libc.socket(2, 2, 0) >= 0:
    raise SystemExit("a socket was opened")
if libc.fork() >= 0:
    raise SystemExit("a process was started")
"""
NO_EXTRA = "Analysing tables needs the extra `data`: repeat twosource's pip install with [data]."
OFF = "Analysing tables is off, as code cannot be confined here ({}): run twosource in Docker{}."


@functools.cache
def unavailable() -> str | None:
    """None if running code may be offered, or else a sentence that says why not."""
    if sys.platform != "linux":
        return OFF.format("that needs Linux", "")
    if not all(map(find_spec, ("pandas", "matplotlib", "py_landlock"))):
        return NO_EXTRA
    with tempfile.TemporaryDirectory(prefix="twosource-") as folder:
        canary = Path(folder, "canary")
        canary.touch()
        result = run_python(PROBE, Path(folder, "scratch"), prelude=f"canary = {bytes(canary)!r}")
    if result.ok:
        return None
    cause = result.output.splitlines()[-1].split(": ", 1)[-1].rstrip(".")
    return OFF.format(cause, ", on a kernel with Landlock")
