import os
import re

import pytest

from core.reasoners.agents.replies import causal_schema
from core.reasoners.llm.settings import ModelSettings
from core.reasoners.transcript import Prompt, Transcript
from service.reasoner_choice import Choice, ReasonerKind
from tests.models.provider import KEY, providing


@pytest.fixture
def provider(monkeypatch):
    """No key or address of the person who runs the tests is in the environment."""
    for name in [*os.environ]:
        if re.search(r"_(API_KEY|API_BASE|BASE_URL|AUTH_TOKEN|AD_TOKEN)$", name):
            monkeypatch.delenv(name)
    monkeypatch.setattr("core.reasoners.llm.retries.FIRST_PAUSE", 0.01)
    with providing() as provider:
        monkeypatch.setenv("OLLAMA_API_BASE", provider.address)
        yield provider


@pytest.fixture
def using(provider):
    def using(model, *script, **settings):
        provider.script = list(script)
        settings = ModelSettings(model, provider.address, **{"api_key": KEY} | settings)
        return Choice(ReasonerKind.LLM, settings).reasoner()

    return using


@pytest.fixture
def asked(using):
    """One prompt, with no exploration around it. Its calls are in `asked.ledger`."""

    def asked(model, *script, **settings):
        asked.ledger = {}
        transcript = Transcript(record_call=lambda call: asked.ledger.update({call.id: call}))
        prompt = Prompt("A turn", "Be brief.", "It fails.", "Why?")
        form = causal_schema(["a.py::f"], ["S1"], (), may_stop=True)
        return using(model, *script, **settings).channel.ask(prompt, form, transcript)

    return asked
