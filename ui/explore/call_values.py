"""Serves the page the parts of a call's values and their history, and reads which one is marked."""

import re

import msgspec
import streamlit as st

from core.debugging.origins import history_of, piece_path
from core.debugging.parts import BEFORE_SUFFIX, SEQUENCES, whole_offset
from core.debugging.session import DebugSession
from core.errors import UserError
from core.recording.call_text import call_name
from core.recording.call_tree import CallTree
from core.recording.run import Run
from core.recording.values import Value, ValueKind
from service.rendering.templates import render
from service.rendering.value_tree import Source, ValueTree
from ui.components import mount, picked_components
from ui.explore.rerun_controls import Offers, deep_offer_for

_LITERAL = re.compile(r"""-?[0-9]+(\.[0-9]+)?|None|True|False|b?'.*'|b?".*"|\(.*\)""")


@st.fragment
def serve(session: DebugSession, offers: Offers | None) -> None:
    """As a fragment, it redraws nothing else."""

    def remember(request: dict[str, str]) -> None:
        st.session_state["wanted_values"] = request

    # The browser sends a click that crosses a request along with it, and reruns only this fragment.
    if "wanted_values" in st.session_state and len(picked_components()) > 1:
        st.rerun()
    request = st.session_state.pop("wanted_values", {})
    tree, run, parts, histories = request.get("tree", ""), session.tree.run, {}, {}
    digest, _, at = tree.partition(" ")
    if digest == session.given.digest:  # a late request may be about another run
        values, offer = ValueTree(run, int(at)), deep_offer_for(offers, run, int(at))
        for name in msgspec.json.decode(request["sources"], type=list[str]):
            contents = values.fetch(msgspec.json.decode(name, type=Source))
            parts[name] = render("value_parts", parts=contents, deep_offer=offer)
        if part := request["part"]:
            histories[part] = _history(session.tree, int(at), part, offers)
    data = {"tree": tree, "parts": parts, "histories": histories}
    mount(("clipboard", "values"), "values", data, remember)


def _history(tree: CallTree, at: int, part: str, offers: Offers | None) -> str:
    try:
        origins, problem = history_of(tree, at, part), ""
        kind = ValueTree(tree.run, at).value_of(part).kind
    except UserError as error:
        origins, problem, kind = [], str(error), ValueKind.ATOM
    return render(
        "part_history",
        at=at,
        part=part,
        problem=problem,
        entries=[(it, "" if it.call is None else call_name(tree.run, it.call)) for it in origins],
        kind=kind,
        live=offers,
    )


def marked_path(run: Run, at: int, picked: dict[str, str]) -> str:
    """The path of what was marked as bad: a part, a piece of a text, or an item that it lacks."""
    part, piece = picked.get("part", ""), picked.get("piece", "")
    if not piece and "missing" not in picked:
        return part
    value, path = ValueTree(run, at).value_of(part), part.removesuffix(BEFORE_SUFFIX)
    suffix = part.removeprefix(path)
    if not piece:
        return path + _missing_label(value, picked["missing"].strip()) + suffix
    # The page knows about where the selection starts, which tells equal pieces apart.
    places = [it.start() for it in re.finditer(f"(?={re.escape(piece)})", value.text)]
    if not (places and picked.get("start")):
        return piece_path(run, at, part, piece)
    start = whole_offset(value, min(places, key=lambda it: abs(it - int(picked["start"]))))
    return f"{path}[{start}:{start + len(piece)}]{suffix}"


def _missing_label(holder: Value, typed: str) -> str:
    """A text may be typed without its quotes. With nothing typed, a list lacks one more item."""
    if holder.kind is ValueKind.OBJECT:
        return f".{typed.removeprefix('.')}"
    if not typed and holder.kind in SEQUENCES:
        return f"[{holder.length or len(holder.parts)}]"
    return f"[{typed}]" if _LITERAL.fullmatch(typed) else f"[{typed!r}]"
