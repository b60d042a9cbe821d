"""The health check. It runs every half minute, so it finds the data folder without the core."""

import os
from pathlib import Path

import platformdirs
from dotenv import dotenv_values

from twosource.storage import StorageError, lock

LONGEST_SILENCE = 60


def trouble() -> str | None:
    """Return what is wrong with `serve`, as a sentence, or None if it is healthy."""
    try:
        folder = _data_dir()
        beat = lock.last_beat(folder)
    except (StorageError, OSError, UnicodeError) as error:
        return f"The health cannot be checked: {error}"
    if beat is None:
        return f"No `twosource serve` is running on {folder}."
    if beat.age > LONGEST_SILENCE:
        return f"`twosource serve` has shown no life for {beat.age:.0f} s: restart it."
    return beat.problem or None


def _data_dir() -> Path:
    for source in (os.environ, dotenv_values(".env", encoding="utf-8-sig")):
        for name, value in source.items():
            if name.upper() == "TWOSOURCE_DATA_DIR" and value:
                return Path(value).expanduser()
    return platformdirs.user_data_path("twosource")
