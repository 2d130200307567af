"""Thirty visitors at once, and a coding agent beside them.

    python -m benchmarks.speed.classroom

Each logs in and speaks Streamlit's websocket protocol as a browser would. Half step through an
issue of their own on Django, and half answer questions about a recording of astropy. Between steps
each reads for --pause seconds on average. Meanwhile an MCP client proposes a cause every second,
through a server of its own on the same database.
"""

import asyncio
import json
import os
import random
import re
import sys
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from urllib.parse import parse_qs

import httpx2
import numpy as np
import psutil
import typer
from mcp import Client, StdioServerParameters
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.scripted_agent import proposal_about
from benchmarks.speed.clicks import DJANGO, ISSUE
from benchmarks.tables import print_table
from core.exploration import commands
from core.rdfs.model import FUNCTIONS
from service.exploring.explorer import new_token, resume, start
from service.exploring.history import overviews
from service.hosting.classroom import PASSPHRASE_VARIABLE, Classroom
from service.hosting.visitors import Host
from service.repositories.demos import demos
from service.workspace import Workspace
from tests.support.app_server import Server
from ui.login import COOKIE, visitor_from_cookies

VISITORS = 30
STEPS = 10
ASTROPY = next(demo for demo in demos() if demo.name == "astropy")

Click = tuple[str, dict[str, str]]


@dataclass
class Visitor:
    socket: ClientConnection
    query: str
    errors: list[str]
    # What a click on Step or on an answer would send: the component, and the button's data.
    stepping: Click | None = None
    question: Click | None = None
    poll: tuple[float, str] | None = None  # the fragment that shows a job's progress
    follower: tuple[float, str] | None = None  # the one that looks for others' steps
    cached: set[str] = field(default_factory=set)

    async def read(self, seconds: float) -> None:
        while self.follower and seconds > self.follower[0]:
            await asyncio.sleep(self.follower[0])
            seconds -= self.follower[0]
            await self.rerun(fragment=self.follower[1])
        await asyncio.sleep(seconds)

    async def step(self, verdict: str = "") -> float:
        """An iteration, or else that answer to the open question."""
        started, before = perf_counter(), parse_qs(self.query)["step"]
        click = self.stepping
        if verdict and self.question:
            click, self.question = (self.question[0], self.question[1] | {"verdict": verdict}), None
        await self.rerun(click)
        while self.poll:
            await asyncio.sleep(self.poll[0])
            await self.rerun(fragment=self.poll[1])
        if parse_qs(self.query)["step"] == before:
            self.errors.append(f"No step was made at {self.query}")
        return perf_counter() - started

    async def rerun(self, click: Click | None = None, fragment: str = "") -> None:
        message = BackMsg()
        state = message.rerun_script
        state.query_string, state.page_name, state.fragment_id = self.query, "explore", fragment
        state.cached_message_hashes.extend(self.cached)
        if click:  # a browser sends the component's own state with its event
            state.widget_states.widgets.add(id=click[0], json_value="{}")
            state.widget_states.widgets.add(
                id=f"$$STREAMLIT_INTERNAL_KEY_{click[0]}__events",
                json_trigger_value=json.dumps([{"event": "pick", "value": click[1]}]),
            )
        if not fragment:
            self.poll = self.follower = None
        await self.socket.send(message.SerializeToString())
        while not self._receive(ForwardMsg.FromString(await self.socket.recv(decode=False))):
            pass

    def _receive(self, message: ForwardMsg) -> bool:
        """Notes what the message shows, and returns whether the page's run is over."""
        element, kind = message.delta.new_element, message.WhichOneof("type")
        component = element.bidi_component
        html = json.loads(component.json or "{}").get("html", "")
        if message.metadata.cacheable:
            self.cached.add(message.hash)
        if kind == "auto_rerun":
            self.follower = (message.auto_rerun.interval, message.auto_rerun.fragment_id)
        elif component.component_name == "progress":
            self.poll = (
                json.loads(component.json)["seconds"],
                message.delta.fragment_id,
            )
        elif kind == "page_info_changed":
            self.query = message.page_info_changed.query_string
        elif step := re.search(r'gl-stepping" data-place="(.*?)".*?data-act="(.*?)"', html, re.S):
            self.stepping = (component.id, {"place": step[1], "act": step[2]})
        elif asked := re.search(r'data-judged="(\d+)"', html):
            self.question = (component.id, {"judged": asked[1]})
        elif element.HasField("exception") or "gl-notice" in html:
            self.errors.append(str(element)[:300])
        is_cut_short = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
        if is_cut_short:  # the whole page runs next, and says again if it needs polling
            self.poll = self.follower = None
        return kind == "script_finished" and not is_cut_short


