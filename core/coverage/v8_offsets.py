"""Turns V8's offsets into lines, by the repository's text."""

from bisect import bisect_left, bisect_right
from itertools import accumulate, product

from core.coverage.model import CoveredFile, FunctionHit


def in_lines(file: CoveredFile, lines: list[str]) -> tuple[CoveredFile, bool]:
    """The same coverage by lines, and whether the text is as long as the script that ran."""
    ranges = sorted(file.ranges, key=lambda it: (it.start, -it.end))
    script = ranges[0] if ranges[0].start == 0 and ranges[0].function == "" else None
    lengths = [len(line.encode("utf-16-le")) // 2 for line in lines]
    # The repository's text has lost any carriage returns and byte order mark, which V8 counted.
    layouts = [
        (mark, line_end)
        for mark, line_end in product((0, 1), (1, 2))
        if script is None or script.end == mark + sum(lengths) + line_end * (len(lines) - 1)
    ]
    mark, line_end = layouts[0] if layouts else (0, 1)
    starts = list(accumulate((length + line_end for length in lengths[:-1]), initial=mark))

    # A line ran if its first character of code did.
    code = {
        start + len(line) - len(line.lstrip()): number
        for number, (start, line) in enumerate(zip(starts, lines, strict=True), 1)
        if line.strip()
    }
    offsets = list(code)
    ran = [False] * len(offsets)
    for stretch in ranges:
        first, end = bisect_left(offsets, stretch.start), bisect_left(offsets, stretch.end)
        ran[first:end] = [stretch.ran] * (end - first)
    spans = [(line, line) for line, has_run in zip(code.values(), ran, strict=True) if has_run]
    functions = [
        FunctionHit(it.function, max(bisect_right(starts, it.start), 1), it.ran)
        for it in ranges
        if it.function is not None and it is not script
    ]
    return CoveredFile(file.path, spans, functions), bool(layouts)
