"""Opt-in: GRAPHLOCATOR_TEST_SERVER names a server, such as `llama-server --jinja -c 8192`.

It proves the protocol, not the reasoning. A tiny model can ramble until a step fails, which
`--repeat-penalty 1.15` curbs.
"""

import os

import pytest

from core.reasoners.llm.settings import ModelSettings
from core.reasoners.spending import Limits
from service.exploring.explorer import start
from service.reasoner_choice import Choice, ReasonerKind
from tests.support import ISSUE, SHOP, finished

SERVER = os.environ.get("GRAPHLOCATOR_TEST_SERVER")

pytestmark = pytest.mark.skipif(not SERVER, reason="GRAPHLOCATOR_TEST_SERVER names no server")


def test_a_whole_exploration(workspace):
    reasoner = Choice(ReasonerKind.LLM, ModelSettings("local", SERVER, timeout=600)).reasoner()
    done = finished(start(workspace, str(SHOP), ISSUE), reasoner, Limits(iterations=2))
    assert done.iterations >= 1
    assert done.iterations == 2 or not done.cig.queue
    assert done.spent.output_tokens > 0
    assert not done.step.change.usage.estimated
