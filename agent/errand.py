"""An errand: a few model calls outside any research, such as reading a message or an audience."""

from collections.abc import Iterator
from contextlib import contextmanager

from twosource.agent import engine
from twosource.agent.config import Config
from twosource.agent.runtime.run import Run
from twosource.agent.runtime.spec import RunSpec, new_id
from twosource.agent.schema import Usage
from twosource.storage import open_database, runs


class Bill:
    """What errands have used, also those that ended in an error."""

    usage = Usage(cost_usd=0)


@contextmanager
def errand(
    config: Config, conversation: str, seconds: float, bill: Bill, call_id: str = ""
) -> Iterator[Run]:
    """Open a run that leaves no report. With the same id, a killed one is replayed."""
    if "model_timeout" not in config.model_fields_set:
        config = config.model_copy(update={"max_seconds": seconds})
    spec = RunSpec(id=call_id or new_id(), question="A message", conversation=conversation)
    with open_database(config.data_dir) as db:
        run = engine.open_run(config, db, spec, db.wait(runs.get(db, spec.id)), lambda: False, None)
        try:
            run.budget.release_reserve()
            yield run
        finally:
            run.journal.close()
            bill.usage = bill.usage.plus(run.journal.usage())
            db.wait(runs.delete(db, spec.id))  # it is no question, and must not stand for one
