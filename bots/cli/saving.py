"""Writing the files that the user names."""

import tempfile
from pathlib import Path

from twosource.agent import Report, UsageError
from twosource.agent.report import export
from twosource.agent.report.document import Document

SUFFIXES: dict[str, export.Format] = {
    ".md": "md", ".markdown": "md", ".html": "html", ".htm": "html", ".pdf": "pdf",
    ".docx": "docx", ".xlsx": "xlsx",
}  # fmt: skip


def check(path: Path, inputs: list[Path]) -> None:
    """Raise UsageError before a run is paid for, if its report could not be saved here."""
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError("--out is wrong: end the name with .md, .html, .pdf, .docx or .xlsx.")
    export.require(SUFFIXES[path.suffix.lower()])
    if path.resolve() in map(Path.resolve, inputs):
        raise UsageError(f"--out would overwrite the document {path}: choose another name.")
    check_writable(path)


def check_writable(path: Path) -> None:
    try:
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} cannot be written, since it is not a file.")
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise _unwritable(path, error) from None


def save(report: Report, document: Document, path: Path) -> None:
    write(path, export.export(report, document, SUFFIXES[path.suffix.lower()]))


def write(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Write a file whole or not at all, so that a full disk spares the one that was there."""
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".draft-") as scratch:
            draft = Path(scratch, target.name)
            draft.touch(mode)
            draft.write_bytes(data)
            draft.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from None


def _unwritable(path: Path, error: OSError) -> UsageError:
    return UsageError(f"{path} cannot be written ({error.strerror}): check its folder.")