async def run_visitor(
    server: Server, cookie: str, id_: str, answers: bool, pause: float, errors: list[str]
) -> list[float]:
    address = f"{server.address.replace('http', 'ws')}/_stcore/stream"
    headers, chance = {"Cookie": f"{COOKIE}={cookie}"}, random.Random(id_)
    async with connect(address, additional_headers=headers, max_size=None, proxy=None) as socket:
        visitor = Visitor(socket, f"id={id_}", errors)
        await visitor.rerun()
        laps = []
        for verdict in ["unsure", "right"] * (STEPS // 2) if answers else [""] * STEPS:
            if verdict and not visitor.question:  # the questions have run out
                break
            await visitor.read(chance.uniform(0, 2 * pause))
            laps.append(await visitor.step(verdict))
        return laps


def enrol(server: Server, host: Host, seed: int) -> tuple[str, str, bool]:
    """A cookie, an exploration, and whether that has a recording."""
    form = {"passphrase": os.environ[PASSPHRASE_VARIABLE]}
    cookie = httpx2.post(server.address, data=form, trust_env=False).cookies[COOKIE]
    workspace = host.workspace_of(visitor_from_cookies({COOKIE: cookie}) or "")
    if seed % 2:
        run = commands.AddRun("repro.glrun", ASTROPY.failing_run.read_bytes())
        begun = start(workspace, ASTROPY.source, ASTROPY.issue, evidence=[run])
        return cookie, begun.apply(commands.Search()).exploration.id, True
    snapshot, rdfs = host.repositories.open(DJANGO)
    functions = np.flatnonzero(rdfs.of_type(FUNCTIONS) & ~rdfs.in_tests).tolist()
    vertex = rdfs.vertex_at(random.Random(seed).choice(functions))
    issue = f"`{vertex.name}` gives the wrong result\n\n{rdfs.code(vertex)[:1500]}"
    begun = start(workspace, snapshot.source, issue)
    return cookie, begun.apply(commands.Search()).exploration.id, False


async def run_agent(ready: asyncio.Event, over: asyncio.Event, errors: list[str]) -> list[float]:
    workspace = Workspace()
    rdfs, folder = workspace.repositories.open(DJANGO)[1], workspace.repositories.folder_of(DJANGO)
    functions = np.flatnonzero(rdfs.of_type(FUNCTIONS) & ~rdfs.in_tests).tolist()
    command = ["-m", "graphlocator", "mcp", str(folder)]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    laps: list[float] = []
    async with Client(server) as client:
        await client.call_tool("start_exploration", {"issue": ISSUE})
        id_ = overviews(workspace, 1)[0].exploration.id
        ready.set()
        while not over.is_set():
            started, proposal = perf_counter(), proposal_about(rdfs.ids[functions[len(laps)]])
            reply = await client.call_tool("propose", {"exploration": id_, **proposal})
            laps.append(perf_counter() - started)
            if reply.is_error:
                errors.append(str(reply.content)[:300])
            await asyncio.sleep(1)
    if len(resume(workspace, id_).line) != len(laps):
        errors.append("A proposal made no step")
    return laps


async def measure(home: Path, pause: float) -> None:
    os.environ.update({"GRAPHLOCATOR_HOME": str(home), PASSPHRASE_VARIABLE: new_token()})
    (home / "classroom.toml").write_text(f"repositories = {[DJANGO, ASTROPY.source]}")
    errors: list[str] = []
    with Server(home, "--classroom", str(home / "classroom.toml")) as server:
        host, process = (
            Host(Classroom((DJANGO, ASTROPY.source))),
            psutil.Process(server.process.pid),
        )
        visitors = [enrol(server, host, seed) for seed in range(VISITORS + 2)]
        alone = [await run_visitor(server, *it, 0, errors) for it in visitors[:2]]
        memory = process.memory_info().rss
        ready, over = asyncio.Event(), asyncio.Event()
        agent = asyncio.create_task(run_agent(ready, over, errors))
        await asyncio.wait(
            [agent, asyncio.create_task(ready.wait())], return_when="FIRST_COMPLETED"
        )
        laps = await asyncio.gather(
            *(run_visitor(server, *it, pause, errors) for it in visitors[2:])
        )
        grown = process.memory_info().rss - memory
        over.set()
        proposals = await agent
    kinds = {
        "Step": (f"{np.median(alone[0]):.2f}", [*chain(*laps[::2])]),
        "Answer": (f"{np.median(alone[1]):.2f}", [*chain(*laps[1::2])]),
        "An agent's proposal": ("", proposals),
    }
    rows = (
        [name, len(found), by_itself, *(f"{it:.2f}" for it in np.percentile(found, [50, 95]))]
        for name, (by_itself, found) in kinds.items()
    )
    print_table("Seconds", ["", "Count", "Alone", "Median", "95th percentile"], rows)
    print(f"\nThe server after one visitor of each kind: {memory / 1e6:.0f} MB")
    print(f"Memory for each further visitor: {grown / VISITORS / 1e6:.1f} MB")
    print(f"Errors: {len(errors)}", *errors[:5], sep="\n")


def main(pause: float = 5) -> None:
    with TemporaryDirectory() as temporary:
        asyncio.run(measure(Path(temporary), pause))


if __name__ == "__main__":
    typer.run(main)
