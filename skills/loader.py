"""Reads skill files: YAML front matter, then a Markdown body."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml

MAX_BODY = 6000  # characters, so that a skill leaves room to work in an 8k window
MAX_METHOD_BODY = 40_000
_MAX_DESCRIPTION = 1024
_MAX_FILE_BYTES = 256 * 1024
_BUILT_IN = Path(__file__).parent
_NAME = re.compile(r"\w[\w.-]{0,63}")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    meta: dict[str, Any]  # the whole front matter
    path: Path

    @property
    def is_method(self) -> bool:
        return self.meta.get("spec") == "skill-graph/1"


@dataclass(frozen=True)
class Library:
    skills: dict[str, Skill] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # each names a file that was left out

    def index(self) -> str:
        """A line a skill, for the system prompt. Methods are run, not read, so they stay out."""
        listed = (skill for skill in self.skills.values() if not skill.is_method)
        return "\n".join(f"- {skill.name}: {skill.description}" for skill in listed)


class _Broken(Exception):
    """Why a file is not a skill."""


def load(extra_dir: Path | None = None) -> Library:
    """Read the built-in skills, then the user's, which replace those of the same name."""
    warnings: list[str] = []
    skills = _read_folder(_BUILT_IN, warnings)
    if extra_dir:
        skills |= _read_folder(extra_dir, warnings)
    return Library(dict(sorted(skills.items())), warnings)


def _read_folder(folder: Path, warnings: list[str]) -> dict[str, Skill]:
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        warnings.append(f"The skills folder {folder} cannot be read: {error.strerror}.")
        return {}
    skills: dict[str, Skill] = {}
    for entry in entries:
        path = entry
        try:
            path = entry / "SKILL.md" if entry.is_dir() else entry
            if not _is_skill_file(path):
                continue
            skill = _parse(_text(path), path)
            if skill.name in skills:
                raise _Broken(f"{skills[skill.name].path} has the same name")
            skills[skill.name] = skill
        except OSError as error:
            warnings.append(f"Skill {path} is left out: it cannot be read ({error.strerror}).")
        except _Broken as error:
            warnings.append(f"Skill {path} is left out: {error}.")
    return skills


def _is_skill_file(path: Path) -> bool:
    named = path.suffix.lower() == ".md" and path.name.lower() != "readme.md"
    return named and (path.exists() or path.is_symlink())


def _text(path: Path) -> str:
    if not path.is_file():
        raise _Broken("it is not a regular file")
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise _Broken(f"it is larger than {_MAX_FILE_BYTES // 1024} KiB")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise _Broken("it is not UTF-8 text") from None


@lru_cache(maxsize=128)
def _parse(text: str, path: Path) -> Skill:
    if not (parts := _FRONT_MATTER.match(text.lstrip())):
        raise _Broken("it does not start with front matter between two --- lines")
    meta = _front_matter(parts[1])
    skill = Skill(_line(meta, "name"), _line(meta, "description"), parts[2].strip(), meta, path)
    if not _NAME.fullmatch(skill.name):
        raise _Broken("its name must be up to 64 letters, digits and hyphens, with no space")
    if not skill.body:
        raise _Broken("it has no text after the front matter")
    _within("description", skill.description, _MAX_DESCRIPTION)
    _within("body", skill.body, MAX_METHOD_BODY if skill.is_method else MAX_BODY)
    return skill


def _front_matter(text: str) -> dict[str, Any]:
    try:
        meta = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:  # ValueError: an impossible date
        mark = getattr(error, "problem_mark", None)
        where = f" (line {mark.line + 2})" if mark else ""
        raise _Broken(f"its front matter is not valid YAML{where}") from None
    if not isinstance(meta, dict):
        raise _Broken("its front matter is not a set of `key: value` lines")
    return meta


def _line(meta: dict[str, Any], key: str) -> str:
    value = meta.get(key)
    if not (isinstance(value, str) and value.strip()):
        raise _Broken(f"its front matter needs a `{key}`, as text")
    return " ".join(value.split())


def _within(part: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise _Broken(f"its {part} has {len(text):,} characters, and the limit is {limit:,}")
