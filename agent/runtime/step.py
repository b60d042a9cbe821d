"""How a step fails: with a value that says why, never with an empty result."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Literal, TypeVar

from pydantic import BaseModel

from twosource.agent.errors import BudgetSpent
from twosource.agent.runtime.run import Run
from twosource.integrations.errors import Cause, ServiceError

T = TypeVar("T")
In = TypeVar("In", bound=BaseModel)
Out = TypeVar("Out", bound=BaseModel)


class Failure(BaseModel, frozen=True):
    step: str
    cause: Cause | Literal["budget"]
    message: str  # one sentence for the reader


def attempt(run: Run, name: str, work: Callable[[], T]) -> T | Failure:
    """Turn a failed call or a spent budget into a Failure. A bug still raises."""
    try:
        return work()
    except ServiceError as error:
        return Failure(step=name, cause=error.cause, message=str(error))
    except BudgetSpent as spent:
        message = run.phrase(f"limit_{spent.limit}")
        run.notice(message, "partial")
        return Failure(step=name, cause="budget", message=message)
    finally:
        run.progress()


def step(work: Callable[[Run, In], Out]) -> Callable[[Run, In], Out | Failure]:
    @wraps(work)
    def guarded(run: Run, given: In) -> Out | Failure:
        return attempt(run, work.__name__, lambda: work(run, given))

    return guarded


def failures(outcomes: Iterable[object]) -> list[Failure]:
    return [outcome for outcome in outcomes if isinstance(outcome, Failure)]
