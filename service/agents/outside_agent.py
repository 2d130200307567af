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
from service.agents.news import News
from service.agents.repository import Repository
from service.exploring import history
from service.exploring.explorer import Explorer, start
from service.exploring.source_change import case_in_current_code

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


@dataclass
class OutsideAgent:
    repository: Repository
    author: str
    link_to: Callable[[str], str]  # says where the person can see an exploration
    progress: Progress = silent
    _news: dict[str, News] = field(default_factory=dict)
    _taught: set[str] = field(default_factory=set)  # the explorations that it got the method with

    def news(self, exploration: str) -> str:
        """What the person did meanwhile. It goes before every reply, even a refusal."""
        try:
            here = self.repository.resume_for(self.author, exploration)
        except UserError:  # the reply reports this error
            return ""
        return self._news_of(here).since_last_reply(here)

    def start_exploration(
        self,
        issue: str,
        folder: str = "",
        review: bool = False,
        runs: Sequence[str] = (),
        passing: Sequence[str] = (),
    ) -> str:
        repository = self.repository
        root = (
            repository.folder_at(folder) if folder else repository.folder_of_runs([*runs, *passing])
        )
        evidence = self._read_runs(root, runs, passing)
        here = start(repository.workspace, str(root), issue, self.progress, evidence=evidence)
        if here.step is None:  # the person's page shows a step, and a proposal is held at one
            here = here.apply(commands.ListMatches(author=self.author), progress=self.progress)
        if review:  # on the person's behalf, who may not have the page open in time
            here = here.apply(commands.SetReview(True))
        self._news_of(here).known_steps = here.line
        masking = describe_masking(here.exploration.issue)
        return _paragraphs(
            self._heading(here), masking, self._method_once(here), *self._first_advice(here)
        )

    def open_exploration(
        self,
        exploration: str = "",
        folder: str = "",
        runs: Sequence[str] = (),
        passing: Sequence[str] = (),
        page: int = 1,
    ) -> str:
        if not exploration:
            return self._list_explorations(page)
        here = self.repository.resume_for(self.author, exploration)
        root = self.repository.folder_at(folder) if folder else self._folder_of(here)
        evidence = self._read_runs(root, runs, passing)
        if here.snapshot.rev or root == self.repository.folder_of(here.snapshot.source):
            here = self._follow_file_edits(here)
        else:
            here = self._apply(here, commands.ChangeSource(str(root), author=self.author))
        for command in evidence:
            here = self._apply(here, command)
        if (news := self._news_of(here)).known_steps is None:
            news.known_steps = here.line  # this reply shows their outcome
        shown = views.page_of(views.describe_exploration(here), page)
        if page > 1:
            return shown
        return _paragraphs(
            self._heading(here), self._method_once(here), shown, *self._first_advice(here)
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
        here = self.repository.resume_for(self.author, exploration)
        case = self._current_case(here)
        debug_session = session_for(self.author, case.cig, here.load)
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
            return views.list_calls_of(debug_session, vertex_named(case.rdfs, vertex), skip)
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
        return self._follow_file_edits(self.repository.resume_for(self.author, exploration))

    def _follow_file_edits(self, here: Explorer) -> Explorer:
        """Moves to the files as they are now, unless the exploration is of a commit."""
        if here.snapshot.rev:
            return here
        self._folder_of(here)
        move = commands.ChangeSource(here.snapshot.source, author=self.author)
        return here.apply(move, progress=self.progress)

    def _current_case(self, here: Explorer) -> Case:
        """For the read-only tools, which show edited files without making a step."""
        self._folder_of(here)
        return case_in_current_code(here, self.progress)

    def _folder_of(self, here: Explorer) -> Path:
        """Raises if that worktree has been removed."""
        folder = self.repository.folder_of(here.snapshot.source)
        if folder != self.repository.root and not folder.exists():
            raise UserError(
                f"{folder} is gone. To go on, call open_exploration with the folder that you work "
                "in now."
            )
        return folder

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
        case = self._current_case(self.repository.resume_for(self.author, exploration))
        try:
            return run_tool(CodeLister(case), call, RESULT_TOKENS).text
        except UnusableReplyError as error:
            raise UserError(str(error)) from error

    def _read_runs(
        self, folder: Path, failing: Sequence[str], passing: Sequence[str]
    ) -> list[commands.AddRun]:
        files = [(file, False) for file in failing] + [(file, True) for file in passing]
        return [self.repository.run_in(folder, file, self.author, passing=it) for file, it in files]

    def _method_once(self, here: Explorer) -> str:
        """Once for each exploration, since one server may outlive many conversations."""
        if here.exploration.id in self._taught:
            return ""
        self._taught.add(here.exploration.id)
        return Path(__file__).with_name("method.md").read_text(encoding="utf-8").strip()

    def _heading(self, here: Explorer) -> str:
        id_, rev = here.exploration.id, here.snapshot.rev
        lines = [
            f"Exploration {id_}: {here.exploration.title}",
            f"Give the person this now, so that they can watch and steer. {self.link_to(id_)}",
            f"It is of commit {rev[:12]}, so code is shown as it was there."
            if rev
            else f"It reads {here.snapshot.source}. If you work in another git worktree, now or "
            "later, call open_exploration with that as folder.",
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
        folders = self.repository.folders()
        own = [it.exploration for it in saved if self.repository.folder_of(it.source) in folders]
        if not own:
            return "This repository has no exploration yet. start_exploration makes one."
        lines = [f"{it.id} {clipped(it.title, 100)}" for it in own]
        return views.page_of("\n".join(["The one last worked on comes first.", *lines]), page)


def _awaits_review(here: Explorer) -> bool:
    return bool((draft := here.draft) and draft.proposal)


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
