"""The spreadsheets that a conversation has been given, kept for its follow-ups."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from twosource.agent import leads
from twosource.integrations import tables
from twosource.integrations.tables import Ambiguous, Hints, Table
from twosource.storage import Database, conversations

MOST_FILES = 10
LEAD_LIST = "leads.csv"


class TableStore:
    def __init__(self, db: Database, conversation: str) -> None:
        self._db = db
        self._conversation = conversation
        self.folder = conversations.folder(db, conversation)
        self._tables, self._hints = self.folder / "tables", self.folder / "hints"
        self._told = self.folder / "told"

    def add(self, paths: Sequence[Path]) -> list[Path]:
        """A file replaces an earlier one of its name."""
        self._tables.mkdir(mode=0o700, parents=True, exist_ok=True)
        kept: list[Path] = []
        for path in paths:
            target = self._tables / path.name
            if target in kept:
                target = target.with_stem(f"{path.stem}_{len(kept) + 1}")
            if not (target.exists() and target.samefile(path)):
                if target.exists():
                    shutil.rmtree(self._told, ignore_errors=True)
                shutil.copyfile(path, target)
            (self._hints / target.name).unlink(missing_ok=True)
            kept.append(target)
        return kept

    def newest(self) -> list[Path]:
        files = self._tables.iterdir() if self._tables.is_dir() else ()
        return sorted(files, key=lambda file: -file.stat().st_mtime)[:MOST_FILES]

    def is_new(self, doubt: str, run_id: str) -> bool:
        """Tell whether no other run has raised this doubt since its file came."""
        mark = self._mark(doubt)
        return not mark.exists() or mark.read_text("utf-8") == run_id

    def mark_raised(self, doubt: str, run_id: str) -> None:
        self._told.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._mark(doubt).write_text(run_id, "utf-8")

    def _mark(self, doubt: str) -> Path:
        return self._told / hashlib.sha256(doubt.encode()).hexdigest()[:16]

    def lead_list(self) -> bytes | None:
        return leads.table(self._db, self._conversation)

    def load(self, files: Sequence[Path], into: Path, said: str) -> list[Table]:
        """All tables, under distinct names. What the user `said` settles an ambiguous file."""
        found: list[Table] = []
        if saved := self.lead_list():
            (into / LEAD_LIST).write_bytes(saved)
            files = [*files, into / LEAD_LIST]
        for number, file in enumerate(files):
            (place := into / str(number)).mkdir()
            for table in self._load(file, place, said):
                taken = any(table.name == other.name for other in found)
                name = f"{table.name}_{len(found) + 1}" if taken else table.name
                found.append(table.model_copy(update={"name": name}))
        return found

    def _load(self, file: Path, into: Path, said: str) -> list[Table]:
        """A reply is remembered only for the file that needed it."""
        remembered = self._hints / file.name
        earlier = remembered.read_text("utf-8") if remembered.exists() else ""
        try:
            return tables.load(file, into, Hints.from_text(earlier))
        except Ambiguous:
            if Hints.from_text(said) == Hints():
                raise
        self._hints.mkdir(parents=True, exist_ok=True)
        remembered.write_text(replies := f"{earlier}\n{said}", "utf-8")
        return tables.load(file, into, Hints.from_text(replies))
