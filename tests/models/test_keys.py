"""Which server gets which key, and what the person is told of it."""

from dataclasses import replace

import pytest

from core.errors import UserError
from core.reasoners.llm.routes import PLACEHOLDER_KEY, choose_key, route_of
from core.reasoners.llm.settings import KeyLending, ModelSettings
from service.reasoner_choice import Choice, Preferences, ReasonerKind, connect
from tests.models.provider import ANTHROPIC, GEMINI, KEY, OLLAMA, OPENAI, Fault
from tests.models.replies import FINISH, NOTHING
from tests.support import ISSUE_FILE, SHOP

WANTS_A_KEY = Fault(401, "Unauthorized")


@pytest.fixture
def locate(provider, call, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    def locate(model, *script):
        provider.begin(*script)
        options = ["--steps", 0, "--model", model, "--api-base", provider.address]
        return call("locate", SHOP, "--issue", ISSUE_FILE, *options)

    return locate


def test_the_command_line_sends_the_key_only_if_the_models_name_says_so(provider, locate):
    assert (locate("local", FINISH)[0], provider.keys) == (0, [PLACEHOLDER_KEY])
    for refusal in (WANTS_A_KEY, Fault(403, "No.")):
        assert "name the model openai/local" in locate("local", refusal, FINISH)[2]
        assert provider.keys == [PLACEHOLDER_KEY]
    assert (locate("openai/local", FINISH)[0], provider.keys) == (0, [KEY])


@pytest.mark.parametrize("model", ["local", "Qwen/Qwen3-8B", "gpt-5.5"])
def test_the_app_lends_it_only_to_the_server_that_was_agreed_to(
    provider, workspace, monkeypatch, model
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    preferences, settings = workspace.preferences, ModelSettings(model, provider.address)

    def completed(settings):
        return preferences.completed(Choice(ReasonerKind.LLM, settings)).settings

    provider.begin(WANTS_A_KEY, "OK")
    with pytest.raises(UserError, match=r"got no key.*To send it OPENAI_API_KEY"):
        connect(completed(settings)).check_connection()
    preferences.lend_key(settings, True)
    connect(completed(settings)).check_connection()
    assert provider.keys == [PLACEHOLDER_KEY, KEY]
    assert not completed(replace(settings, api_base="http://127.0.0.1:1")).is_key_lent
    preferences.save(Choice(ReasonerKind.LLM, completed(settings)))
    assert not preferences.load().settings.is_key_lent


def test_a_key_that_was_withheld_stays_so_after_a_restart(provider, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    choice = Choice(ReasonerKind.LLM, ModelSettings("openai/local", provider.address))
    provider.begin("OK")
    for is_lent in (False, True):
        Preferences(home).lend_key(choice.settings, is_lent)
        connect(Preferences(home).completed(choice).settings).check_connection()
    assert provider.keys == [PLACEHOLDER_KEY, KEY]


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
    asked(model, NOTHING, api_key="", lending=KeyLending.NEVER)
    assert provider.keys == [KEY, PLACEHOLDER_KEY]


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
    connect(settings).check_connection()
    assert len(provider.requests) == 1


def test_a_providers_own_address_gets_its_own_key(provider, monkeypatch):
    """Nothing is sent."""
    monkeypatch.setenv("GROQ_API_KEY", KEY)
    own, alike = "https://api.groq.com/openai/v1", f"{provider.address}/api.groq.com/openai/v1"
    both = [ModelSettings("some-model", address) for address in (own, alike)]
    assert [choose_key(it, route_of(it)) for it in both] == [KEY, PLACEHOLDER_KEY]


def test_the_notice_shows_no_password(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://me:secret@127.0.0.1:1/v1?key=secret")
    assert ModelSettings(OPENAI).destination == "127.0.0.1:1"


def test_a_typed_key_goes_to_no_other_place_unasked(provider, workspace):
    preferences = workspace.preferences

    def key_after(*fields):
        preferences.save(choice := Choice(ReasonerKind.LLM, ModelSettings(*fields)))
        return preferences.completed(choice).settings.api_key

    preferences.remember_key(ModelSettings("local", provider.address), f" {KEY} ")
    assert key_after("local", provider.address) == KEY
    assert key_after(OPENAI) == key_after("local", "http://127.0.0.1:1") == ""
    other = ModelSettings("local", "http://127.0.0.1:1")
    assert preferences.place_of_other_key(other) == provider.host
    preferences.copy_key(provider.host, other)
    assert (key_after("local", other.api_base), preferences.place_of_other_key(other)) == (
        KEY,
        None,
    )
