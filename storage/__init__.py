"""Everything that is kept, in one SQLite file. Queries are coroutines that take the Database."""

from twosource.storage.db import Database, StorageError, open_database

__all__ = ["Database", "StorageError", "open_database"]
