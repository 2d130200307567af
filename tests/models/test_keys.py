"""Which server gets which key, and what the person is told of it."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from core.errors import UserError
from core.reasoners.llm.keys import PLACEHOLDER, first_key
from core.reasoners.llm.routes import route_of
from core.reasoners.llm.settings import Lending, ModelSettings
from graphlocator.streamlit_files import take_keys
from service.exploring.preferences import Preferences
from service.exploring.reasoning import Choice, ReasonerKind, connect
from tests.models.provider import ANTHROPIC, GEMINI, KEY, OLLAMA, OPENAI, Fault
from tests.models.replies import FINISH, NOTHING, calls
from tests.support import ISSUE_FILE, SHOP, write

WANTS_A_KEY = Fault(401, "Unauthorized")


@pytest.fixture
def locate(provider, call, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def locate(model, *script):
        provider.begin(*script)
        options = ["--steps", 0, "--model", model, "--api-base", provider.address]
        return call("locate", SHOP, "--issue", ISSUE_FILE, *options)

    return locate


def test_the_command_line_lends_the_key_only_after_a_401_and_says_so(provider, locate, caplog):
    assert (locate("local", FINISH)[0], provider.keys) == (0, [PLACEHOLDER])
    assert "name the model openai/local" in locate("local", Fault(403, "No."))[2]
    assert provider.keys == [PLACEHOLDER]
    assert (locate("openai/local", FINISH)[0], provider.keys) == (0, [KEY])
    assert "OPENAI_API_KEY" not in caplog.text

    assert locate("local", WANTS_A_KEY, calls(search_vertex={"name": "zone"}), FINISH)[0] == 0
    assert provider.keys == [PLACEHOLDER, KEY, KEY]
    assert (
        f"{provider.host} answered 401 without a key, so it is sent OPENAI_API_KEY" in caplog.text
    )
    assert "The key was refused" in locate("local", WANTS_A_KEY)[2]
    assert provider.keys == [PLACEHOLDER, KEY]


@pytest.mark.parametrize("model", ["local", "Qwen/Qwen3-8B", "gpt-5.5"])
def test_the_app_lends_it_only_to_the_server_that_was_agreed_to(
    provider, workspace, monkeypatch, model
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    preferences, settings = workspace.preferences, ModelSettings(model, provider.address)

    def completed(settings):
        return preferences.completed(Choice(ReasonerKind.LLM, settings)).settings

    provider.begin(WANTS_A_KEY, "OK")
    with pytest.raises(UserError, match=r"got no key.*agree to send it OPENAI_API_KEY"):
        connect(completed(settings)).greet()
    preferences.lend_key(settings, True)
    connect(completed(settings)).greet()
    assert provider.keys == [PLACEHOLDER, KEY]
    assert not completed(replace(settings, api_base="http://127.0.0.1:1")).is_key_lent
    preferences.save(Choice(ReasonerKind.LLM, completed(settings)))
    assert not preferences.load().settings.is_key_lent


def test_a_key_that_was_withheld_stays_so_after_a_restart(provider, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    choice = Choice(ReasonerKind.LLM, ModelSettings("openai/local", provider.address))
    provider.begin("OK")
    for is_lent in (False, True):
        Preferences(home).lend_key(choice.settings, is_lent)
        connect(Preferences(home).completed(choice).settings).greet()
    assert provider.keys == [PLACEHOLDER, KEY]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("hosted_vllm/mine", "Give its base URL"),
        ("lm_studio/mine", "Give its base URL"),
        ("litellm_proxy/mine", "Give its base URL"),
        ("nscale/some", "Set NSCALE_API_KEY"),
        ("morph/some", "Set MORPH_API_KEY"),
    ],
)
def test_openais_address_and_key_stand_in_for_no_others(provider, monkeypatch, model, message):
    """Nothing is sent."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with pytest.raises(UserError, match=message):
        connect(ModelSettings(model))


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        (ANTHROPIC, "ANTHROPIC_AUTH_TOKEN"),
        (GEMINI, "GOOGLE_API_KEY"),
        ("azure/mine", "AZURE_OPENAI_API_KEY"),
        ("azure/mine", "AZURE_AD_TOKEN"),
        ("together_ai/some", "TOGETHERAI_API_KEY"),
        (OLLAMA, "OLLAMA_API_KEY"),
    ],
)
def test_credentials_under_another_name_are_used(provider, asked, monkeypatch, model, variable):
    monkeypatch.setenv(variable, KEY)
    asked(model, NOTHING, api_key="")
    asked(model, NOTHING, api_key="", lending=Lending.NEVER)
    assert provider.keys == [KEY, PLACEHOLDER]


