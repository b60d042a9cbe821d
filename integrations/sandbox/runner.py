"""Starts the confined process and turns what comes back into a result."""

import json
import math
import os
import re
import signal
import site
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from twosource.integrations.sandbox import limits
from twosource.integrations.sandbox.results import Chart, Result
from twosource.integrations.sandbox.watch import Capture, Watch

# Loads this folder alone, so that the project is never on the child's path.
BOOTSTRAP = """
import sys
for name in ("twosource", "twosource.integrations", "twosource.integrations.sandbox"):
    package = sys.modules[name] = type(sys)(name)
package.__path__ = [sys.argv[1]]
from twosource.integrations.sandbox.child import main
main(*sys.argv[2:])
"""
CHART_STYLE = """
backend: Agg
figure.figsize: 8, 5
font.size: 11
axes.spines.top: False
axes.spines.right: False
axes.formatter.limits: -5, 10
axes.formatter.useoffset: False
"""
LIST_FONTS = "import os; os.environ['MPLCONFIGDIR'] = '.'; import matplotlib.font_manager"
MAY_DRAW = re.compile(r"plot|\.hist\b")
LINUX_ONLY = "The code was not run, as it cannot be confined here: that needs Linux."

_FONTS: dict[str, str] = {}


class Report(BaseModel):
    """The child's last word. The code could forge it, so it is parsed as untrusted."""

    model_config = ConfigDict(val_json_bytes="base64")

    error: str = ""
    charts: tuple[Chart, ...] = Field((), max_length=limits.CHARTS)


def run_python(
    source: str,
    workdir: str | Path,
    timeout_seconds: float = 20,
    *,
    prelude: str = "",
    inputs: Sequence[Path] = (),
    stop: Callable[[], bool] | None = None,
) -> Result:
    """Runs `prelude`, then `source`, confined to `workdir`. Where it cannot confine, nothing runs.

    `inputs` are files outside `workdir` that the code may read, by their absolute paths.
    """
    if not 0 < timeout_seconds < math.inf:
        raise ValueError(f"timeout_seconds must be a positive number, not {timeout_seconds}")
    if sys.platform != "linux":
        return Result(False, LINUX_ONLY)
    scratch = Path(workdir).resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    job = {
        "source": source,
        "prelude": prelude,
        "inputs": [_input(path, scratch) for path in inputs],
        "seconds": timeout_seconds,
        "packages": _packages(),
    }
    files = {"job.json": json.dumps(job), "matplotlibrc": CHART_STYLE}
    if source != LIST_FONTS and MAY_DRAW.search(prelude + source):
        files |= _font_cache(stop)
    with tempfile.TemporaryDirectory(prefix="twosource-") as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        return _run(folder, scratch, Watch(scratch, timeout_seconds, stop))


def _input(path: Path, scratch: Path) -> str:
    file = Path(path).resolve()
    if not file.is_file():
        raise ValueError(f"The input {path} is not a file")
    if file.is_relative_to(scratch):
        raise ValueError(f"The input {path} is in the scratch folder, where code could change it")
    return str(file)


def _packages() -> list[str]:
    """The installed packages, without the folders that editable installs point to."""
    own = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return own + site.getsitepackages()


def _font_cache(stop: Callable[[], bool] | None) -> dict[str, str]:
    """Lists matplotlib's fonts once, in a run of our own: no code can spoil it for the next."""
    if not _FONTS:
        with tempfile.TemporaryDirectory(prefix="twosource-") as folder:
            if run_python(LIST_FONTS, folder, stop=stop).ok:
                _FONTS.update({file.name: file.read_text() for file in Path(folder).glob("*.json")})
    return _FONTS


def _run(folder: str, scratch: Path, watch: Watch) -> Result:
    printed = Capture(limits.OUTPUT_HEAD, limits.OUTPUT_TAIL, limits.OUTPUT)
    report = Capture(limits.REPORT_SIZE, 0, limits.REPORT_SIZE)
    reading, writing = os.pipe()
    with (
        os.fdopen(reading),
        os.fdopen(writing, "w") as childs_end,
        _start(folder, scratch, writing) as process,
    ):
        try:
            childs_end.close()
            assert process.stdout
            reason = watch.follow(process, {process.stdout.fileno(): printed, reading: report})
        finally:
            process.kill()
    ending = Report(error=reason) if reason else _ending(report, process.returncode)
    if not ending.error:
        return Result(True, printed.text(), tuple(map(_bounded, ending.charts)))
    error = ending.error[: limits.OUTPUT_TAIL]
    return Result(False, "\n".join(filter(None, [printed.text().rstrip("\n"), error])))


def _start(folder: str, scratch: Path, pipe: int) -> subprocess.Popen[bytes]:
    python = [sys.executable, "-I", "-S", "-B", "-u", "-X", "utf8"]
    # Some builds of Python need this to start. A relative entry would load from the scratch folder.
    libraries = [path for path in os.getenv("LD_LIBRARY_PATH", "").split(":") if path[:1] == "/"]
    return subprocess.Popen(
        [*python, "-c", BOOTSTRAP, str(Path(__file__).parent), folder, str(pipe)],
        cwd=scratch,
        env={"MALLOC_ARENA_MAX": "1", "LD_LIBRARY_PATH": ":".join(libraries)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=[pipe],
        start_new_session=True,
    )


def _ending(report: Capture, status: int) -> Report:
    if status == -signal.SIGXCPU:
        return Report(error=limits.OVER_CPU)
    if status < 0:
        return Report(error=f"The process was ended by a signal: {signal.strsignal(-status)}.")
    try:
        return Report.model_validate_json(report.kept)
    except ValidationError:
        return Report(error=f"The process ended early, with status {status}.")


def _bounded(chart: Chart) -> Chart:
    return replace(
        chart,
        title=chart.title[:300],
        x_label=chart.x_label[:300],
        y_label=chart.y_label[:300],
        plotted=chart.plotted[: limits.PLOTTED],
    )
