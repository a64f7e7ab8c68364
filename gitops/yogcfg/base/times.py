"""Times as people and other tools give them."""

from datetime import UTC, datetime


def in_utc(time: datetime) -> datetime:
    """One without a zone is in UTC already. Past either end of the calendar, `OverflowError`."""
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
