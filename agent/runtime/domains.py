"""The sites that a run may use, enforced on every search and every page."""

from typing import NamedTuple

from twosource.agent.text import addresses
from twosource.integrations.domains import within
from twosource.integrations.errors import ServiceError
from twosource.integrations.search import Query

EXCLUDED = "The domain filter of this run excludes that site."


class DomainFilter(NamedTuple):
    only: tuple[str, ...]
    skip: tuple[str, ...]

    def allows(self, url: str) -> bool:
        url = addresses.original(url)
        return not within(url, self.skip) and (not self.only or within(url, self.only))

    def check(self, url: str) -> None:
        if not self.allows(url):
            raise ServiceError("blocked", EXCLUDED)

    def narrow(self, query: Query) -> Query:
        """A query may narrow the run's filter, and never widen it."""
        only = query.only_domains or self.only
        if query.only_domains and self.only:
            only = (
                *_inside(query.only_domains, self.only),
                *_inside(self.only, query.only_domains),
            )
            if not only:
                raise ServiceError("blocked", EXCLUDED)
        skip = (*self.skip, *query.skip_domains)
        return query.model_copy(
            update={"only_domains": tuple(dict.fromkeys(only)), "skip_domains": skip}
        )


def _inside(domains: tuple[str, ...], outer: tuple[str, ...]) -> list[str]:
    return [domain for domain in domains if within(f"http://{domain}", outer)]
