"""Providers that litellm logs in to, and what Test the connection takes for a reply."""

import socket
from contextlib import suppress

import pytest

from core.errors import UserError
from core.reasoners.llm.litellm_import import chatgpt_login, copilot_login, litellm
from core.reasoners.llm.settings import KeyLending, ModelSettings
from service.reasoner_choice import connect
from tests.models.provider import ANTHROPIC, GEMINI, KEY, OLLAMA, Fault, Raw

COPILOT, CHATGPT = "github_copilot/gpt-4o", "chatgpt/gpt-5.5"


@pytest.fixture(autouse=True)
def attempts(monkeypatch, tmp_path, provider):
    """Notes and stops each login, and each look-up of a host other than the fake server."""
    attempts, resolve = [], socket.getaddrinfo

    def stop(*what):
        attempts.append(what)
        raise OSError("stopped")

    monkeypatch.setenv("GITHUB_COPILOT_TOKEN_DIR", str(tmp_path))
    monkeypatch.setenv("CHATGPT_TOKEN_DIR", str(tmp_path))
    monkeypatch.setattr(copilot_login.Authenticator, "_login", stop)
    monkeypatch.setattr(chatgpt_login.Authenticator, "_login_device_code", stop)
    monkeypatch.setattr(chatgpt_login.Authenticator, "_refresh_tokens", stop)
    monkeypatch.setattr(copilot_login, "_copilot_api_base_for_token", stop)
    monkeypatch.setattr(socket.socket, "connect", _only_to(provider, stop))
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *rest, **named: (
            resolve(host, *rest, **named) if provider.host.startswith(f"{host}:") else stop(host)
        ),
    )
    yield
    assert attempts == []


def _only_to(provider, stop, connect=socket.socket.connect):
    return lambda self, to: connect(self, to) if f"{to[0]}:{to[1]}" == provider.host else stop(to)


def test_setting_up_any_provider_logs_in_nowhere(tmp_path):
    (tmp_path / "access-token").write_text("stored")
    (tmp_path / "auth.json").write_text('{"refresh_token": "stored"}')
    for name in litellm.provider_list:
        for model in ("some-model", ""):
            with suppress(UserError):
                connect(ModelSettings(f"{getattr(name, 'value', name)}/{model}"))
    assert connect(ModelSettings(COPILOT)).room > 8192


@pytest.mark.parametrize("model", [COPILOT, CHATGPT])
def test_a_call_with_no_login_says_how_to_log_in(model, capsys):
    name = model.partition("/")[0]
    with pytest.raises(UserError, match=rf"no login for {name}\. Run this.*llms\.{name}\.auth"):
        connect(ModelSettings(model)).check_connection()
    assert capsys.readouterr().out == ""


def test_a_stored_login_is_used_unless_it_is_withheld(provider, tmp_path, monkeypatch):
    monkeypatch.setattr(copilot_login, "_copilot_api_base_for_token", lambda *_: None)
    (tmp_path / "access-token").write_text("stored")
    provider.begin("OK", Fault(401, "Bad credentials"))
    channel = connect(ModelSettings(COPILOT, provider.address))
    assert "answered in" in channel.check_connection()
    assert provider.keys == ["stored"]
    with pytest.raises(UserError, match="login was refused"):
        channel.check_connection()
    with pytest.raises(UserError, match="would send your GitHub login"):
        connect(ModelSettings(COPILOT, provider.address, lending=KeyLending.NEVER))


def test_chatgpt_s_base_url_gets_the_prompt_and_no_login(provider, tmp_path):
    (tmp_path / "auth.json").write_text('{"access_token": "stored", "expires_at": 99999999999}')
    provider.begin(Fault(401, "No key"))
    with pytest.raises(UserError, match="got no key"):
        connect(ModelSettings(CHATGPT, provider.address)).check_connection()
    assert provider.keys == ["no-key-needed"]


def chat(*choices):
    return Raw(200, {"id": "c", "object": "chat.completion", "model": "m", "choices": choices})


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        ("local", chat()),
        ("local", chat({"index": 0, "message": {"role": "assistant", "content": None}})),
        ("local", chat({"index": 0, "text": "OK"})),
        ("local", Raw(200, {})),
        ("local", Raw(200, {"object": "list", "data": []})),
        ("local", Raw(200, b"<html>Sign in</html>")),
        ("local", " \n"),
        (ANTHROPIC, ""),
        (GEMINI, Raw(200, {"candidates": [], "usageMetadata": {}})),
        (OLLAMA, ""),
    ],
)
def test_a_reply_with_no_text_is_no_success(provider, model, reply):
    provider.begin(reply)
    with pytest.raises(UserError, match="is not a model's reply"):
        connect(ModelSettings(model, provider.address, api_key=KEY)).check_connection()


def test_a_model_that_only_thought(provider):
    provider.begin(chat({"index": 0, "message": {"content": ""}, "finish_reason": "length"}))
    with pytest.raises(UserError, match="was reached, but used up"):
        connect(ModelSettings("local", provider.address)).check_connection()
