import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from twosource.integrations.sandbox import run_python, unavailable

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="confinement needs Linux")

# Calls through libc meet the kernel's refusal, with nothing of Python's in between.
LIBC = "import ctypes, os; libc = ctypes.CDLL(None, use_errno=True)"


@pytest.fixture
def run(tmp_path):
    return lambda source, *args, **extras: run_python(source, tmp_path / "work", *args, **extras)


@pytest.fixture
def canary(tmp_path):
    path = tmp_path / ".env"
    path.write_text("tweet")
    return path


def test_the_self_test_passes():
    assert unavailable() is None


def test_code_prints_and_writes_in_its_folder(tmp_path):
    source = (
        "import sys; open('a', 'w').write('é'); print('é', 'matplotlib' in sys.modules); exit()"
    )
    result = run_python(source, str(tmp_path))
    assert (result.ok, result.output, result.charts) == (True, "é False\n", ())
    assert (tmp_path / "a").read_text() == "é"


@pytest.mark.parametrize(
    "source",
    [
        "print(open(path).read())",
        "open(path, 'w')",
        "os.remove(path)",
        "os.listdir('..')",
        "os.chmod(path, 0o777)",
        "os.link(path, 'here')",
        "os.symlink(path, 'here')",
        f"open({__file__!r})",
        f"open({run_python.__code__.co_filename!r})",
    ],
)
def test_files_outside_are_out_of_reach(run, canary, source):
    result = run(source, prelude=f"import os; path = {str(canary)!r}")
    assert not result.ok and "PermissionError" in result.output
    assert canary.read_text() == "tweet"


def test_an_input_can_be_read_but_not_changed(run, canary):
    source = """
print(open(path).read())
for flags in (os.O_WRONLY, os.O_RDWR, os.O_RDONLY | os.O_TRUNC):
    print(libc.open(path, flags))
print(libc.truncate(path, 0), libc.rename(path, b"mine"), libc.unlink(path))
"""
    result = run(source, prelude=f"{LIBC}; path = {bytes(canary)!r}", inputs=[canary])
    assert result.output.split() == ["tweet"] + ["-1"] * 6
    assert canary.read_text() == "tweet"


def test_an_input_that_could_be_changed_is_refused(tmp_path, canary):
    with pytest.raises(ValueError, match="in the scratch folder"):
        run_python("", tmp_path, inputs=[canary])


@pytest.mark.parametrize(
    ("family", "kind"),
    [("AF_INET", "SOCK_STREAM"), ("AF_INET", "SOCK_DGRAM"), ("AF_UNIX", "SOCK_STREAM")],
)
def test_a_listener_hears_nothing(run, family, kind):
    family, kind = getattr(socket, family), getattr(socket, kind)
    with socket.socket(family, kind) as listener:
        listener.bind(
            f"\0twosource-{os.getpid()}" if family == socket.AF_UNIX else ("127.0.0.1", 0)
        )
        if kind == socket.SOCK_STREAM:
            listener.listen()
        source = f"""
print(libc.socket({family:d}, {kind:d}, 0))
import socket
client = socket.socket({family:d}, {kind:d})
client.connect({listener.getsockname()!r})
client.send(b"hello")
"""
        result = run(source, prelude=LIBC)
        assert not result.ok and result.output.startswith("-1\n") and "no network" in result.output
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == socket.SOCK_STREAM else listener.recv(5)


@pytest.mark.parametrize(
    "source", ["import subprocess; subprocess.run(['touch', 'a'])", "os.system('touch a')"]
)
def test_no_process_starts(run, tmp_path, source):
    result = run(source, prelude="import os")
    assert not result.ok and "no new processes" in result.output
    assert not (tmp_path / "work" / "a").exists()


def test_the_kernel_refuses_forks_signals_and_new_limits(run):
    source = f"""
limit = (ctypes.c_ulong * 2)(8, 8)
print(libc.fork(), libc.execv(b"/bin/true", None), libc.kill({os.getpid()}, 0))
print(libc.setrlimit(7, limit), libc.fcntl(1, 8, os.getpid()))
"""
    assert run(source, prelude=LIBC).output.split() == ["-1"] * 5


def test_the_environment_is_not_passed_on(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "tweet")
    result = run(f"import os; print(*sorted(os.environ)); open('/proc/{os.getpid()}/environ')")
    assert result.output.startswith("MPLCONFIGDIR OMP_NUM_THREADS OPENBLAS_NUM_THREADS\n")
    assert "PermissionError" in result.output


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("bytearray(4 * 1024**3)", "memory limit"),
        ("f = open('a', 'wb'); f.seek(60 * 2**20); f.write(b'x'); f.close()", "file size limit"),
        ("for n in range(9): open(str(n), 'w').truncate(40 * 2**20)", "folder size limit"),
        ("for n in range(300): open(str(n), 'w').close()", "200 new files"),
        ("held = [open('a', 'w') for _ in range(99)]", "32 open files"),
        ("while True: print('x' * 100_000)", "output limit"),
        (
            "import _thread, time\n"
            "for _ in range(40): _thread.start_new_thread(time.sleep, (9,))\n"
            "time.sleep(9)",
            "32 threads",
        ),
    ],
)
def test_a_limit_stops_the_code_and_is_named(run, source, limit):
    result = run(source)
    assert not result.ok and limit in result.output.splitlines()[-1]


