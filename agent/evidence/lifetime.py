"""Remembering work on a page for as long as some run holds that page, and no longer."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

from twosource.integrations.pages import Page

T = TypeVar("T")


def once_a_page(work: Callable[[Page], T]) -> Callable[[Page], T]:
    """A cache of fixed size would either thrash in a deep run or hold on to huge PDFs."""
    done: WeakKeyDictionary[Page, T] = WeakKeyDictionary()
    lock = threading.Lock()

    @wraps(work)
    def remembered(page: Page) -> T:
        if (result := done.get(page)) is None:
            with lock:  # the claims of a report all ask at the same moment
                if (result := done.get(page)) is None:
                    result = done[page] = work(page)
        return result

    return remembered
