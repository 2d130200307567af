"""A loopback server that speaks the OpenAI, Anthropic, Gemini and Ollama wire formats."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.support import serving

HANG = object()


@dataclass
class Fault:
    status: int
    message: str
    headers: dict = field(default_factory=dict)


@dataclass
class Provider:
    """Answers from `script`, whose last entry repeats. Calls go out as tool calls when offered."""

    script: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    address: str = ""
    closing: threading.Event = field(default_factory=threading.Event)


def _body(path, request, reply):
    calls = (
        json.loads(reply)["calls"] if request.get("tools") and reply.startswith('{"calls"') else []
    )
    text = "" if calls else reply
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
            reply = provider.script.pop(0) if len(provider.script) > 1 else provider.script[0]
            if reply is HANG:
                return provider.closing.wait(60)
            if isinstance(reply, Fault):
                error = {"type": "error", "error": {"type": "error", "message": reply.message}}
                return self.send(reply.status, error, **reply.headers)
            return self.send(200, _body(self.path, request, reply))

        def send(self, status, body, **headers):
            content = json.dumps(body).encode()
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
