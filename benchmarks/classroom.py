"""Thirty visitors step through Django at once: `python -m benchmarks.classroom`.

Each logs in, has an issue of its own, and speaks Streamlit's websocket protocol as a browser would.
Between steps it reads for --pause seconds on average.
"""

import asyncio
import os
import random
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from urllib.parse import parse_qs

import httpx2
import numpy as np
import psutil
import typer
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.browsing import Server
from benchmarks.clicks import DJANGO
from core.cig import commands
from core.rdfs.model import FUNCTIONS
from service.exploring.explorer import new_token, start
from service.hosting.classroom import PASSPHRASE_VARIABLE, Classroom
from service.hosting.visits import Host
from ui.gate import COOKIE, visitor_in

VISITORS = 30
STEPS = 10


@dataclass
class Visitor:
    socket: ClientConnection
    query: str
    errors: list[str]
    step_button: str = ""
    poll: tuple[float, str] | None = None  # a fragment that asks to be run again
    cached: set[str] = field(default_factory=set)

    async def step(self) -> float:
        started, before = perf_counter(), parse_qs(self.query)["step"]
        await self.rerun(click=self.step_button)
        while self.poll:
            await asyncio.sleep(self.poll[0])
            await self.rerun(fragment=self.poll[1])
        if parse_qs(self.query)["step"] == before:
            self.errors.append(f"No step was made at {self.query}")
        return perf_counter() - started

    async def rerun(self, click: str = "", fragment: str = "") -> None:
        message = BackMsg()
        state = message.rerun_script
        state.query_string, state.page_name, state.fragment_id = self.query, "explore", fragment
        state.cached_message_hashes.extend(self.cached)
        if click:
            state.widget_states.widgets.add(id=click, trigger_value=True)
        await self.socket.send(message.SerializeToString())
        while not self._take(ForwardMsg.FromString(await self.socket.recv(decode=False))):
            pass

    def _take(self, message: ForwardMsg) -> bool:
        """Whether the run is over."""
        element, kind = message.delta.new_element, message.WhichOneof("type")
        if message.metadata.cacheable:
            self.cached.add(message.hash)
        if kind == "auto_rerun":
            self.poll = (message.auto_rerun.interval, message.auto_rerun.fragment_id)
        elif kind == "page_info_changed":
            self.query = message.page_info_changed.query_string
        elif element.button.label in ("Step", "Search again"):
            self.step_button = element.button.id
        elif element.HasField("exception") or "gl-notice" in element.bidi_component.json:
            self.errors.append(str(element)[:300])
        is_cut_short = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
        if is_cut_short:  # the whole page runs next, and says again if it needs polling
            self.poll = None
        return kind == "script_finished" and not is_cut_short


async def attend(
    server: Server, cookie: str, id_: str, pause: float, errors: list[str]
) -> list[float]:
    address = f"{server.address.replace('http', 'ws')}/_stcore/stream"
    headers, chance = {"Cookie": f"{COOKIE}={cookie}"}, random.Random(id_)
    async with connect(address, additional_headers=headers, max_size=None, proxy=None) as socket:
        visitor = Visitor(socket, f"id={id_}", errors)
        await visitor.rerun()
        laps = []
        for _ in range(STEPS):
            await asyncio.sleep(chance.uniform(0, 2 * pause))
            laps.append(await visitor.step())
        return laps


def enrol(server: Server, host: Host, seed: int) -> tuple[str, str]:
    """A cookie, and an exploration of an issue that quotes one of Django's functions."""
    form = {"passphrase": os.environ[PASSPHRASE_VARIABLE]}
    cookie = httpx2.post(server.address, data=form, trust_env=False).cookies[COOKIE]
    snapshot, rdfs = host.repositories.open(DJANGO)
    functions = np.flatnonzero(rdfs.of_type(FUNCTIONS) & ~rdfs.in_tests).tolist()
    vertex = rdfs.vertex_at(random.Random(seed).choice(functions))
    issue = f"`{vertex.name}` gives the wrong result\n\n{rdfs.code(vertex)[:1500]}"
    workspace = host.workspace_of(visitor_in({COOKIE: cookie}) or "")
    return cookie, start(workspace, snapshot.source, issue).apply(commands.Search()).exploration.id


async def measure(home: Path, pause: float) -> None:
    os.environ.update({"GRAPHLOCATOR_HOME": str(home), PASSPHRASE_VARIABLE: new_token()})
    (home / "classroom.toml").write_text(f"repositories = ['{DJANGO}']")
    errors: list[str] = []
    with Server(home, "--classroom", str(home / "classroom.toml")) as server:
        host, process = Host(Classroom((DJANGO,))), psutil.Process(server.process.pid)
        first, *others = (enrol(server, host, seed) for seed in range(VISITORS + 1))
        alone = await attend(server, *first, 0, errors)
        memory = process.memory_info().rss
        laps = await asyncio.gather(*(attend(server, *it, pause, errors) for it in others))
        grown = process.memory_info().rss - memory
    typical, slow = np.percentile(laps, [50, 95])
    print(f"One visitor: median step {np.median(alone):.2f} s; server {memory / 1e6:.0f} MB")
    print(f"{VISITORS} visitors: median step {typical:.2f} s, 95th percentile {slow:.2f} s")
    print(f"Memory for each further visitor: {grown / VISITORS / 1e6:.1f} MB")
    print(f"Errors: {len(errors)}", *errors[:5], sep="\n")


def main(pause: float = 5) -> None:
    with TemporaryDirectory() as temporary:
        asyncio.run(measure(Path(temporary), pause))


if __name__ == "__main__":
    typer.run(main)
