"""A loopback server in the wire formats of OpenAI, Azure, Anthropic, Gemini and Ollama."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from core.reasoners.llm.settings import EXAMPLE_MODELS
from tests.support import serving

KEY = "sk-the-secret-key"
OPENAI, ANTHROPIC, GEMINI, OLLAMA = map(
    EXAMPLE_MODELS.get, ("openai", "anthropic", "gemini", "ollama")
)
AZURE = OPENAI.replace("openai/", "azure/")  # whose tools litellm takes to the Responses API

HANG = object()
HANG_UP = object()


@dataclass
class Fault:
    status: int
    message: str
    headers: dict = field(default_factory=dict)
    fields: dict = field(default_factory=dict)  # of the error, such as its code


@dataclass
class Raw:
    status: int
    body: object


@dataclass
class Provider:
    """Answers from `script`, whose last entry repeats. Calls go out as tool calls when offered.

    An entry may be a function of the request, which gives the entry.
    """

    script: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    paths: list = field(default_factory=list)
    address: str = ""
    closing: threading.Event = field(default_factory=threading.Event)

    def begin(self, *script):
        self.script, self.requests, self.headers, self.paths = list(script), [], [], []

    @property
    def host(self):
        return self.address.removeprefix("http://")

    @property
    def keys(self):
        """What each request carried, in whichever header."""
        names = ("api-key", "x-api-key", "x-goog-api-key", "Authorization")
        found = (next(filter(None, map(it.get, names)), "") for it in self.headers)
        return [key.removeprefix("Bearer ") for key in found]


def _responses_body(request, text, calls):
    said = {"type": "output_text", "text": text or "Let me see.", "annotations": []}
    output = [{"type": "message", "role": "assistant", "content": [said]}]
    output += [
        {"type": "function_call", "call_id": "t", "name": c["tool"]}
        | {"arguments": json.dumps(c["arguments"])}
        for c in calls
    ]
    return {
        "id": "r",
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": request["model"],
        "output": [it | {"id": "o", "status": "completed"} for it in output],
        "usage": {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100},
    }


def _body(path, request, reply):
    calls = (
        json.loads(reply)["calls"] if request.get("tools") and reply.startswith('{"calls"') else []
    )
    text = "" if calls else reply
    if "/responses" in path:
        return _responses_body(request, text, calls)
    if path.endswith("/messages"):
        blocks = [
            {"type": "tool_use", "id": "t", "name": c["tool"], "input": c["arguments"]}
            for c in calls
        ]
        return {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": blocks or [{"type": "text", "text": text}],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 1000, "output_tokens": 100},
        }
    if ":generateContent" in path:
        parts = [{"functionCall": {"name": c["tool"], "args": c["arguments"]}} for c in calls]
        content = {"role": "model", "parts": parts or [{"text": text}]}
        usage = {"promptTokenCount": 1000, "candidatesTokenCount": 100, "totalTokenCount": 1100}
        return {
            "candidates": [{"content": content, "finishReason": "STOP"}],
            "usageMetadata": usage,
        }
    message = {"role": "assistant", "content": text}
    if path.endswith("/api/chat"):
        return {"message": message, "done": True, "prompt_eval_count": 1000, "eval_count": 100}
    functions = [{"name": c["tool"], "arguments": json.dumps(c["arguments"])} for c in calls]
    if calls:
        message["tool_calls"] = [{"id": "t", "type": "function", "function": f} for f in functions]
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
    }


@contextmanager
def providing():
    provider = Provider()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path.endswith("/api/show"):
                return self.send(200, {})
            provider.requests.append(request)
            provider.headers.append(self.headers)
            provider.paths.append(self.path)
            reply = provider.script.pop(0) if len(provider.script) > 1 else provider.script[0]
            reply = reply(request) if callable(reply) else reply
            if reply is HANG_UP:
                return None
            if isinstance(reply, Raw):
                return self.send(reply.status, reply.body)
            if reply is HANG:
                return provider.closing.wait(60)
            if isinstance(reply, Fault):
                error = {"type": "error", "message": reply.message} | reply.fields
                return self.send(reply.status, {"type": "error", "error": error}, **reply.headers)
            return self.send(200, _body(self.path, request, reply))

        def send(self, status, body, **headers):
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            headers |= {"Content-Type": "application/json", "Content-Length": len(content)}
            for header in headers.items():
                self.send_header(*header)
            with suppress(ConnectionError):
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *_):
            pass

    with serving(Handler) as provider.address:
        yield provider
        provider.closing.set()
