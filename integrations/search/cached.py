"""Searches that are made, and paid for, once."""

from twosource.integrations.attempts import Deadline
from twosource.integrations.cache import BRIEF_SECONDS, Cache
from twosource.integrations.search import Query, Results, Search

_FREE = {"cost_usd": 0.0}


class CachedSearch:
    def __init__(self, search: Search, cache: Cache) -> None:
        self._search = search
        self._cache = cache

    @property
    def max_cost_usd(self) -> float:
        return self._search.max_cost_usd

    def search(self, query: Query, timeout: float) -> Results:
        deadline, key = Deadline(timeout), f"search {query!r}"

        def obtain() -> Results:
            kept, is_fresh = self._cache.get(key, Results, deadline)
            if kept and is_fresh:
                return kept.model_copy(update=_FREE)
            results = self._search.search(query, deadline.left)
            self._cache.put(key, results, fresh_for=None if results.hits else BRIEF_SECONDS)
            return results

        results, is_mine = self._cache.share(key, obtain, deadline)
        return results if is_mine else results.model_copy(update=_FREE)
