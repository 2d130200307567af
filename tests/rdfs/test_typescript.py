from tests.rdfs.edges import outline, pairs, uses


def test_ids_types_and_lines(graph_of):
    rdfs = graph_of(
        {
            "a.ts": """
                export interface Shape { name: string; area(): number; draw: () => void }
                export type Point = { x: number };
                export enum Unit { Inch, Metre = 2 }
                export function scale(by: number): void;
                export function scale(by: string): void;
                export function scale(by: unknown) {}
                @Component({})
                export abstract class Panel<T> {
                  @Input() title = <string>other;
                  constructor(private shape: Shape, size: number) {}
                  @Watch()
                  // why
                  @Once
                  update() {}
                  abstract render(): T;
                }
                namespace Geometry { export function turn() {} }
            """
        }
    )
    assert not rdfs.catalogue.problems
    assert outline(rdfs) == {
        "Shape": "interface 1-1",
        "Shape.name": "field 1-1",
        "Shape.area": "method 1-1",
        "Shape.draw": "method 1-1",
        "Point": "interface 2-2",
        "Point.x": "field 2-2",
        "Unit": "enum 3-3",
        "Unit.Inch": "field 3-3",
        "Unit.Metre": "field 3-3",
        "scale": "function 4-4 5-5 6-6",
        "Panel": "class 7-16",
        "Panel.title": "field 9-9",
        "Panel.constructor": "method 10-10",
        "Panel.shape": "field 10-10",
        "Panel.update": "method 11-14",
        "Panel.render": "method 15-15",
        "Geometry": "class 17-17",
        "Geometry.turn": "function 17-17",
    }


def test_annotated_receivers(graph_of):
    rdfs = graph_of(
        {
            "item.ts": "export class Item { sell() {} }\nexport class Box<T> { open(): T {} }",
            "item.js": "export class Item { compiled() {} }",
            "main.ts": """
                import type { Item, Box } from './item.js';
                type Props = { item: Item } & { other: number };
                declare function load(): Promise<Item>;
                function optional(item?: Item | null) { item!.sell(); }
                function cast(thing: unknown) { (thing as Item).sell(); }
                function generic(box: Box<Item>) { box.open().sell(); }
                function array(items: Item[]) { items.forEach((item) => item.sell()); }
                function map(items: Map<string, Item>) { items.get('a')?.sell(); }
                function unpacked({ item }: Props) { item.sell(); }
                async function awaited() { (await load()).sell(); }
                function foreign(item: Outside) { item.sell(); }
                class Shop { constructor(private item: Item) {} run() { this.item.sell(); } }
            """,
        }
    )
    sellers = ("optional", "cast", "array", "map", "unpacked", "awaited", "Shop.run")
    assert uses(rdfs, of="method") == {
        **{seller: {"Item.sell"} for seller in sellers},
        "generic": {"Box.open", "Item.sell"},
    }
    assert not uses(rdfs, certain=False)
    assert pairs(rdfs, "ImportedBy", str) == {
        ("item.ts::Item", "main.ts"),
        ("item.ts::Box", "main.ts"),
    }


def test_interfaces_decorators_and_type_names(graph_of):
    rdfs = graph_of(
        {
            "log.js": "export function logged() {}",
            "a.tsx": """
                import { logged } from './log';
                interface Named { name(): string }
                interface Shape extends Named { area(): number }
                enum Unit { Inch }
                class Square implements Shape {
                  @logged
                  area() { return Unit.Inch; }
                  name() { return <b />; }
                }
                const dot: Shape = { area: () => 0 };
                function generic<Square>(square: Square, each: (dot: number) => void) { dot; }
            """,
        }
    )
    assert pairs(rdfs, "ExtendedBy") == {("Named", "Shape")}
    assert pairs(rdfs, "ImplementedBy") == {
        ("Shape", "Square"),
        ("Shape.area", "Square.area"),
        ("Named.name", "Square.name"),
        ("Shape.area", "dot.area"),
    }
    assert uses(rdfs) == {
        "Square.area": {"logged", "Unit", "Unit.Inch"},
        "dot": {"Shape"},
        "generic": {"dot"},
    }


def test_valid_code_that_the_grammar_rejects(graph_of):
    rdfs = graph_of(
        {
            "a.ts": """
                export type * from './types'
                interface Get {
                  <K extends string>(key: K): Value
                  // or a list
                  <K>(keys: K[]): Value[]
                }
                function after() {}
            """
        }
    )
    assert not rdfs.catalogue.problems
    assert outline(rdfs) == {"Get": "interface 2-6", "after": "function 7-7"}


def test_using_declares_a_local(graph_of):
    source = "class R { z() {} }\nfunction f() { using r = new R(); r.z(); }"
    assert uses(graph_of({"a.ts": source}))["f"] == {"R", "R.z"}


