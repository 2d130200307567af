"""True locations in each language. A line that starts with + or - is the fix's."""

from textwrap import dedent

import pytest

from core.evaluation.ground_truth import true_locations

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
    "cart.js": (
        """
        +import { log } from "./log.js";
         export const total = (items) =>
           items.reduce((sum, item) => {
        +    log(item);
             return sum + item.price;
           }, 0);
        +export function clear() {}
         class Cart {
           size() {
        -    return 0;
           }
           empty() {}
         }
        """,
        ["Cart"],
        ["Cart.size", "total"],
    ),
    "cart.ts": (
        """
         interface Item {
           price: number;
        +  count: number;
         }
         export class Cart {
        +  @cached()
           total(): number {
             return 0;
           }
           clear(): void {}
         }
        """,
        ["Cart", "Item"],
        ["Cart.total"],
    ),
    "cart.go": (
        """
         package shop
         type Item struct {
             price int
        +    count int
         }
         type Cart struct{}
         func (c *Cart) Total() int {
        +    defer func() { log() }()
             return 0
         }
        +func (c *Cart) Clear() {}
         func label() string {
        -    return ""
        +    return "cart"
         }
        """,
        ["Cart", "Item"],
        ["Cart.Total", "label"],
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
