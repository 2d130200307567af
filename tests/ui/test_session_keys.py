"""Streamlit keeps widgets' values and the app's own state under one set of names."""

import ast

from tests.support import ROOT

SCREENS = [*ROOT.glob("ui/**/*.py"), *ROOT.glob("pages/*.py")]
CALLS_AND_ITEMS = [node for file in SCREENS for node in ast.walk(ast.parse(file.read_bytes()))]
# These have no value, or keep it under a name of their own.
APART = {"st.container", "panel", "show_error", "GraphView"}
# The fields and the menu that the app sets on purpose.
SET_BY_THE_APP = {"source", "rev", "issue", "good", "typed-key", "share-menu"}


def texts(nodes):
    return {node.value for node in nodes if isinstance(node, ast.Constant)}


def widget_keys(node):
    if not isinstance(node, ast.Call) or ast.unparse(node.func) in APART:
        return set()
    given = [it.value for it in node.keywords if it.arg == "key"]
    is_key_first = ast.unparse(node.func) == "st.form"
    is_key_second = ast.unparse(node.func) in ("upload", "uploads")
    return texts(
        given + (node.args[:1] if is_key_first else node.args[1:2] if is_key_second else [])
    )


def names_written(node):
    match node:
        case ast.Subscript(ctx=ast.Store()) if ast.unparse(node.value) == "st.session_state":
            return texts([node.slice])
        case ast.Call() if ast.unparse(node.func) == "st.session_state.setdefault":
            return texts(node.args[:1])
        case ast.Call() if ast.unparse(node.func) == "st.session_state.update":
            return {it.arg for it in node.keywords} | keys_within(node)
        case ast.Call() if "on_click=st.session_state.update" in ast.unparse(node):
            return keys_within(node)
    return set()


def keys_within(node):
    return texts(key for it in ast.walk(node) if isinstance(it, ast.Dict) for key in it.keys)


def test_no_state_is_named_like_a_widget_by_accident():
    keys = set().union(*map(widget_keys, CALLS_AND_ITEMS))
    written = set().union(*map(names_written, CALLS_AND_ITEMS))
    assert keys & written == SET_BY_THE_APP
