"""The callback through which slow work reports its progress."""

from collections.abc import Callable

# Takes what is being done and, where it is known, the share done. Raises to cancel the work.
Progress = Callable[[str, float | None], None]


def silent(activity: str, share: float | None) -> None:
    """The progress of work that nobody watches."""
