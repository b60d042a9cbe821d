"""Tools for the conversation's notes, the notes folder and the skills."""

from datetime import UTC, datetime
from typing import ClassVar

from twosource.agent.evidence import checks, injection
from twosource.agent.evidence.findings import Finding
from twosource.agent.loop.state import LoopState, NothingFound, Refusal
from twosource.agent.loop.tools.excerpts import as_source, show
from twosource.agent.loop.tools.tool import Tool
from twosource.agent.text import ranking, words
from twosource.integrations.decoding import decode
from twosource.integrations.notebook import Notebook
from twosource.integrations.pages import Page
from twosource.storage import notes

MOST_FOUND = 5
PREVIEW_CHARS = 200


class SearchNotes(Tool):
    """Search the user's notes and earlier saved research."""

    query: str

    def use(self, state: LoopState) -> str:
        run = state.run
        query = words.keywords(self.query) or self.query
        stored = run.db.wait(notes.search(run.db, run.spec.conversation, query, MOST_FOUND))
        found = [(str(note.number), note.text, note.kind != "remembered") for note in stored]
        found += [(name, text, True) for name, text in _in_folder(state, query)]
        if not found:
            raise NothingFound("No note matches.")
        lines = []
        for name, text, is_private in found:
            best = ranking.best_passages(text, [query], PREVIEW_CHARS)[0].of(text)
            lines.append(f"{name}: {injection.harmless(' '.join(best.split()))}")
            state.learn(name)
            if is_private:
                state.saw_private(lines[-1])
        return as_source(*lines)


class ReadNote(Tool):
    """Read a note by the name or number that search_notes gave."""

    name: str

    def use(self, state: LoopState) -> str:
        run, name = state.run, self.name.strip().removeprefix("note:")
        is_private = True
        if name.isdecimal() and len(name) < 10:
            if not (note := run.db.wait(notes.get(run.db, run.spec.conversation, int(name)))):
                raise Refusal("There is no note of that number.")
            text, is_private = note.text, note.kind != "remembered"
        elif run.config.notes_dir:
            text = _text(Notebook(run.config.notes_dir).read(name))
        else:
            raise Refusal("There is no note of that name.")
        page = Page(
            url=f"note:{name}",
            title=f"Note {name}",
            read_at=datetime.now(UTC),
            text="\n".join(filter(None, map(str.strip, text.splitlines()))),
            private=is_private,
        )
        return show(state, run.gateway.admit(page), state.question)


class SaveResearch(Tool):
    """Store the findings so far as a new note, if the user asks for that."""

    writes: ClassVar[bool] = True

    title: str

    def use(self, state: LoopState) -> str:
        run, findings = state.run, state.evidence().findings
        if not findings:
            raise Refusal("There is no finding to store yet.")
        title = checks.tidy(self.title)
        if not title or checks.veto(title, (), run.given):
            title = checks.tidy(run.question)[:80]
        text = "\n".join([f"# {title}", "", *map(_entry, findings), ""])

        def store() -> list[str]:
            names = [str(run.db.wait(notes.add(run.db, run.spec.conversation, "research", text)))]
            # Everyone can read the folder, so this conversation's own material stays out of it.
            if run.config.notes_dir and not run.files and not any(map(_from_own_note, findings)):
                names.append(Notebook(run.config.notes_dir).create(title, text))
            return names

        names = run.journal.choice("research saved", [title], store)
        state.learn(*names)
        return f"Stored as note {' and '.join(names)}."


class ReadSkill(Tool):
    """Read one of the skills in the index."""

    keep_whole: ClassVar[bool] = True

    name: str

    def use(self, state: LoopState) -> str:
        skill = state.skills.skills.get(self.name.strip())
        if skill is None or skill.is_method:
            raise Refusal("There is no skill of that name in the index.")
        state.learn(("skill", skill.name))
        return skill.body


def _in_folder(state: LoopState, query: str) -> list[tuple[str, str]]:
    if not state.run.config.notes_dir:
        return []
    texts = [(name, _text(data)) for name, data in Notebook(state.run.config.notes_dir).notes()]
    scores = ranking.bm25(set(words.terms(query)), [words.terms(" ".join(each)) for each in texts])
    best = sorted(zip(scores, texts, strict=True), reverse=True)[:MOST_FOUND]
    return [note for score, note in best if score]


def _from_own_note(finding: Finding) -> bool:
    return finding.page.private and finding.page.url.removeprefix("note:").isdecimal()


def _text(data: bytes) -> str:
    return decode(data).text


def _entry(finding: Finding) -> str:
    """Only the page's own words are kept: no verifier has seen the model's."""
    page, said = finding.page, " ".join(finding.quote.text.split())
    return f"- “{said}” ({page.title}, {page.url}, read {page.read_at.date()})"
