"""A model's files, from the Hugging Face hub or its cache on this machine."""

import logging
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from tqdm import tqdm  # type: ignore[import-untyped]

from twosource.integrations.reranker import FILES, WEIGHTS

log = logging.getLogger(__name__)

PROBE_SECONDS = 3
BAR_STEPS = 10


def cached(name: str) -> Path | None:
    """The model's folder if all its files are here. It makes no network call."""
    paths = [hub.try_to_load_from_cache(name, file) for file in FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def download(name: str) -> Path:
    hub_log = logging.getLogger("huggingface_hub")  # it has a handler of its own, on stderr
    level = hub_log.level
    hub_log.setLevel(logging.ERROR)
    try:
        # One short try first, because a download goes on retrying when there is no network.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, WEIGHTS), timeout=PROBE_SECONDS)
        paths = [hub.hf_hub_download(name, file, tqdm_class=_Bar) for file in FILES]
    finally:
        hub_log.setLevel(level)
    return Path(paths[0]).parent


class _Bar(tqdm):  # type: ignore[misc]
    """Logs a line for each step: as a warning, which the terminal shows and a library does not."""

    def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
        super().__init__(total=total, initial=initial, disable=True)
        self._steps = 0

    def update(self, n: float = 1) -> None:
        self.n += n
        megabytes = (self.total or 0) / 1e6
        if megabytes >= 1 and (steps := int(BAR_STEPS * self.n / self.total)) > self._steps:
            self._steps = steps
            bar = ("#" * steps).ljust(BAR_STEPS)
            done = f"{self.n / 1e6:.0f}/{megabytes:.0f} MB"
            log.warning("Downloading the ranking model, once: [%s] %s", bar, done)
