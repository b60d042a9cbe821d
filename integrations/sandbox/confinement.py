"""Locks the calling process in: Landlock for files, rlimits for size, seccomp for the rest."""

import math
import resource
import signal
import sys
import zoneinfo
from pathlib import Path

from twosource.integrations.sandbox import limits, seccomp

PR_SET_PDEATHSIG = 1
PROCESS_EVENTS = {"os.system", "os.fork", "os.exec", "os.posix_spawn", "subprocess.Popen"}
NETWORK_EVENTS = {"socket.__new__", "socket.getaddrinfo", "socket.gethostbyname"}


def confine(readable: list[str], seconds: float) -> None:
    """Leaves the working folder to write in, and `readable` and the libraries to read."""
    from py_landlock import AccessFs, Landlock

    seccomp.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    rules = Landlock(strict=False)  # older kernels lack some rights, which seccomp makes up for
    for path in {*map(Path, readable), *_libraries()}:
        if path.is_dir():
            rules.allow_read(path)
        elif path.is_file():
            rules.add_path_rule(path, access=AccessFs.READ_FILE)
    rules.allow_read_write(Path.cwd()).apply()
    _set_limits(math.ceil(seconds))
    seccomp.install()
    sys.addaudithook(_explain)


def _libraries() -> set[Path]:
    """Python's modules, the shared libraries that they load, and time zones."""
    mapped = (
        line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()
    )
    shared = {Path(name).parent for name in mapped if ".so" in Path(name).suffixes}
    return shared | set(map(Path, [*sys.path, *zoneinfo.TZPATH, "/etc/ld.so.cache"]))


def _set_limits(seconds: int) -> None:
    for kind, soft, hard in (
        (resource.RLIMIT_CPU, seconds + 1, seconds + 2),
        (resource.RLIMIT_AS, limits.MEMORY, limits.MEMORY),
        (resource.RLIMIT_FSIZE, limits.FILE_SIZE, limits.FILE_SIZE),
        (resource.RLIMIT_NOFILE, limits.OPEN_FILES, limits.OPEN_FILES),
        (resource.RLIMIT_CORE, 0, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        if ceiling != resource.RLIM_INFINITY:
            soft, hard = min(soft, ceiling), min(hard, ceiling)
        resource.setrlimit(kind, (soft, hard))


def _explain(event: str, _arguments: tuple[object, ...]) -> None:
    """Only words the refusal: the kernel enforces it, but `os.system` would fail in silence."""
    if event in PROCESS_EVENTS:
        raise PermissionError("the sandbox allows no new processes")
    if event in NETWORK_EVENTS:
        raise PermissionError("the sandbox has no network")
