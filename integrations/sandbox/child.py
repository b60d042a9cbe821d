"""The confined process: locks itself in, runs the code and reports on a pipe.

It can import this folder's modules, and no other part of the project.
"""

import errno
import json
import os
import re
import site
import sys
import traceback
import types
import warnings
from pathlib import Path
from typing import Any

from twosource.integrations.sandbox import charts, limits
from twosource.integrations.sandbox.confinement import confine

SOURCE, PRELUDE = "<code>", "<prelude>"
OS_LIMITS = {
    errno.EFBIG: limits.OVER_FILE_SIZE,
    errno.EMFILE: limits.OVER_OPEN_FILES,
    errno.ENOMEM: limits.OVER_MEMORY,
}


def main(folder: str, pipe: str) -> None:
    job = json.loads(Path(folder, "job.json").read_text())
    sys.path += job["packages"]
    with os.fdopen(int(pipe), "w") as report:
        json.dump(_run(job, folder), report)
    sys.stdout.flush()
    os._exit(0)  # without waiting for threads that the code left running


def _run(job: dict[str, Any], folder: str) -> dict[str, object]:
    try:
        confine([folder, *job["inputs"]], job["seconds"])
    except Exception as error:  # noqa: BLE001 - whatever the cause, no code may run
        return {"error": f"The code was not run, as it cannot be confined here: {error}"}
    _settle(folder)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    for name, code in ((PRELUDE, job["prelude"]), (SOURCE, job["source"])):
        try:
            exec(compile(code, name, "exec"), vars(module))
        except BaseException as error:  # noqa: BLE001 - the boundary of the run
            if name == SOURCE and isinstance(error, SystemExit) and not error.code:
                break
            return {"error": _place(error, name, code) + _describe(error)}
    try:
        return {"charts": charts.collect()}
    except Exception as error:  # noqa: BLE001 - drawing runs the code's own artists
        return {"error": f"The chart could not be drawn.\n{_describe(error)}"}


def _settle(folder: str) -> None:
    os.environ.clear()
    os.environ.update(MPLCONFIGDIR=folder, OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    sys.argv = [SOURCE]
    site.setquit()
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    warnings.formatwarning = lambda message, category, *_, **__: f"{category.__name__}: {message}\n"


def _place(error: BaseException, name: str, code: str) -> str:
    """Names the innermost line of `code` that led to the error."""
    frames = traceback.walk_tb(error.__traceback__)
    numbers = [number for frame, number in frames if frame.f_code.co_filename == name]
    if isinstance(error, SyntaxError) and error.filename == name and error.lineno:
        numbers.append(error.lineno)
    where = "Error in the prelude" if name == PRELUDE else "Error"
    lines = re.split(r"\r\n?|\n", code)
    if not numbers or not 0 < (numbers[-1] or 0) <= len(lines):
        return f"{where}:\n"
    return f"{where} on line {numbers[-1]}: {lines[numbers[-1] - 1].strip()[:200]}\n"


def _describe(error: BaseException) -> str:
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    text = f"{type(error).__name__}: {message}".removesuffix(": ")[:800]
    if isinstance(error, MemoryError):
        return f"{text}\n{limits.OVER_MEMORY}"
    if isinstance(error, OSError) and error.errno in OS_LIMITS:
        return f"{text}\n{OS_LIMITS[error.errno]}"
    return text
