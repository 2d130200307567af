"""What a sensible model would say about the example, in parts that tests can spoil."""

import json

from core.reasoners.spending import ModelCall, Usage
from core.reasoners.transcript import Exchange
from tests.support import TOTAL

LARGEST_PROMPT = 18_000  # tokens, as docs/models.md promises

GOODS = "bookshop/pricing.py::goods_price"


def sub_issue(vertex, effect="S1", role="change", **changes):
    code = [{"vertex": vertex, "role": role, "score": 0.7}]
    return {
        "id": "N1",
        "text": "It is a cent off.",
        "code": code,
        "effect": effect,
        "psi": 0.8,
    } | changes


def findings(*sub_issues, **more):
    return json.dumps({"sub_issues": sub_issues, **more})


def calls(**tools):
    return json.dumps({"calls": [{"tool": name, "arguments": it} for name, it in tools.items()]})


FINISH = calls(finish={"sub_issues": [sub_issue(TOTAL, "I", "explains")]})
CAUSE = findings(sub_issue(GOODS), reasoning="The goods are priced there.")
NOTHING = findings()


class Scripted:
    """A channel that gives these replies in turn, and keeps the prompts."""

    name = "scripted"

    def __init__(self, *replies, room=16_000):
        self.replies, self.room, self.prompts = list(replies), room, []

    def ask(self, prompt, form, transcript):
        self.prompts.append(prompt)
        exchange = Exchange(prompt, self.replies.pop(0), Usage(1000, 100, 0.25))
        transcript.record_call(ModelCall(self.name, prompt.title, exchange.usage))
        return exchange
