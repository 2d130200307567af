"""True locations in each language. A line that starts with + or - is the fix's."""

from textwrap import dedent

import pytest

from core.evaluation.truth import true_locations

CASES = {
    "Cart.java": (
        """
         class Cart {
             void add(
        +        int count,
                 Item item) {}
             void add(String name) {}
        +    void clear() {}
             int size() {
                 return count(new Filter() {
                     boolean keeps() {
        +                log();
                         return true;
                     }
                 });
             }
             enum State {
        -        OPEN
        +        OPEN, PAID
             }
         }
         class Orders {
             static final Order BY_PRICE = new Order() {
                 int compare() {
        -            return 0;
        +            return 1;
                 }
             };
         }
        """,
        ["Cart", "Cart.State", "Orders"],
        ["Cart.add(Item)", "Cart.size()", "Orders.BY_PRICE.compare()"],
    ),
}


@pytest.mark.parametrize("path", CASES)
def test_true_locations(graph_of, path):
    marked, modules, functions = CASES[path]
    lines = dedent(marked).strip("\n").split("\n")
    before, after = ([it[1:] for it in lines if it[0] != mark] for mark in "+-")
    header = f"--- a/{path}\n+++ b/{path}\n@@ -1,{len(before)} +1,{len(after)} @@\n"
    rdfs = graph_of({path: "\n".join(before) + "\n"})
    assert true_locations(header + "\n".join(lines), rdfs).levels == {
        "files": (path,),
        "modules": tuple(f"{path}::{name}" for name in modules),
        "functions": tuple(f"{path}::{name}" for name in functions),
    }