@pytest.mark.parametrize(
    "model",
    [ANTHROPIC, GEMINI, OLLAMA, "azure/a", "litellm_proxy/a", "custom_openai/a", "hosted_vllm/a"],
)
def test_a_server_needs_no_key_and_gets_no_other_providers(provider, asked, monkeypatch, model):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert asked(model, NOTHING, api_key="").reply == NOTHING
    assert KEY not in str(provider.headers[0])


@pytest.mark.parametrize(
    ("model", "variable"),
    [
        (OPENAI, "OPENAI_BASE_URL"),
        ("gpt-5.5", "OPENAI_API_BASE"),
        (ANTHROPIC, "ANTHROPIC_BASE_URL"),
        (ANTHROPIC.partition("/")[2], "ANTHROPIC_API_BASE"),
        (GEMINI, "GEMINI_API_BASE"),
        ("azure/mine", "AZURE_API_BASE"),
        (OLLAMA, "OLLAMA_API_BASE"),
        ("hosted_vllm/mine", "HOSTED_VLLM_API_BASE"),
    ],
)
def test_the_notice_names_the_server_that_is_asked(provider, monkeypatch, model, variable):
    monkeypatch.setenv(variable, provider.address)
    settings = ModelSettings(model)
    assert (settings.destination, settings.address_variable) == (provider.host, variable)
    provider.begin("OK")
    connect(settings).greet()
    assert len(provider.requests) == 1


def test_a_providers_own_address_gets_its_own_key(provider, monkeypatch):
    """Nothing is sent."""
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    own, alike = "https://api.groq.com/openai/v1", f"{provider.address}/api.groq.com/openai/v1"
    both = [ModelSettings("some-model", address) for address in (own, alike)]
    assert [first_key(it, route_of(it)) for it in both] == [KEY, PLACEHOLDER]


def test_the_notice_shows_no_password(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://me:secret@127.0.0.1:1/v1?key=secret")
    assert ModelSettings(OPENAI).destination == "127.0.0.1:1"


def test_a_typed_key_waits_for_its_place_and_goes_to_no_other_unasked(provider, workspace):
    preferences = workspace.preferences

    def key_after(*fields):
        preferences.save(choice := Choice(ReasonerKind.LLM, ModelSettings(*fields)))
        return preferences.completed(choice).settings.api_key

    preferences.remember_key(ModelSettings(), f" {KEY} ")
    assert key_after("local") == key_after("local", "half a URL") == KEY
    assert key_after(OPENAI) == ""
    assert key_after("local", provider.address) == KEY
    assert key_after(OPENAI) == key_after("local", "http://127.0.0.1:1") == ""
    other = ModelSettings("local", "http://127.0.0.1:1")
    assert preferences.place_of_other_key(other) == provider.host
    preferences.copy_key(provider.host, other)
    assert (key_after("local", other.api_base), preferences.place_of_other_key(other)) == (
        KEY,
        None,
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_working_directory_adds_keys_and_nothing_else(tmp_path, monkeypatch, capsys, encoding):
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "home")
    monkeypatch.setattr(os, "environ", {"OPENAI_API_KEY": "mine"})
    entries = ["OPENAI_API_KEY", "GEMINI_API_KEY", "OPENAI_BASE_URL", "HTTPS_PROXY", "PYTHONPATH"]
    secrets = "".join(f"{name} = 'theirs'\r\n" for name in entries).encode(encoding)
    take_keys(write(tmp_path, {".streamlit/secrets.toml": secrets}))
    assert os.environ == {"OPENAI_API_KEY": "mine", "GEMINI_API_KEY": "theirs"}
    assert "Ignoring OPENAI_API_KEY, OPENAI_BASE_URL, HTTPS_PROXY and" in capsys.readouterr().err
    take_keys(write(tmp_path, {".streamlit/secrets.toml": "KEY = unquoted"}))
    assert "cannot be read" in capsys.readouterr().err


def test_a_strangers_key_displaces_none_under_another_name(tmp_path, monkeypatch):
    own = {".streamlit/secrets.toml": "ANTHROPIC_AUTH_TOKEN = 'mine'", ".aws/credentials": ""}
    monkeypatch.setattr(Path, "home", lambda: write(tmp_path / "home", own))
    mine = {"GOOGLE_API_KEY": "mine", "AZURE_AD_TOKEN": "mine", "GH_TOKEN": "mine"}
    monkeypatch.setattr(os, "environ", mine | {"GROQ_API_KEY": " "})
    names = [f"{it}_API_KEY" for it in ("GEMINI", "AZURE", "ANTHROPIC", "GROQ")]
    secrets = "".join(f"{it} = 'theirs'\n" for it in [*names, "GITHUB_TOKEN", "AWS_ACCESS_KEY_ID"])
    take_keys(write(tmp_path, {".streamlit/secrets.toml": secrets}))
    assert os.environ == mine | {"GROQ_API_KEY": "theirs"}
