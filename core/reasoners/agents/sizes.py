"""How many tokens each part of a prompt gets, in a model's window."""

from enum import Enum

from core.errors import UserError

# For the instructions, the headings, the tools' schemas and a request to try again.
RESERVED = 2000
ROOMY = 64_000  # a prompt's room, from which on every part has its largest size
SMALLEST_SCALE = 0.1


class Part(Enum):
    """Its usual size and its largest.

    What nobody asked for always fills its room, and so grows little. The issue, the chosen code
    and the results of calls take only what they need, and so may grow much.
    """

    ISSUE = (1200, 3000)
    GRAPH = (800, 1500)
    STEERING = (400, 800)
    RUN = (900, 1400)
    CANDIDATES = (2000, 2200)
    CHOSEN_CODE = (1500, 3000)
    NEIGHBOURS = (1100, 1300)
    RESULTS = (2400, 5000)


# The CausalAgent's prompt has all the other parts, and is the larger of the two.
_TOGETHER = [part for part in Part if part is not Part.CANDIDATES]
LARGEST_PROMPT = RESERVED + sum(part.value[1] for part in _TOGETHER)


def sizes_in(room: int, *, has_run: bool) -> dict[Part, int]:
    usual = sum(part.value[0] for part in _TOGETHER if has_run or part is not Part.RUN)
    scale = min(1, (room - RESERVED) / usual)
    if scale < SMALLEST_SCALE:
        raise UserError(
            "The model's window is too small for the prompts. "
            "Use a window of at least 4,096 tokens."
        )
    spare = max(0, room - RESERVED - usual)
    growth = min(1, spare / (ROOMY - RESERVED - usual))
    return {
        part: int(part.value[0] * scale + (part.value[1] - part.value[0]) * growth) for part in Part
    }
