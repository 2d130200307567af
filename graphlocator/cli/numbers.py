"""Numbers as options. It imports only click, since `trace` must start at once."""

import click


class Number(click.ParamType[float]):
    """Like click's ranges, whose errors speak of "a valid integer range" and "x>=0"."""

    name = "number"

    def __init__(self, least: int, most: int | None = None, *, is_whole: bool = True) -> None:
        self.least, self.most, self.is_whole = least, most, is_whole

    def convert(
        self, value: str | float, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        kind = "a whole number" if self.is_whole else "a number"
        try:
            number = int(value) if self.is_whole else float(value)
        except ValueError:
            self.fail(f"{value!r} is not {kind}.", param, ctx)
        if self.most is not None and not self.least <= number <= self.most:
            self.fail(f"it must be from {self.least} to {self.most}, not {value}.", param, ctx)
        if number < self.least:
            self.fail(f"it must be {self.least} or more, not {value}.", param, ctx)
        return number
