"""Follows a confined process from outside: reads its pipes and holds it to its limits."""

import os
import selectors
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from twosource.integrations.sandbox import limits

TICK = 0.02


@dataclass
class Capture:
    """The start and end of a stream, in bounded memory."""

    head_size: int
    tail_size: int
    limit: int
    total: int = 0
    kept: bytearray = field(default_factory=bytearray)

    def add(self, chunk: bytes) -> None:
        self.total += len(chunk)
        self.kept += chunk
        del self.kept[self.head_size : max(0, len(self.kept) - self.tail_size)]

    def text(self) -> str:
        if self.total == len(self.kept):
            return self.kept.decode(errors="replace")
        head = self.kept[: self.head_size].decode(errors="ignore")
        tail = self.kept[self.head_size :].decode(errors="ignore")
        # Whole lines where there are any, as half a number would read as another number.
        head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
        return f"{head}\n[Output cut: it was {self.total:,} bytes. Print less.]\n{tail}"


class Watch:
    """Made before the process starts, so that the folder's earlier files are not counted."""

    def __init__(self, workdir: Path, seconds: float, stop: Callable[[], bool] | None) -> None:
        self._workdir, self._seconds, self._stop = workdir, seconds, stop
        self._files, self._size = _usage(workdir)
        self._deadline = time.monotonic() + seconds

    def follow(self, process: subprocess.Popen[bytes], pipes: dict[int, Capture]) -> str | None:
        """Returns when the process has ended, or with the reason to end it."""
        with selectors.DefaultSelector() as selector:
            for pipe in pipes:
                selector.register(pipe, selectors.EVENT_READ)
            due = 0.0
            while selector.get_map() or process.poll() is None:
                for key, _ in selector.select(TICK if selector.get_map() else TICK / 10):
                    if chunk := os.read(key.fd, 65536):
                        pipes[key.fd].add(chunk)
                    else:
                        selector.unregister(key.fd)
                if any(capture.total > capture.limit for capture in pipes.values()):
                    return limits.OVER_OUTPUT
                if time.monotonic() >= due:
                    if reason := self._interruption(process.pid) or self._excess():
                        return reason
                    due = time.monotonic() + TICK
        return self._excess()

    def _interruption(self, pid: int) -> str | None:
        if self._stop and self._stop():
            return "Stopped on request."
        if time.monotonic() > self._deadline:
            return f"Stopped at the time limit of {self._seconds:g} s."
        if sum(1 for _ in Path(f"/proc/{pid}/task").glob("*")) > limits.THREADS:
            return limits.OVER_THREADS
        return None

    def _excess(self) -> str | None:
        files, size = _usage(self._workdir)
        if files - self._files > limits.FILES:
            return limits.OVER_FILES
        return limits.OVER_FOLDER_SIZE if size - self._size > limits.FOLDER_SIZE else None


def _usage(workdir: Path) -> tuple[int, int]:
    """Counts files and bytes, without following links."""
    files = size = 0
    folders = [str(workdir)]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    files += 1
                    with suppress(FileNotFoundError):
                        size += entry.stat(follow_symlinks=False).st_size
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            files += limits.FILES + 1  # a folder that cannot be listed could hide any number
    return files, size
