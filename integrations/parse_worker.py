"""The program that a parsing process runs. It ends when its parent closes the pipe or dies."""

import faulthandler
import gc
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from pydantic import BaseModel

from twosource.integrations.errors import ServiceError
from twosource.integrations.pages.pool import Job

_MAX_MEMORY = 2 << 30
_GRACE_SECONDS = 1

Parse = Callable[[Job, bytes], BaseModel]


def serve(parse: Parse) -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a library prints must not pass for a reply
    print("ready", file=replies, flush=True)
    while line := requests.readline():
        head = json.loads(line)
        # Ends a hang even inside C code, and even when the parent is no longer there to do it.
        faulthandler.dump_traceback_later(head["seconds"] + _GRACE_SECONDS, exit=True)
        reply = _answer(parse, Job(**head["job"]), requests.read(head["size"]))
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies, flush=True)


def _answer(parse: Parse, job: Job, body: bytes) -> dict[str, object]:
    try:
        return {"page": parse(job, body).model_dump(mode="json")}
    except ServiceError as error:
        return {"cause": error.cause, "message": str(error)}
    except Exception as error:  # noqa: BLE001 - a parser can fail in any way on a hostile file
        message = f"The parser failed on it ({type(error).__name__})."
        return {"cause": "unusable", "message": message}


def main() -> None:
    gc.set_threshold(20_000)  # the default wastes much of the start-up on collections
    from twosource.integrations.pages import formats

    def parse(job: Job, body: bytes) -> BaseModel:
        if job.scan_pages:
            from twosource.integrations.pages.pdf import scans

            return scans.draw(body, job.scan_pages)
        if job.data_headers is None:
            return formats.parse(job, body)
        from twosource.integrations.structured import parts

        return parts.parse(job, body)

    import_module("trafilatura")  # now, while the first search is under way
    with suppress(ImportError, ValueError, OSError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, _MAX_MEMORY))
    serve(parse)


if __name__ == "__main__":
    main()
