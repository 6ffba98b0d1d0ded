"""Routes are as thin as commands: they parse, call a verb, and reply."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MOST_RESULTS = 1000


def _with_plus(time: str | None) -> str | None:
    """The + of a time zone turns into a space in a query, unless it was escaped."""
    return time and re.sub(r"(\d[T ]\d\d:[\d:.]{2,20}) (\d\d:?\d\d)$", r"\1+\2", time)


Limit = Annotated[int, Field(ge=1, le=MOST_RESULTS)]
Time = Annotated[
    str | None, AfterValidator(_with_plus), Field(description='A time, a day, a month, or words such as "last week".')
]
SessionId = Annotated[str | None, Field(description="A session's id.")]


class Strict(BaseModel):
    """An unknown name is refused: a misspelt `scope` must not quietly mean the repository."""

    model_config = ConfigDict(extra="forbid")


class Scoped(Strict):
    scope: str | None = Field(
        None, description="user:ID, agent:ID, project:NAME or global. The default is the token's, or the repository."
    )
