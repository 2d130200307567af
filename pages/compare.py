"""Two branches or two explorations, side by side."""

import streamlit as st

from core.evaluation.ground_truth import Truth
from core.evaluation.metrics import measure
from service.exploring.branch_comparison import compare_actions, last_shared_step, tip_through, tips
from service.exploring.explorer import Explorer, resume
from ui.components import panel, show_empty_page, show_error
from ui.session import workspace

tips_by_key = {tip.key: tip for tip in tips(workspace())} or show_empty_page()
requested = {side: st.query_params.get(side) for side in ("left", "right")}
found = {side: tip_through(tips_by_key.values(), key) for side, key in requested.items() if key}
first = found.get("left") or next(iter(tips_by_key.values()))
others = sorted(
    tips_by_key.values(), key=lambda tip: (tip is first, tip.exploration != first.exploration)
)
second = found.get("right") or others[0]
# The address names both sides, since what comes first by default changes with every step made.
for side, tip in (("left", first), ("right", second)):
    st.session_state[side] = tip.key
    if requested[side] != tip.key:
        st.query_params[side] = tip.key


def _set_side(side: str) -> None:
    st.query_params[side] = st.session_state[side]


def _show_side(side: str, own: Explorer, other: Explorer) -> None:
    assert own.step is not None
    is_same_issue = own.exploration.issue == other.exploration.issue
    borrowed = other.exploration.true_locations if is_same_issue else {}
    truth = Truth(**own.exploration.true_locations or borrowed)
    scores = measure(own.step.ranking, truth).get("functions")
    context = {"own": own.step, "other": other.step, "truth": truth, "scores": scores}
    panel("comparison", f"comparison-{side}", None, deeds=compare_actions(own, other), **context)


with st.container(key="narrow"):
    explorers = [resume(workspace(), tip.exploration, tip.step) for tip in (first, second)]
    panel("compare_title", last=None if first is second else last_shared_step(*explorers))
    if None in found.values():
        show_error("A branch that this address names is no longer there, so another is shown.")
    sides = zip(("left", "right"), (first, second), explorers, explorers[::-1], strict=True)
    for column, (side, tip, own, other) in zip(st.columns(2), sides, strict=True):
        with column:
            st.selectbox(
                side.capitalize(),
                list(tips_by_key),
                format_func=lambda key: tips_by_key[key].name,
                key=side,
                on_change=_set_side,
                args=(side,),
            )
            _show_side(side, own, other)
            place = {"id": tip.exploration, "step": str(tip.step)}
            st.page_link(
                "pages/explore.py",
                label="Open it",
                icon=":material/arrow_forward:",
                query_params=place,
            )
