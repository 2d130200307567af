"""The providers' errors and limits, as their documents and their users' reports give them."""

import re

import pytest

from core.errors import UserError
from core.exploration import commands
from core.reasoners.agents.reasoner import Agents
from core.reasoners.llm.litellm_import import litellm
from core.reasoners.llm.settings import EXAMPLE_MODELS, ModelSettings
from core.reasoners.spending import CallEnding
from service.reasoner_choice import connect
from tests.models.provider import (
    ANTHROPIC,
    AZURE,
    GEMINI,
    HANG_UP,
    OLLAMA,
    OPENAI,
    Fault,
    Raw,
    providing,
)
from tests.models.replies import NOTHING
from tests.support import ROOT

QUOTA = "You exceeded your current quota, please check your plan and billing details."


def coded(status, code, message="No."):
    return Fault(status, message, fields={"code": code})


def gemini(status, message, *details):
    return Fault(status, message, fields={"code": status, "details": details})


PER_DAY = {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}
CASES = [
    (OPENAI, coded(429, "insufficient_quota", QUOTA), "no credit left", 1),
    ("azure/mine", coded(429, "insufficient_quota", QUOTA), "no credit left", 1),
    (ANTHROPIC, Fault(400, "Your credit balance is too low to access it."), "no credit left", 1),
    (GEMINI, gemini(429, QUOTA, {"retryDelay": "0s"}), "The rate limit", 4),
    (GEMINI, gemini(429, QUOTA, {"retryDelay": "90s"}), "Retry in 90 seconds", 1),
    (GEMINI, gemini(429, QUOTA, PER_DAY), "Today's quota", 1),
    (OPENAI, coded(429, "rate_limit_exceeded", "Request too large for it"), "is larger than", 1),
    (OPENAI, Fault(429, "Too many tokens, and the queue is too long."), "The rate limit", 4),
    (OPENAI, coded(403, "unsupported_country_region_territory"), "not serve this region", 1),
    (OPENAI, Fault(403, "Your rate limit tier has an invalid key scope."), "Access was denied", 1),
    (OPENAI, coded(403, "model_not_found"), "is unknown to", 1),
    (ANTHROPIC, Raw(403, b"<html>Blocked</html>"), "Access was denied", 1),
    (GEMINI, gemini(400, "Renew it.", {"reason": "API_KEY_INVALID"}), "key was refused", 1),
    (OPENAI, coded(400, "string_above_max_length", "tools[0]: too long"), "request was refused", 1),
    (OPENAI, Fault(400, "Missing required key 'role'."), "request was refused", 1),
    (OPENAI, coded(400, "context_length_exceeded"), "overflowed", 1),
    (GEMINI, gemini(400, "The input token count exceeds the maximum."), "overflowed", 1),
    ("local", Fault(500, "No.", fields={"type": "exceed_context_size_error"}), "overflowed", 1),
    (ANTHROPIC, Fault(413, "No."), "is larger than", 1),
    (ANTHROPIC, Fault(529, "It took too long, and the model was not found."), "is down", 4),
    ("azure/mine", coded(404, "DeploymentNotFound"), "is unknown to", 1),
    ("azure/mine", coded(400, "content_filter"), "content filter", 1),
    (OPENAI, Raw(200, {"error": {"code": 402, "message": "Pay."}}), r"no credit.*\(Pay.\)", 1),
    (OLLAMA, Raw(404, {"error": "model 'qwen3' not found"}), r"\(model 'qwen3' not found\)", 1),
]


@pytest.mark.parametrize(("model", "fault", "message", "tries"), CASES)
def test_the_status_and_the_code_decide_and_nothing_is_counted(
    provider, asked, model, fault, message, tries
):
    with pytest.raises(UserError, match=message):
        asked(model, fault)
    assert len(provider.requests) == len(asked.ledger) == tries
    assert {(it.ending, it.usage.tokens) for it in asked.ledger.values()} == {
        (CallEnding.UNBILLED, 0)
    }


@pytest.mark.parametrize("model", [OPENAI, "azure/mine", ANTHROPIC, GEMINI, OLLAMA])
@pytest.mark.parametrize("fault", [HANG_UP, Fault(504, "Gateway timeout")], ids=["cut", "504"])
def test_a_call_that_breaks_off_may_be_billed(asked, model, fault):
    asked(model, fault, NOTHING)
    lost, answered = asked.ledger.values()
    assert (lost.ending, lost.usage.estimated) == (CallEnding.UNANSWERED, True)
    assert lost.usage.input_tokens > 0
    assert (answered.ending, answered.usage.tokens) == (CallEnding.ANSWERED, 1100)


def test_a_server_that_cannot_be_reached_bills_nothing(searched, provider):
    with providing() as gone:
        settings = ModelSettings("local", gone.address)
    with pytest.raises(UserError, match="cannot be reached"):
        searched.apply(commands.Expand(), Agents(connect(settings)))
    assert (len(searched.model_calls), searched.spent.tokens) == (4, 0)


ONLY_THOUGHTS = {"id": "r", "created_at": 0, "output": [{"type": "reasoning", "id": "o"}]}


