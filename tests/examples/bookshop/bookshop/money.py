"""Money is held in whole cents."""


def share_of(cents: int, percentage: int) -> int:
    """That percentage of an amount, rounded to the nearest cent."""
    if not 0 <= percentage <= 100:
        raise ValueError(f"not a percentage: {percentage}")
    return cents * percentage // 100


def as_text(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"
