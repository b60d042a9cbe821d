"""How a step fails: with a value that says why, never with an empty result."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Literal, TypeVar

from pydantic import BaseModel

from twosource.agent.context import Run
from twosource.agent.errors import BudgetSpent
from twosource.integrations.errors import Cause, ServiceError

In = TypeVar("In", bound=BaseModel)
Out = TypeVar("Out", bound=BaseModel)


class Failure(BaseModel, frozen=True):
    step: str
    cause: Cause | Literal["budget"]
    message: str  # one sentence for the reader


def step(work: Callable[[Run, In], Out]) -> Callable[[Run, In], Out | Failure]:
    """Turn a failed call or a spent budget into a Failure. A bug still raises."""

    @wraps(work)
    def guarded(run: Run, given: In) -> Out | Failure:
        try:
            return work(run, given)
        except ServiceError as error:
            return Failure(step=work.__name__, cause=error.cause, message=str(error))
        except BudgetSpent as spent:
            message = run.phrase(f"limit_{spent.limit}")
            run.notice(message, "partial")
            return Failure(step=work.__name__, cause="budget", message=message)
        finally:
            run.progress()

    return guarded


def failures(outcomes: Iterable[object]) -> list[Failure]:
    return [outcome for outcome in outcomes if isinstance(outcome, Failure)]
