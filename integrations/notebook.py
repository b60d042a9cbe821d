"""A folder of Markdown notes. Notes are only ever added, and nothing outside it can be reached."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from twosource.integrations.errors import ServiceError

MOST_NOTES = 5000
MOST_BYTES = 1_000_000
UNUSABLE = "The notes folder cannot be used: check TWOSOURCE_NOTES_DIR."


class Notebook:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.expanduser().resolve()

    def notes(self) -> Iterator[tuple[str, bytes]]:
        """Each readable note's name and content."""
        if not self._folder.is_dir():
            raise ServiceError("gone", UNUSABLE)
        for name in itertools.islice(self._names(), MOST_NOTES):
            try:
                yield name, self.read(name)
            except ServiceError:
                continue

    def read(self, name: str) -> bytes:
        try:
            path = (self._folder / name).resolve()
            if path.is_relative_to(self._folder) and path.suffix == ".md" and path.is_file():
                if path.stat().st_size > MOST_BYTES:
                    raise ServiceError("too_large", "That note is larger than 1 MB.")
                return path.read_bytes()
        except (OSError, ValueError, RuntimeError):  # a name that no file can have, or a link loop
            pass
        raise ServiceError("gone", "There is no note of that name.")

    def create(self, title: str, text: str) -> str:
        """Write a new file named after the title, and return its name."""
        stem = "-".join(re.findall(r"\w+", title.lower()))[:60] or "research"
        for count in itertools.count(1):
            name = f"{stem}.md" if count == 1 else f"{stem}-{count}.md"
            try:
                with (self._folder / name).open("x", encoding="utf-8") as file:  # follows no link
                    file.write(text)
                return name
            except FileExistsError:
                continue
            except OSError:
                break
        raise ServiceError("gone", UNUSABLE)

    def _names(self) -> Iterator[str]:
        for root, folders, files in os.walk(self._folder):
            folders[:] = sorted(folder for folder in folders if not folder.startswith("."))
            for file in sorted(files):
                if file.endswith(".md"):
                    yield Path(root, file).relative_to(self._folder).as_posix()