def test_a_callbacks_parameters_have_the_types_that_its_place_gives(graph_of):
    source = """
        class Item { get() {} }
        type Handler<T> = (at: number, item: T) => void;
        interface Factory { (name: string): Handler<Item> }
        interface Options { on?: Handler<Item>; open(props: { item: Item }): void }
        class Queue<T> { constructor(options: Options) {} each(handler: Handler<T>) {} }
        const declared: Handler<Item> = (at, item) => item.get();
        const checked = ((at, item) => item.get()) satisfies Handler<Item>;
        const curried: Factory = (name) => (at, item) => item.get();
        function returned(): Handler<Item> { return function (at, item) { item.get(); }; }
        function passed(queue: Queue<Item>) { queue.each((at, item) => item.get()); }
        function keyed() { new Queue({ on: (at, item) => item.get() }); }
        function unpacked() { new Queue({ open({ item }) { item.get(); } }); }
        function made() { new Queue<Item>().each((at, item) => item.get()); }
        function misplaced(queue: Queue<Item>) { queue.each((item) => item.get()); }
        function untyped() { later((item) => item.get()); }
    """
    users = {user for user, used in uses(graph_of({"a.ts": source})).items() if "Item.get" in used}
    expected = "declared checked curried returned passed keyed unpacked made"
    assert users == set(expected.split())


def test_unions_and_types_that_are_worked_out(graph_of):
    source = """
        class Cat { purr() {} eat() {} }
        class Dog { eat() {} }
        type Pet = Cat | Dog | string;
        type Endless = Cat | Endless;
        interface Home { cat: Cat; all: Cat[] | null }
        declare function adopt(): Cat | Promise<Cat>;
        function narrowed(pet: Pet) { if (pet instanceof Cat) pet.purr(); }
        function either(pet: Pet) { pet.eat(); }
        function endless(pet: Endless) { pet.get(); }
        function indexed(a: Home['cat'], b: Home['all'][number]) { a.purr(); b.eat(); }
        function result(cat: Awaited<ReturnType<typeof adopt>>) { cat.eat(); }
    """
    rdfs = graph_of({"a.ts": source})
    assert uses(rdfs, of="method") == {
        "narrowed": {"Cat.purr"},
        "indexed": {"Cat.purr", "Cat.eat"},
        "result": {"Cat.eat"},
    }
    assert uses(rdfs, certain=False) == {"either": {"Cat.eat", "Dog.eat"}}


def callers(rdfs, method):
    return {user for user, used in uses(rdfs).items() if method in used}


def test_a_test_narrows_a_local_in_the_block_that_it_guards(graph_of):
    source = """
        class Item { get() {} }
        function isItem(thing: unknown): thing is Item {}
        function isReady(thing: unknown): boolean {}
        function instance(it: unknown) { if (it instanceof Item) { it.get(); } }
        function guarded(it) { if (isItem(it)) { it.get(); } }
        function first(it) { if (isItem(it) && ready) { it.get(); } }
        function second(it) { if (ready && it instanceof Item) { it.get(); } }
        function kept(it: Item) { if (isReady(it)) { it.get(); } }
        function unproved(it) { if (isReady(it)) { it.get(); } }
        function perhaps(it) { if (isItem(it) || ready) { it.get(); } }
        function otherwise(it) { if (isItem(it)) {} else { it.get(); } it.get(); }
        function replaced(it) { if (isItem(it)) { it = other(); it.get(); } }
        function hidden(it) { if (isItem(it)) { const it = other(); it.get(); } }
    """
    expected = {"instance", "guarded", "first", "second", "kept"}
    assert callers(graph_of({"a.ts": source}), "Item.get") == expected


def test_values_that_are_spelled_differently_may_agree_on_a_type(graph_of):
    source = """
        class Item { get() {} copy(): Item {} }
        class Box { get() {} }
        function cached(all: Map<string, Item>) { let it = all.get(1); it = new Item(); it.get(); }
        function stepped() { let it = new Item(); it = it.copy(); it.get(); }
        function either() { return ready ? new Item() : null; }
        function chosen() { if (ready) return either(); return new Item().copy(); }
        function result() { chosen().get(); }
        function mixed() { let it = new Item(); it = new Box(); it.get(); }
        function lists() { let all = [new Item()]; all = [new Box()]; all[0].get(); }
    """
    assert callers(graph_of({"a.ts": source}), "Item.get") == {"cached", "stepped", "result"}


def test_the_elements_of_lists_and_entries(graph_of):
    source = """
        class Item { get() {} }
        class Box { get() {} }
        function listed(a: Item, rest: Item[]) { [a, ...rest].forEach((it) => it.get()); }
        function values(all: Record<string, Item>) { Object.values(all).map((it) => it.get()); }
        function copied(all: Set<Item>) { Array.from(all)[0].get(); }
        function taken(all: Item[]) { all.splice(0)[0].get(); }
        function paired(all: Map<string, Item>) { for (const [key, it] of all) it.get(); }
        function counted(all: Item[]) { for (const [at, it] of all.entries()) it.get(); }
        function keyed(all: Map<Box, Item>) { for (const [key, it] of all) key.get(); }
        function mixed(a: Item, b: Box) { [a, b].forEach((it) => it.get()); }
    """
    expected = {"listed", "values", "copied", "taken", "paired", "counted"}
    assert callers(graph_of({"a.ts": source}), "Item.get") == expected
