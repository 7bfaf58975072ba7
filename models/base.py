"""What the Pydantic models share."""

from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # A command uses only some of the models, so each is compiled at its first use.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def as_utc(moment: datetime) -> datetime:
    """A time with no zone is in UTC, as NVD and the warehouse write it."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
