"""The app on a server that sends nothing while a test says so, as a very busy one does."""

import asyncio
import runpy
from collections.abc import Iterator
from contextlib import contextmanager

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession

from service.workspace import default_home
from tests.support.app_server import Server

_HELD = "held"  # a file in the server's home


class LaggingServer(Server):
    def arguments(self) -> list[str]:
        return [__name__, *super().arguments()[1:]]

    @contextmanager
    def holding_back(self) -> Iterator[None]:
        (self.home / _HELD).touch()
        yield
        (self.home / _HELD).unlink()


def _serve() -> None:
    flush = AppSession.flush_browser_queue

    def flush_unless_held(self: AppSession) -> list[ForwardMsg]:
        if not (default_home() / _HELD).exists():
            return flush(self)
        asyncio.get_running_loop().call_later(0.05, Runtime.instance()._enqueued_some_message)
        return []

    AppSession.flush_browser_queue = flush_unless_held  # type: ignore[method-assign]
    runpy.run_module("graphlocator", run_name="__main__")


if __name__ == "__main__":
    _serve()
