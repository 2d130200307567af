"""Real litellm, over HTTP, against a loopback provider."""

import json
import os
import subprocess
import sys

import pytest

from core.errors import UserError
from core.exploration import commands
from core.reasoners.llm.settings import ModelSettings, ReplyFormat
from service.exploring.explorer import resume, start
from service.jobs import Jobs
from service.reasoner_choice import connect
from tests.models.provider import ANTHROPIC, AZURE, GEMINI, HANG, KEY, OLLAMA, OPENAI, Fault
from tests.models.replies import CAUSE, FINISH, GOODS, NOTHING, calls
from tests.support import ISSUE, ISSUE_FILE, ROOT, SHOP, TOTAL, command, finished


@pytest.mark.parametrize(
    ("model", "has_tools", "is_priced"),
    [
        (OPENAI, True, True),
        (ANTHROPIC, True, True),
        (GEMINI, True, True),
        (AZURE, True, True),
        ("azure/my-deployment", False, False),
        (OLLAMA, False, False),
        ("local", False, False),
    ],
)
def test_a_whole_exploration_in_each_wire_format(
    workspace, provider, using, home, model, has_tools, is_priced
):
    reasoner = using(model, calls(search_vertex={"name": "zone"}), FINISH, CAUSE, NOTHING)
    done = finished(start(workspace, str(SHOP), ISSUE), reasoner)
    assert [at.id for at in done.step.ranking.functions if at.in_answer] == [GOODS]
    assert (done.spent.input_tokens, done.spent.output_tokens) == (4000, 400)
    assert done.spent.cost > 0 if is_priced else done.spent.cost is None
    search, *_, causal = provider.requests
    assert ("tools" in search) is has_tools
    assert '"restated": {' in json.dumps(causal)  # the schema, wherever this provider wants it
    assert KEY in str(provider.headers[0])
    assert KEY.encode() not in (home / "explorations.sqlite").read_bytes()


def test_anthropic_is_asked_to_cache_the_start(searched, provider, using):
    searched.apply(commands.Expand(), using(ANTHROPIC, NOTHING))
    issue, question = provider.requests[0]["messages"][0]["content"]
    assert ("cache_control" in issue, "cache_control" in question) == (True, False)


def test_ollama_is_told_the_window(searched, provider, using):
    searched.apply(commands.Expand(), using(OLLAMA, NOTHING, window=12000))
    assert provider.requests[0]["options"]["num_ctx"] == 12_000


def test_a_server_without_schemas_gets_text_and_the_record_says_so(searched, provider, using):
    refusal = Fault(400, "response_format json_schema is not supported")
    step = searched.apply(commands.Expand(), using("local", refusal, NOTHING)).step
    assert ["response_format" in request for request in provider.requests] == [True, False]
    assert "text was asked for" in step.change.exchanges[0].notes[0]
    with pytest.raises(UserError, match="Choose text replies"):
        searched.apply(commands.Expand(), using("local", refusal, replies=ReplyFormat.SCHEMA))


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC, GEMINI, OLLAMA])
@pytest.mark.parametrize(
    ("fault", "message", "tries"),
    [
        (Fault(401, f"Incorrect API key provided: {KEY}"), "The key was refused", 1),
        (Fault(400, "API key not valid. Please pass a valid API key."), "The key was refused", 1),
        (Fault(404, "model 'x' not found"), "is unknown to", 1),
        (Fault(429, "Slow down"), "The rate limit", 4),
        (Fault(429, "Slow down", {"Retry-After": "300"}), "Retry in 300 seconds", 1),
        (Fault(429, "insufficient_quota"), "no credit left", 1),
        (HANG, "did not answer in time", 4),
        (Fault(503, "Overloaded"), "is down or cannot be reached", 4),
        (Fault(400, "prompt is too long: 9 tokens > 8 maximum"), "overflowed the window", 1),
    ],
    ids=["key", "key 400", "model", "rate", "long rate", "credit", "timeout", "outage", "overflow"],
)
def test_each_fault_has_its_own_message(
    searched, workspace, provider, using, capfd, model, fault, message, tries
):
    with pytest.raises(UserError, match=message) as raised:
        searched.apply(commands.Expand(), using(model, fault, timeout=0.3 if fault is HANG else 30))
    assert len(provider.requests) == tries
    assert KEY not in str(raised.value) + "".join(capfd.readouterr())
    assert resume(workspace, searched.exploration.id).step == searched.step
    assert searched.apply(searched.draft.command, using(model, CAUSE)).step.change.added


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC])
def test_retry_after_is_honoured(searched, using, model):
    said = []
    reasoner = using(model, Fault(429, "Slow down", {"Retry-After": "1"}), NOTHING)
    step = searched.apply(
        commands.Expand(), reasoner, lambda activity, _: said.append(activity)
    ).step
    assert any("Try 1 failed. The rate limit" in it and "Again in 1 s" in it for it in said)
    assert "Try 1 failed" in step.change.exchanges[0].notes[0]


def test_a_cancelled_search_keeps_the_turns_that_were_paid_for(workspace, provider, using, home):
    started = start(workspace, str(SHOP), ISSUE)
    reasoner = using(OPENAI, calls(search_vertex={"name": "zone"}), HANG, FINISH)
    job = Jobs(home).submit(
        "t", lambda job: started.apply(commands.Search(), reasoner, job.progress)
    )
    while len(provider.requests) < 2:
        assert not job.finished.wait(0.05)
    job.stopping.set()
    assert job.finished.wait(30)
    assert len(started.apply(started.draft.command, reasoner).step.change.exchanges) == 2
    assert len(provider.requests) == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (ModelSettings(), "No model is chosen"),
        (ModelSettings("nonesuch"), "Put its provider first"),
        (ModelSettings("m", "localhost:8080"), "must look like"),
        (ModelSettings("m", "http://me:secret@127.0.0.1"), "no password"),
    ],
)
def test_settings_that_cannot_work(settings, message):
    with pytest.raises(UserError, match=message):
        connect(settings)


@pytest.mark.slow
def test_the_command_line_takes_the_key_from_the_environment(provider):
    provider.script = [FINISH, Fault(401, f"bad {KEY}"), CAUSE]
    options = ["--model", "openai/local", "--api-base", provider.address, "--json"]
    environment = os.environ | {"OPENAI_API_KEY": KEY}
    failed = command("locate", SHOP, "--issue", ISSUE_FILE, *options, env=environment)
    assert (failed.returncode, failed.stdout, failed.stderr.count("\n")) == (1, "", 1)
    assert KEY not in failed.stderr
    id_ = failed.stderr.split("Exploration ")[1].split()[0]
    stepped = json.loads(command("step", id_, *options, env=environment).stdout)
    assert stepped["answer"]["functions"] == [GOODS]
    assert provider.headers[0]["Authorization"] == f"Bearer {KEY}"


def test_an_offline_run_never_imports_litellm():
    line = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "graphlocator",
        "locate",
        SHOP,
        "--issue",
        ISSUE_FILE,
    ]
    imported = subprocess.run(line, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    assert "core.reasoners.offline" in imported
    assert "litellm" not in imported


def test_the_command_line_keeps_to_the_papers_method_when_asked(provider, document):
    provider.script = [FINISH, CAUSE]
    options = ["--model", "local", "--api-base", provider.address, "--paper"]
    found = document("locate", SHOP, "--issue", ISSUE_FILE, "--steps", 0, *options)
    stepped = document("step", found["exploration"], *options)
    assert set(stepped["answer"]["functions"]) == {TOTAL, GOODS}
    assert not any("read_code" in json.dumps(request) for request in provider.requests)
