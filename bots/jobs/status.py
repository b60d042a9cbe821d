"""What a job is doing, in its asker's language."""

from typing import NamedTuple

from twosource.agent import Progress
from twosource.agent.report.layout import dollars
from twosource.agent.text import languages

MOST_FOUND = 5  # early results shown


class Status(NamedTuple):
    step: str  # a phrase's key, after "progress_"
    event: Progress | None = None
    place: int = 0  # in the queue

    @property
    def found(self) -> tuple[str, ...]:
        return self.event.found[:MOST_FOUND] if self.event else ()

    def title(self, language: str) -> str:
        return languages.phrase(language, f"progress_{self.step}", place=self.place)

    def facts(self, language: str) -> str:
        """Word the counts and the cost so far."""
        if (event := self.event) is None:
            return ""
        counts = {
            "searches": event.searches,
            "pages": event.pages_read,
            "claims": event.claims_checked,
        }
        facts = [_counted(language, key, count) for key, count in counts.items() if count]
        if event.cost_usd and round(event.cost_usd, 4):
            facts.append(dollars(event.cost_usd))
        return " · ".join(facts)

    def words(self, language: str) -> str:
        """Return a status line, with any early results below it."""
        return "\n".join([f"{self.title(language)} {self.facts(language)}".strip(), *self.found])


def _counted(language: str, key: str, count: int) -> str:
    return languages.phrase(language, f"progress_{key}{'_one' * (count == 1)}", count=count)