@pytest.mark.parametrize(
    ("model", "body"),
    [
        ("local", b"<html>Welcome</html>"),
        (OPENAI, {}),
        ("azure/mine", []),
        (AZURE.replace("/", "/responses/"), ONLY_THOUGHTS),
        (ANTHROPIC, {}),
        (GEMINI, {}),
        (OLLAMA, []),
    ],
)
def test_a_reply_that_cannot_be_read_is_no_outage_and_may_be_billed(provider, asked, model, body):
    with pytest.raises(UserError, match="not a model's reply"):
        asked(model, Raw(200, body))
    (call,) = asked.ledger.values()
    assert (len(provider.requests), call.ending) == (1, CallEnding.UNANSWERED)


def test_what_litellm_does_not_send_is_no_outage_and_costs_nothing(provider, asked):
    with pytest.raises(UserError, match="Check the model's settings"):
        asked("azure/mine", NOTHING, timeout="soon")
    (call,) = asked.ledger.values()
    assert (provider.requests, call.ending) == ([], CallEnding.UNBILLED)


def test_a_reply_that_a_filter_withholds_is_paid_for_once(searched, using):
    blocked = {
        "promptFeedback": {"blockReason": "SAFETY"},
        "usageMetadata": {"promptTokenCount": 1000, "totalTokenCount": 1000},
    }
    with pytest.raises(UserError, match="content filter"):
        searched.apply(commands.Expand(), using(GEMINI, Raw(200, blocked)))
    assert searched.spent.tokens == 1000


def limits_in(provider):
    return [next(it for it in request.items() if "max_" in it[0]) for request in provider.requests]


def refusing(name, message):
    return lambda request: Fault(400, message) if name in request else NOTHING


NEWER = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
OLDER = "Unrecognized request argument supplied: max_completion_tokens"


@pytest.mark.parametrize(
    ("model", "server", "sent"),
    [
        ("azure/mine", refusing("max_tokens", NEWER), ["max_completion_tokens"]),
        (AZURE, refusing("max_tokens", NEWER), ["max_completion_tokens"]),
        ("openai/next", refusing("max_tokens", NEWER), ["max_tokens", "max_completion_tokens"]),
        ("next", refusing("max_tokens", NEWER), ["max_tokens", "max_completion_tokens"]),
        (
            "azure/mine",
            refusing("max_completion_tokens", OLDER),
            ["max_completion_tokens", "max_tokens"],
        ),
    ],
)
def test_the_limit_goes_by_the_name_that_the_server_takes(provider, asked, model, server, sent):
    assert asked(model, server).reply == NOTHING
    assert limits_in(provider) == [(name, 16_000) for name in sent]
    assert "answered in" in connect(ModelSettings(model, provider.address)).check_connection()


def test_a_server_that_refuses_every_way_is_not_asked_for_ever(provider, asked):
    with pytest.raises(UserError, match="request was refused"):
        asked("next", Fault(400, NEWER))
    assert len(provider.requests) == 3


@pytest.mark.parametrize(("window", "limit"), [(None, 16_000), (131_072, 16_000), (32_768, 8192)])
def test_an_unknown_model_has_room_to_think(provider, asked, window, limit):
    asked("thinker", NOTHING, window=window)
    assert limits_in(provider) == [("max_tokens", limit)]


def test_ollamas_window_holds_the_prompt_and_the_thoughts(provider, asked):
    asked(OLLAMA, NOTHING)
    assert provider.requests[0]["options"] == {"num_predict": 16_000, "num_ctx": 6144 + 16_000}


def test_a_server_with_a_small_window_gets_a_small_limit(provider, asked):
    said = "This model's maximum context length is 8192 tokens (900 in, 16000 in the completion)."
    exchange = asked("small", Fault(400, said), NOTHING)
    assert limits_in(provider) == [("max_tokens", 16_000), ("max_tokens", 2048)]
    assert "refused long replies" in exchange.notes[0]


def test_thoughts_that_use_up_the_limit_are_named_as_the_cause(searched, using):
    choice = {"message": {"role": "assistant", "content": ""}, "finish_reason": "length"}
    with pytest.raises(UserError, match="ran out of tokens, thoughts included"):
        searched.apply(commands.Expand(), using("thinker", Raw(200, {"choices": [choice]})))


@pytest.mark.parametrize("name", ["openai/gpt-oss-20b", "deepseek/deepseek-r1-0528-qwen3-8b"])
def test_the_message_says_how_to_keep_a_prefix_and_that_works(asked, name):
    def server(request):
        return NOTHING if request["model"] == name else Fault(404, "The model does not exist.")

    with pytest.raises(UserError, match="to keep the whole name") as raised:
        asked(name, server)
    advised = re.search(r"write (\S+)\. ", str(raised.value))[1]
    for model in (advised, f"hosted_vllm/{name}"):
        assert asked(model, server).reply == NOTHING


def test_the_examples_are_current_and_the_manual_has_no_others():
    for name in {*EXAMPLE_MODELS.values()} - {OLLAMA}:
        known = litellm.model_cost.get(name) or litellm.model_cost[name.partition("/")[2]]
        assert "deprecation_date" not in known
    pages = [ROOT / "docs/models.md", ROOT / "docs/classroom.md"]
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    named = re.findall(r"\b(?:anthropic/claude|openai/gpt-\d|gemini/gemini|ollama/)[\w.-]*", text)
    assert set(named) == set(EXAMPLE_MODELS.values())
