"""The selection in full: its text, its evidence, its code, and what can be done to it."""

from collections.abc import Callable

import streamlit as st

from core.cig import edits
from core.cig.graph import ROOT, Cig, Status, SubIssue, Verdict
from core.cig.ranking import strongest_chains
from core.cig.steps import Change
from core.rdfs.model import Vertex
from service.shown import code_of
from ui.explore.desk import Desk
from ui.highlighting import highlighted
from ui.panels import panel


def show(desk: Desk) -> None:
    cig, selected, explorer = desk.cig, desk.selection, desk.explorer
    if selected.sub_issue == ROOT:
        panel("issue", issue=explorer.exploration.issue, hints=cig.hints)
        return
    sub_issue = cig.by_id.get(selected.sub_issue or "")
    neighbours = {neighbour.vertex.id: neighbour for neighbour in desk.surroundings.neighbours}
    known = {id_: neighbour.vertex for id_, neighbour in neighbours.items()} | cig.vertices
    vertex = known[selected.vertex or ""]
    lines = code_of(explorer.workspace, explorer.exploration.id, vertex)

    with st.container(key="details", gap=None):
        with st.container(
            key="verdicts", horizontal=True, vertical_alignment="center", gap="xsmall"
        ):
            panel("detail_heading", cig=cig, sub_issue=sub_issue, vertex=vertex)
            _verdicts(desk, sub_issue, vertex)
        panel(
            "detail",
            on_pick=desk.pick,
            cig=cig,
            sub_issue=sub_issue,
            chain=strongest_chains(cig).get(selected.sub_issue or "", (0, ()))[1],
            is_offline=desk.author_of(sub_issue.id) == "offline" if sub_issue else False,
            vertex=vertex,
            neighbour=neighbours.get(vertex.id),
            standing=desk.surroundings.standings.get(vertex.id),
            lines=None if lines is None else highlighted(vertex, lines),
        )


def _verdicts(desk: Desk, sub_issue: SubIssue | None, vertex: Vertex) -> None:
    cig, verdict = desk.cig, desk.cig.verdicts.get(vertex.id)

    def button(
        name: str, icon: str, edit: Callable[[Cig, str], Change], of: str, enabled: bool = True
    ) -> None:
        st.button(
            name,
            key=desk.key(name.replace(" ", "-")),
            icon=f":material/{icon}:",
            size="medium",
            help=_MEANINGS[name],
            disabled=desk.is_busy or not enabled,
            on_click=lambda: desk.edit(f"{name} {of}", lambda cig: edit(cig, of)),
        )

    is_live = sub_issue is not None and sub_issue.id in cig.live
    if sub_issue and sub_issue.pruned:
        button("Restore", "undo", edits.restore, sub_issue.id)
    elif sub_issue:
        button("Prune", "content_cut", edits.prune, sub_issue.id)
    if vertex.id in cig.vertices:
        button("Not here", "block", edits.not_here, vertex.id, vertex.id not in cig.ruled_out)
    if sub_issue:
        can_confirm = is_live and verdict is not Verdict.CONFIRMED
        button("Confirm", "check", edits.confirm, vertex.id, can_confirm)
        st.button(
            "Expand now",
            key=desk.key("expand"),
            size="medium",
            help=_MEANINGS["Expand now"],
            disabled=desk.is_busy or cig.status(sub_issue.id) is not Status.QUEUED,
            on_click=lambda: desk.iterate(sub_issue.id),
        )
        with st.popover("Change ψ", size="medium", disabled=desk.is_busy, key=desk.key("weights")):
            _weights(desk, sub_issue)


def _weights(desk: Desk, sub_issue: SubIssue) -> None:
    def reweigh(effect: str, key: str) -> None:
        psi = st.session_state[key]
        desk.edit(f"{key} {psi}", lambda cig: edits.reweigh(cig, sub_issue.id, effect, psi))

    for edge in desk.cig.effects(sub_issue.id):
        key = desk.key(f"psi-{edge.cause}-{edge.effect}")
        effect = "the issue" if edge.effect == ROOT else edge.effect
        with st.form(f"form-{key}", border=False, width=320):
            question = f"How likely is it that {edge.cause} brings about {effect}?"
            st.number_input(question, 0.0, 1.0, float(edge.psi), 0.05, key=key)
            st.form_submit_button("Set ψ", on_click=reweigh, args=(edge.effect, key))
    st.caption("ψ is an estimate, not a measured effect.")


_MEANINGS = {
    "Prune": "This line of thought is wrong. Whatever only it leads to goes with it.",
    "Restore": "Undo the prune.",
    "Not here": "The path is right, but this code is fine. Its causes stay.",
    "Confirm": "This code must change.",
    "Expand now": "Look for its causes without waiting for its turn in the queue.",
}
