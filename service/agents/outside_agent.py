"""The tools of a person's own coding agent, one method each. Every change is sent as a command."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from core.cig.graph import ROOT, Basis
from core.cig.iteration import Case, choose
from core.debugging.answers import session_for
from core.errors import UserError
from core.evidence.answers import Answer, Extent, Judgement
from core.evidence.hints import Hint
from core.exploration import commands
from core.exploration.steps import StepKind
from core.progress import Progress, silent
from core.rdfs.search import vertex_named
from core.reasoners.agents.code_listing import CodeLister
from core.reasoners.agents.replies import ToolCall
from core.reasoners.agents.tools import run_tool
from core.reasoners.channel import UnusableReplyError
from core.recording.run import Run
from core.redaction import describe_masking
from core.text import clipped
from service import exports
from service.agents import views
from service.agents.news import News, was_accepted
from service.exploring import history
from service.exploring.explorer import Explorer, resume, start
from service.exploring.runs import RUN_LIMIT
from service.workspace import Workspace

RESULT_TOKENS = 2200
REVIEW_WAIT_SECONDS = 25  # some clients give up on a call after 60
POLL_SECONDS = 0.3

_HAS_CALLS = (
    "read_calls shows the run's calls, their values and where those came from. "
    "Cite them in what you propose, to have its links checked."
)
_AWAITS_REVIEW = (
    "A proposal waits for the person's review in the app. next_sub_issue waits for their decision."
)


@dataclass(frozen=True)
class Repository:
    """The one repository that the agent may read."""

    workspace: Workspace
    root: Path  # with its links resolved

    def is_source(self, source: str) -> bool:
        return self.workspace.repositories.folder_of(source) == self.root

    def resume_for(self, author: str, id_: str) -> Explorer:
        """Opens the newest step that descends from the last step that anyone else made.

        The newest of all may be the agent's own, made just as the person was editing the one
        before. Going on from there would leave that edit behind.
        """
        here = resume(self.workspace, id_)
        markers = here.markers
        last = max((it.number for it in markers if it.author != author), default=None)
        if last is not None:
            built_on = {last}
            for marker in markers[last + 1 :]:
                if marker.parent in built_on:
                    built_on.add(marker.number)
                elif was_accepted(here, marker):
                    built_on = {marker.number}
            here = here.at(max(built_on))
        if not self.is_source(here.snapshot.source):
            raise UserError(
                f"Exploration {here.exploration.id} is of another repository. This server reads "
                f"only {self.root}: open_exploration without an id lists those that are of it."
            )
        return here

    def follow_file_edits(self, here: Explorer, author: str, progress: Progress) -> Explorer:
        """Moves to the files as they are now, unless the exploration is of a commit."""
        if here.snapshot.rev:
            return here
        return here.apply(
            commands.ChangeSource(here.snapshot.source, author=author), progress=progress
        )

    def run_in(self, file: str, author: str, *, passing: bool) -> commands.AddRun:
        try:
            path = (self.root / file).resolve()
            if not path.is_relative_to(self.root):
                raise UserError(
                    f"{clipped(file, 200)} is outside {self.root}, which is all that this server "
                    "reads. Put the file inside it."
                )
            if not path.is_file():  # reading a pipe might never end
                raise UserError(f"There is no file {clipped(file, 200)} in {self.root}.")
            with path.open("rb") as stream:
                content = RUN_LIMIT.read(stream, clipped(file, 200))
        except (OSError, ValueError, RuntimeError) as error:
            raise UserError(f"{clipped(file, 200)!r} cannot be read. Check the path.") from error
        return commands.AddRun(path.name, content, passing, author=author)


@dataclass
class OutsideAgent:
    repository: Repository
    author: str
    link_to: Callable[[str], str]  # says where the person can see an exploration
    progress: Progress = silent
    _news: dict[str, News] = field(default_factory=dict)

    def news(self, exploration: str) -> str:
        """What the person did meanwhile. It goes before every reply, even a refusal."""
        try:
            here = self.repository.resume_for(self.author, exploration)
        except UserError:  # the reply reports this error
            return ""
        return self._news_of(here).since_last_reply(here)

    def start_exploration(
        self, issue: str, runs: Sequence[str] = (), passing: Sequence[str] = ()
    ) -> str:
        workspace, root = self.repository.workspace, str(self.repository.root)
        here = start(workspace, root, issue, self.progress, evidence=self._read_runs(runs, passing))
        self._news_of(here).known_steps = here.line
        masking = describe_masking(here.exploration.issue)
        return _paragraphs(self._heading(here), masking, *self._first_advice(here))

    def open_exploration(
        self,
        exploration: str = "",
        runs: Sequence[str] = (),
        passing: Sequence[str] = (),
        page: int = 1,
    ) -> str:
        if not exploration:
            return self._list_explorations(page)
        here = self._resume(exploration)
        for command in self._read_runs(runs, passing):
            here = self._apply(here, command)
        if (news := self._news_of(here)).known_steps is None:
            news.known_steps = here.line  # this reply shows their outcome
        shown = views.page_of(views.describe_exploration(here), page)
        return (
            shown
            if page > 1
            else _paragraphs(self._heading(here), shown, *self._first_advice(here))
        )

    def search_vertex(self, exploration: str, **arguments: Any) -> str:
        return self._run_reading_tool(exploration, ToolCall("search_vertex", arguments))

    def search_edge(self, exploration: str, **arguments: Any) -> str:
        return self._run_reading_tool(exploration, ToolCall("search_edge", arguments))

    def read_code(self, exploration: str, **arguments: Any) -> str:
        return self._run_reading_tool(exploration, ToolCall("read_code", arguments))

    def next_sub_issue(self, exploration: str, sub_issue: str = "", skip: int = 0) -> str:
        deadline = time.monotonic() + REVIEW_WAIT_SECONDS
        while _awaits_review(self.repository.resume_for(self.author, exploration)):
            if time.monotonic() > deadline:
                return f"{_AWAITS_REVIEW} It has not come yet: call this again, or ask them."
            self.progress("Waiting for the person's review", None)
            time.sleep(POLL_SECONDS)
        here = self._resume(exploration)
        if not sub_issue and not here.cig.queue:
            return (
                f"{views.describe_status(here.cig)} Name a sub_issue to look at it again, "
                "propose further symptoms as causes of I, or finish."
            )
        chosen = choose(here.cig, sub_issue.strip().upper() or None)
        advice = f'propose with explains="{chosen}" gives its causes, or says that it has none.'
        return _paragraphs(views.describe_sub_issue(self._case(here), chosen, skip), advice)

    def propose(self, exploration: str, explains: str = ROOT, **findings: Any) -> str:
        before, chosen = self._resume(exploration), explains.strip().upper()
        written = msgspec.json.encode(findings).decode()
        here = self._apply(before, commands.Propose(written, chosen, author=self.author))
        if here.step is None or here.number == before.number:
            return f"Review is on, so nothing has been added yet. {_AWAITS_REVIEW}"
        change, cig = here.step.change, here.cig
        was = {(it.cause, it.effect): it.basis for it in before.cig.edges}
        rechecked = [
            it.cause
            for it in cig.edges
            if it.basis is not was.get((it.cause, it.effect), Basis.ESTIMATED)
        ]
        lines = [
            f"Step {here.number} is on the person's page.",
            *(views.sub_issue_line(cig, id_) for id_ in dict.fromkeys([*change.added, *rechecked])),
            *change.exchanges[0].mended,
            views.describe_status(cig),
        ]
        return "\n".join(lines)

    def read_calls(
        self,
        exploration: str,
        call: int | None = None,
        vertex: str = "",
        path: str = "",
        find: str = "",
        skip: int = 0,
    ) -> str:
        here = self._resume(exploration)
        debug_session = session_for(self.author, here.cig, here.load)
        if vertex and call is not None:
            raise UserError("Give either a call or a vertex, not both.")
        if path:
            if call is None:
                raise UserError("A path is of one call. Give that call's number too.")
            return views.describe_value(debug_session, call, path, find, skip)
        if find:
            if vertex or call is not None:
                raise UserError("find searches all the calls. Give it alone, or with a path.")
            return views.list_calls_with(debug_session, find, skip)
        if vertex:
            return views.list_calls_of(
                debug_session, vertex_named(here.rdfs(self.progress), vertex), skip
            )
        opened = views.describe_opened_call(debug_session, call, skip)
        if call is not None or skip:
            return opened
        failure = views.describe_run_failure(debug_session.tree.run)
        return _paragraphs(failure, opened, views.describe_open_question(debug_session))

    def judge_call(
        self,
        exploration: str,
        verdict: str,
        call: int | None = None,
        path: str = "",
        extent: str = "",
    ) -> str:
        judgement, trusted = Judgement(verdict), Extent(extent) if extent else None
        judged = commands.AnswerQuestion(judgement, call, path, trusted, author=self.author)
        here = self._apply(self._resume(exploration), judged)
        session = session_for(self.author, here.cig, here.load)
        origin = views.describe_marked_part(session) if judgement is Judgement.BAD else ""
        return _paragraphs(origin, views.describe_open_question(session))

    def finish(self, exploration: str) -> str:
        here = self._resume(exploration)
        if _awaits_review(here):
            raise UserError(_AWAITS_REVIEW)
        if not here.cig.sub_issues:
            raise UserError("The graph is empty, so there is no note yet. Propose the symptoms.")
        advice = (
            "Give the person this note and the link. Only they can confirm the cause."
            if here.cig.has_answer
            else "No code has the role “change”. If you know which must, propose it first."
        )
        note = exports.export(here, exports.Format.NOTE).strip()
        return _paragraphs(note, self.link_to(here.exploration.id), advice)

    def _resume(self, exploration: str) -> Explorer:
        saved = self.repository.resume_for(self.author, exploration)
        return self.repository.follow_file_edits(saved, self.author, self.progress)

    def _apply(self, here: Explorer, command: commands.AgentCommand) -> Explorer:
        if _awaits_review(here):
            raise UserError(_AWAITS_REVIEW)
        reached = here.apply(command, progress=self.progress)
        if reached.number is not None and reached.number != here.number:
            self._news_of(here).own_steps.add(reached.number)
        return reached

    def _news_of(self, here: Explorer) -> News:
        return self._news.setdefault(here.exploration.id, News(self.author))

    def _case(self, here: Explorer) -> Case:
        return here.case(here.cig, self.progress)

    def _run_reading_tool(self, exploration: str, call: ToolCall) -> str:
        try:
            return run_tool(
                CodeLister(self._case(self._resume(exploration))), call, RESULT_TOKENS
            ).text
        except UnusableReplyError as error:
            raise UserError(str(error)) from error

    def _read_runs(self, failing: Sequence[str], passing: Sequence[str]) -> list[commands.AddRun]:
        files = [(file, False) for file in failing] + [(file, True) for file in passing]
        return [self.repository.run_in(file, self.author, passing=it) for file, it in files]

    def _heading(self, here: Explorer) -> str:
        id_, rev = here.exploration.id, here.snapshot.rev
        lines = [
            f"Exploration {id_}: {here.exploration.title}",
            f"Give the person this now, so that they can watch and steer. {self.link_to(id_)}",
            f"It is of commit {rev[:12]}, so code is shown as it was there." if rev else "",
            "Review is on: your proposals wait for the person." if here.exploration.review else "",
            *views.describe_unread_files(here),
            # Hints and answers are told with the person's other decisions.
            *(
                it.description
                for it in here.cig.evidence.items
                if not isinstance(it, Hint | Answer)
            ),
        ]
        return "\n".join(filter(None, lines))

    def _first_advice(self, here: Explorer) -> list[str]:
        run = ""
        if asked := here.cig.evidence.asked_run:
            run = _paragraphs(views.describe_run_failure(here.load(asked.digest, Run)), _HAS_CALLS)
        if any(marker.kind is StepKind.SEARCH for marker in here.line):
            return [run, "next_sub_issue goes on from here."]
        advice = "Find where the reported behaviour shows itself, and propose that as a cause of I."
        return [views.list_candidates(self._case(here)), run, advice]

    def _list_explorations(self, page: int) -> str:
        saved = history.overviews(self.repository.workspace)
        own = [it.exploration for it in saved if self.repository.is_source(it.source)]
        if not own:
            return "This repository has no exploration yet. start_exploration makes one."
        lines = [f"{it.id} {clipped(it.title, 100)}" for it in own]
        return views.page_of("\n".join(["The one last worked on comes first.", *lines]), page)


def _awaits_review(here: Explorer) -> bool:
    return bool((draft := here.draft) and draft.proposal)


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