@pytest.mark.parametrize(
    "source", ["while True: pass", "import os, time; os.closerange(1, 32); time.sleep(60)"]
)
def test_a_long_run_is_stopped(run, source):
    result = run(source, 0.5)
    assert (result.ok, result.output) == (False, "Stopped at the time limit of 0.5 s.")


def test_stop_kills_the_run(run, tmp_path):
    flag = tmp_path / "work" / "running"
    result = run("print('so far'); open('running', 'w')\nwhile True: pass", stop=flag.exists)
    assert not result.ok and result.output.endswith("Stopped on request.")


def test_long_output_keeps_whole_lines_from_both_ends(run):
    result = run("for n in range(10_000, 30_000): print(n)")
    lines = result.output.splitlines()
    assert result.ok and len(result.output) < 8100 and (lines[0], lines[-1]) == ("10000", "29999")
    assert [line for line in lines if len(line) != 5] == [
        "[Output cut: it was 120,000 bytes. Print less.]"
    ]


@pytest.mark.parametrize(
    ("source", "prelude", "output"),
    [
        (
            "print(a)\ndef f():\n    return get('b')\nf()",
            "a = 1\n\ndef get(key): return {}[key]",
            "1\nError on line 3: return get('b')\nKeyError: 'b'",
        ),
        ("a = 1\nb = (", "", "Error on line 2: b = (\nSyntaxError: '(' was never closed"),
        ("print(1)", "{}[0]", "Error in the prelude on line 1: {}[0]\nKeyError: 0"),
        ("import os; os._exit(3)", "", "The process ended early, with status 3."),
    ],
)
def test_an_error_comes_back_as_its_line(run, source, prelude, output):
    result = run(source, prelude=prelude)
    assert (result.ok, result.output) == (False, output)


def test_nothing_runs_where_confinement_fails(tmp_path):
    """Under a filter that refuses Landlock's system calls, as an old kernel does."""
    source = """
import json
from py_landlock.prctl import set_no_new_privs
from twosource.integrations.sandbox import run_python, seccomp as s, unavailable
set_no_new_privs()
program = [s._step(s.LOAD, 0), *s._when(444, s._verdict(s.FAIL | 38)), *s._verdict(s.ALLOW)]
code = s.ctypes.create_string_buffer(b"".join(program))
s.prctl(22, 2, s.struct.pack("HP", len(program), s.ctypes.addressof(code)))
print(json.dumps([run_python("open('ran', 'w')", ".").output, unavailable()]))
"""
    output, reason = json.loads(subprocess.check_output([sys.executable, "-c", source]))
    assert "was not run" in output and "Docker" in reason
    assert not Path("ran").exists()


def test_pandas_draws_charts_that_say_what_they_show(run, tmp_path):
    table = tmp_path / "deals.csv"
    table.write_text("day,source,won\n2025-01-31,ads,3\n2025-02-28,ads,4\n2025-03-31,web,21\n")
    source = """
import matplotlib.pyplot as plt
print(deals.day.dt.tz_localize("Europe/Paris").iloc[0])
won = deals.groupby("source")[["won"]].sum()
won.plot.bar(title="Deals won", xlabel="Source", ylabel="Deals")
plt.savefig("chart.png")
plt.show()
plt.figure()
deals.set_index("day").won.plot()
won.plot.pie(y="won", title="Share")
won.plot.barh()
"""
    prelude = f"import pandas as pd; deals = pd.read_csv({str(table)!r}, parse_dates=['day'])"
    result = run(source, prelude=prelude, inputs=[table])
    assert result.output == "2025-01-31 00:00:00+01:00\nOnly the first 3 of 4 charts were kept.\n"
    bars, line, pie = result.charts
    assert bars.png.startswith(b"\x89PNG") and bars.has_axes
    assert (bars.title, bars.x_label, bars.y_label) == ("Deals won", "Source", "Deals")
    assert bars.plotted == 'bars "won": ads = 7, web = 21'
    assert (line.title, line.y_label) == ("", "")
    assert line.plotted == 'line "won": 2025-01 = 3, 2025-02 = 4, 2025-03 = 21'
    assert (pie.has_axes, pie.plotted) == (False, "pie: ads = 25.0%, web = 75.0%")


def test_every_panel_needs_its_labels_and_money_is_no_formula(run):
    source = """
import matplotlib.pyplot as plt
figure, (left, right) = plt.subplots(1, 2, sharey=True)
figure.suptitle("From $5_ to ^$10")
left.bar(["$1_ to ^$2"], [1234567])
left.set(xlabel="Price", ylabel="Deals")
right.scatter([1], [2.5])
"""
    result = run(source)
    assert result.output == ""
    (chart,) = result.charts
    assert (chart.title, chart.x_label, chart.y_label) == ("From $5_ to ^$10", "", "Deals")
    assert chart.plotted == "Panel 1 Deals\nbars: $1_ to ^$2 = 1234567\nPanel 2\nscatter: 1 = 2.5"
