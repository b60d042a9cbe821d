"""How a step fails: with a value that says why, never with an empty result."""

from collections.abc import Callable, Iterable
from typing import Literal, ParamSpec, TypeVar

from pydantic import BaseModel

from twosource.agent.errors import BudgetSpent
from twosource.agent.runtime.run import Run
from twosource.agent.schema import Status
from twosource.integrations.errors import Cause, ServiceError

P = ParamSpec("P")
T = TypeVar("T")

NEEDS_THE_OPERATOR = ("auth", "credit")


class Failure(BaseModel, frozen=True):
    cause: Cause | Literal["budget"]
    message: str  # one sentence for the reader


def attempt(run: Run, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | Failure:
    """Return the work's result, or a Failure for a failed call or a spent budget. A bug raises."""
    try:
        return work(*args, **kwargs)
    except ServiceError as error:
        return Failure(cause=error.cause, message=str(error))
    except BudgetSpent as spent:
        message = run.phrase(f"limit_{spent.limit}")
        run.log.notice(message, "partial")
        return Failure(cause="budget", message=message)
    finally:
        run.log.progress()


def announce(run: Run, failure: Failure, status: Status = "partial") -> None:
    """Tell the reader of a failure. A wrong key comes before all else."""
    run.log.notice(failure.message, status, first=failure.cause in NEEDS_THE_OPERATOR)


def excuse(run: Run, failure: Failure) -> None:
    """Note the failure of one call among several, which may have cost the answer nothing."""
    if failure.cause in NEEDS_THE_OPERATOR:
        announce(run, failure)
    elif failure.cause != "budget":
        run.log.excuse(failure.message)


def failures(outcomes: Iterable[object]) -> list[Failure]:
    return [outcome for outcome in outcomes if isinstance(outcome, Failure)]
