"""Follows values in real recordings of small programs."""

import random
import subprocess
import sys
from dataclasses import replace

import pytest

from core.debugging.origins import OriginKind, history_of, is_input, origin_of, piece_path
from core.errors import UserError
from core.evidence.run_files import read_run
from core.recording.call_tree import tree_of
from service.inputs.files import decode_text
from tests.recorder.conftest import MAIN

MADE, CHANGED, COMPUTED, GIVEN, UNKNOWN = OriginKind


class Recorded:
    def __init__(self, run):
        self.run, self.tree = run, tree_of(run)

    def name(self, call):
        return None if call is None else self.run.functions[self.run.calls[call].function].name

    def calls(self, name):
        return [at for at in range(len(self.tree)) if self.name(at).split("<locals>.")[-1] == name]

    def origin(self, name, path):
        return origin_of(self.tree, self.calls(name)[-1], path)

    def told(self, name, path):
        """As a sentence, with a question mark after a guess."""
        it = self.origin(name, path)
        return f"{self.name(it.call)} {it.action}{'?' if it.is_guess else ''}"

    def piece(self, name, path, piece):
        return self.told(name, piece_path(self.run, self.calls(name)[-1], path, piece))

    def history(self, name, path):
        found = history_of(self.tree, self.calls(name)[-1], path)
        return [f"{self.name(it.call)} {it.action}" for it in found]


@pytest.fixture
def record(graph_of, tmp_path):
    def run(code, script="main()", command=("run.py",), **more):
        files = {"lib.py": code, "run.py": f"from lib import *\n{script}\n"}
        graph = graph_of(files | {f"{name}.py": text for name, text in more.items()})
        file = tmp_path / "run.glrun"
        trace = ["trace", "--output", file, "--", sys.executable, *command]
        subprocess.run([sys.executable, "-c", MAIN, *trace], cwd=tmp_path / "project", check=False)
        content = file.read_bytes()
        return Recorded(read_run(content, "run", graph, decode_text, lambda _: 0, is_passing=False))

    return run


def test_results_and_arguments_lead_past_the_calls_that_hand_them_on(record):
    it = record(
        """
        def price(count): return count * 125
        def cached(count): return price(count)
        def quote(count): return {"net": cached(count), "count": count}
        def same(value): return value
        def show(amount, label, extra): return f"{label} {amount} {extra}"
        def bill(sum_, label): return show(sum_, label, sum_ + 7)
        def pair(): return divmod(17, 17)
        def wrapped_pair(): return pair()
        def main(label):
            offer = quote(3)
            wrapped_pair()
            return bill(same(offer["net"]), label)
        """,
        "main('total')",
    )
    assert it.told("quote", "returned['net']") == "price returned 375"
    amount = it.origin("show", "amount")
    assert (it.name(amount.call), amount.kind, amount.path) == ("price", MADE, "returned")
    assert not amount.is_guess
    assert {"same", "bill", "cached"} <= {it.name(call) for call in amount.through}
    assert it.told("show", "extra") == "bill passed 382 to show as extra"
    assert it.origin("show", "extra").kind is COMPUTED
    assert it.origin("show", "label").kind is GIVEN
    assert it.told("wrapped_pair", "returned[1]") == "pair returned 0 at [1]"
    assert is_input(it.run, it.calls("show")[0], "amount")
    assert not is_input(it.run, it.calls("show")[0], "returned")


BOXES = """
    class Box:
        def __init__(self, width, name):
            self.size = {"w": width, "h": 9}
            self.name = name
            self.code = name.upper()
            self.tags = ["new", "fragile", "blue"]
    class Label:
        def __init__(self, text): self.text = text
    def title(): return "crate"
    def turn(size): size["w"], size["h"] = size["h"], size["w"]
    def widen(size): size["w"] += 1
    def untag(tags): tags.remove("fragile")
    def tag(box, word): box.tags.insert(0, word)
    def forget(size): del size["h"]
    def label(): return Label("up")
    def idle(box): return box.name
    def area(box, sign): return box.size["w"] * 3
    def main():
        box = Box(2, title())
        widen(box.size)
        turn(box.size)
        untag(box.tags)
        tag(box, "big")
        forget(box.size)
        idle(box)
        area(box, label())
    """


def test_a_field_leads_to_the_call_that_set_it_under_any_name(record):
    it = record(BOXES)
    width = it.origin("area", "box.size['w']")
    assert (it.name(width.call), width.kind, width.path) == ("turn", CHANGED, "size['w']")
    assert (width.action, width.value) == ("set size['w'] to 9", "size['w'] = 9")
    assert not width.is_guess
    assert it.told("area", "box.code") == "Box.__init__ set self.code to 'CRATE'"
    assert it.told("area", "box.name") == "title returned 'crate'"
    assert it.told("turn", "size['w']") == "turn set size['w'] to 9"
    assert it.told("turn", 'size["w"]@before') == "widen set size['w'] to 3"
    assert not is_input(it.run, it.calls("turn")[0], "size['w']")
    assert is_input(it.run, it.calls("turn")[0], "size['w']@before")
    assert [line.split()[0] for line in it.history("area", "box.size['w']")] == [
        "main",
        "widen",
        "turn",
    ]


def test_items_and_whole_containers(record):
    it = record(BOXES)
    assert it.told("area", "box.tags[0]") == "tag added 'big' to box.tags"
    assert it.told("area", "box.tags[2]") == "Box.__init__ set self.tags[2] to 'blue'"
    assert it.told("area", "box.tags['fragile']") == "untag removed 'fragile' from tags"
    assert it.told("untag", "tags[1]") == "untag removed 'fragile' from tags"
    assert it.told("area", "box.size['h']") == "forget removed size['h']"
    assert it.told("area", "box.size['depth']").startswith("Box.__init__ built {'w': 2")
    assert it.origin("area", "box.size['depth']").others == (*it.calls("forget"),)
    assert it.told("area", "box") == "forget removed size['h']"
    assert it.told("area", "box.tags") == "tag added 'big' to box.tags"
    assert it.name(it.origin("area", "sign").call) == "label"
    names = [line.split()[0] for line in it.history("area", "box.tags")]
    assert names == ["Box.__init__", "untag", "tag"]


def test_a_path_that_names_nothing_is_an_error(record):
    it = record(BOXES)
    for path, message in [
        ("bx.size", "has no bx.size"),
        ("box.sise", "box has no .sise"),
        ("box.sise['w']", "box has no .sise"),
        ("box.size[w]", r"has no \[w\]"),
        ("box.size['depth']['x']", "has no"),
        ("box.tags['bluee']", "has no"),
        ("box.name.first", "has no .first"),
        ("box.size[1:2]", "is not a text"),
        ("box.name[20:22]", "It has 5 characters"),
        ("returned@before", "as it began"),
        ("", "A path starts with"),
    ]:
        with pytest.raises(UserError, match=message):
            it.origin("area", path)
    with pytest.raises(UserError, match="does not hold"):
        it.piece("area", "box.name", "box")
    with pytest.raises(UserError, match="no call 99"):
        origin_of(it.tree, 99, "returned")
    with pytest.raises(UserError, match="only short texts"):
        origin_of(tree_of(replace(it.run, values=[])), 0, "returned")


def test_a_piece_of_a_text_leads_to_the_call_that_wrote_it(record):
    it = record(
        """
        import io
        def bold(word): return f"<b>{word}</i>"
        def name(): return "Morag"
        def year(): return 1987
        def line(): return "Hello " + bold(name()) + f", {year()}!"
        def shout(text): return text.replace("Hello", "HEY THERE")
        class Page:
            def __init__(self): self.parts, self.stream = [], io.StringIO()
            def write(self, text): self.parts.append(text)
            def send(self, text): self.stream.write(text)
            def text(self): return "|".join(self.parts) + self.stream.getvalue()
        def footer(): return "the end"
        def main():
            page = Page()
            page.write(shout(line()))
            page.write("second")
            page.send(footer())
            return page.text()
        """
    )
    for piece, name in [
        ("</i>", "bold"),
        ("Morag", "name"),
        ("1987", "year"),
        ("THERE", "shout"),
        ("</i>,", "bold"),
        ("|", "Page.text"),
        ("second", "main"),
        ("the end", "footer"),
    ]:
        assert it.piece("main", "returned", piece).split()[0] == name, piece
    assert it.piece("main", "returned", "</i>") == "bold returned '</i>' in its text"


def test_a_none_in_a_text_leads_to_the_call_that_returned_it(record):
    it = record(
        """
        def nickname(): return {}.get("nick")
        def log(): pass
        def greet(name):
            log()
            return f"Hello {name}!"
        def main(): return greet(nickname())
        """
    )
    assert it.piece("main", "returned", "None") == "nickname returned None?"


def test_a_text_that_was_printed_and_captured_leads_to_its_maker_as_a_guess(record):
    it = record(
        """
        import contextlib, io
        def headline(): return "Ferries are running"
        def say(text): print(text)
        def command(): say(headline()); say("Have a good day")
        def main():
            with contextlib.redirect_stdout(io.StringIO()) as stream:
                command()
            return stream.getvalue()
        """
    )
    assert it.piece("main", "returned", "running") == "headline returned 'running' in its text?"


def test_globals_and_closure_variables(record):
    it = record(
        """
        def build_rates(): return {"eu": 2, "uk": 20}
        def pick_limit(): return 4096
        RATES, LIMIT, PLAIN = build_rates(), pick_limit(), 77
        mode = "slow"
        def hurry():
            global mode
            mode = "fast"
        def tax(region): return RATES[region], LIMIT, PLAIN, mode
        def double(number): return number * 2
        def scaler(number):
            factor = double(number)
            def scale(value): return value * factor
            return scale
        def counter():
            count = 10
            def bump():
                nonlocal count
                count += 5
            def read(): return count
            bump()
            return read()
        def main():
            hurry()
            tax("eu")
            first, second = scaler(21), scaler(50)
            second(1)
            first(3)
            counter()
        """
    )
    assert it.told("tax", "RATES['eu']") == "build_rates returned 2 at ['eu']"
    assert it.name(it.origin("tax", "RATES['us']").call) == "build_rates"
    assert it.told("tax", "LIMIT") == "pick_limit returned 4096"
    assert it.told("tax", "mode") == "hurry set mode to 'fast'"
    assert it.told("tax", "PLAIN") == "<module> set PLAIN to 77"
    assert it.told("scale", "factor") == "double returned 42"
    assert it.told("read", "count") == "counter.<locals>.bump set count to 15"


@pytest.mark.parametrize(
    ("assertion", "path", "told", "kind"),
    [
        ("cart.total() == 30", "left", "cost returned 0", MADE),
        ("cart.total() == 30", "right", "test_cart wrote 30", GIVEN),
        ("cart.is_paid", "left", "Cart.refund set self.is_paid to False", CHANGED),
        ("cart.text() == 'Total: 30'", "left[7:11]", "money returned 'free' in its text", MADE),
        ("len(cart.items) == 7", "left", "test_cart worked out 2 in len(cart.items)", COMPUTED),
    ],
)
def test_the_sides_of_a_failed_assertion(record, assertion, path, told, kind):
    it = record(
        """
        def cost(items): return len(items) - 2
        def money(amount): return amount or "free"
        class Cart:
            def __init__(self): self.items, self.is_paid = ["tea", "jam"], True
            def __repr__(self): return "<Total: free>"
            def refund(self): self.is_paid = False
            def total(self): return cost(self.items)
            def text(self): return f"Total: {money(self.total())}"
        """,
        command=("-m", "pytest", "-q"),
        test_cart=f"""
        from lib import Cart
        def test_cart():
            cart = Cart()
            cart.refund()
            assert {assertion}
        """,
    )
    assert it.told("test_cart", path) == told
    assert it.origin("test_cart", path).kind is kind


def test_exceptions_and_generators(record):
    it = record(
        """
        class Refused(Exception):
            def __init__(self, why): self.why = why
        def check(): raise Refused("no")
        def guarded():
            try: check()
            finally: tidy()
        def tidy(): pass
        def square(number): return number * number
        def squares(state):
            for number in (11, 12):
                yield square(number)
                peek(state)
        def peek(state): return state["n"]
        def note(state, number): state["n"] = number + 1000
        def main():
            state = {"n": 0}
            for number in squares(state):
                note(state, number)
            guarded()
        """
    )
    assert it.told("main", "raised").startswith("check raised Refused")
    assert it.told("squares", "yielded[0]") == "square returned 121"
    assert it.told("note", "number") == "square returned 144"
    assert it.told("peek", "state['n']") == "note set state['n'] to 1144?"


def test_what_was_made_inside_a_with_block_is_not_the_context_managers(record):
    it = record(
        """
        import sys
        from contextlib import contextmanager
        class Job:
            def __init__(self): self.results = {}
            def close(self): return self.results
            @contextmanager
            def running(self):
                yield self
                self.close()
        def measure(): return {"source": None}
        def greeting(): return "good morning"
        def fail(): raise KeyError("lost")
        def current_error(): return sys.exc_info()[1]
        def handle(): return current_error()
        def report(job, data): pass
        def main():
            job = Job()
            with job.running():
                job.results["first"] = measure()
            report(job, greeting().encode())
            try: fail()
            except KeyError: handle()
        """
    )
    assert it.told("report", "job.results['first']['source']").startswith("measure returned None")
    assert it.told("report", "data") == "greeting returned 'good morning'"
    assert it.told("handle", "returned") == "fail raised KeyError: 'lost'"


def test_a_built_in_exception_leads_to_the_call_that_raised_it_and_not_to_one_caught(record):
    it = record(
        """
        def word(): return "pear"
        def look_up(key): return {}[key]
        def find(key): return look_up(key)
        def parse(text): return int(text)
        def convert():
            try: parse("x")
            except ValueError: raise ValueError("no number") from None
        def main():
            try: convert()
            except ValueError: pass
            find(word())
        """
    )
    assert it.told("main", "raised") == "look_up raised KeyError: 'pear'"
    assert it.told("main", "raised.args[0]") == "word returned 'pear'"
    assert it.told("convert", "raised") == "convert raised ValueError: no number"


def test_small_values_and_calls_that_were_not_kept_give_guesses(record):
    it = record(
        """
        def is_open(day): return day > 5
        def is_busy(day): return day > 9
        def may_book(day):
            is_busy(day)
            return is_open(day)
        def book(flag, other): pass
        def cents(number): return number * 100
        def total(): return sum(cents(number) for number in range(1000))
        def fresh(): return {"kind": "plain"}
        def use(options): pass
        def main():
            open_, busy = may_book(2), is_busy(3)
            book(open_, None)
            total()
            kept = [fresh() for _ in range(3)]
            use(kept[2])
        """
    )
    assert it.told("may_book", "returned") == "is_open returned False"
    flag = it.origin("book", "flag")
    assert flag.is_guess
    assert it.calls("may_book")[0] in flag.others
    assert it.told("book", "other") == "main passed None to book as other"
    total = it.origin("total", "returned")
    assert (it.name(total.call), total.is_guess) == ("total", True)
    assert "graphlocator trace --deep cents" in total.remark
    assert it.name(it.origin("use", "options['kind']").call) == "fresh"


def random_program(seed):
    """Each number is written once, by a function of its own, through any name for its holder."""
    rng = random.Random(seed)
    names = {
        "rows": ["rows", "shop.rows", "shop.index['rows']"],
        "index": ["index", "shop.index"],
        "shop": ["shop"],
    }
    functions, body, writers, rows = [], [], {}, []
    for step in range(40):
        holder = rng.choice(list(names))
        given, value = rng.choice(names[holder]), 1000 + step
        if holder != "rows":
            key = rng.choice("abc")
            label = f".{key}" if holder == "shop" else f"[{key!r}]"
            statement = f"{{}}{label} = {value}"
        elif rows and rng.random() < 0.3:
            rows.pop(at := rng.randrange(len(rows)))
            statement = f"del {{}}[{at}]"
        else:
            rows.insert(at := rng.randint(0, len(rows)), value)
            statement = f"{{}}.insert({at}, {value})"
        way = rng.choice(["itself", "callee", "wrapper"])
        writers[value] = "main" if way == "itself" else f"write{step}"
        functions += [
            f"def write{step}(it): {statement.format('it')}",
            f"def wrap{step}(box): write{step}(box[0])",
        ]
        calls = {"callee": f"write{step}({given})", "wrapper": f"wrap{step}([{given}])"}
        body.append(calls.get(way, statement.format(given)))
        if rng.random() < 0.4:
            body.append(f"look({rng.choice(list(names))})")
    start = "shop = Shop(); shop.rows = rows = []; shop.index = index = {'rows': rows}"
    main = "\n    ".join(["def main():", start, *body, "look(shop)"])
    return "\n".join(["class Shop: pass", "def look(it): pass", *functions, main]), writers


@pytest.mark.parametrize("seed", range(4))
def test_every_number_leads_to_the_function_that_wrote_it(record, seed):
    code, writers = random_program(seed)
    it = record(code)
    found = []
    for call in it.calls("look"):
        waiting = [("it", it.run.calls[call].inputs["it"])]
        for path, place in waiting:
            value = it.run.table[place]
            waiting += [(path + label, part) for label, part in value.labelled_parts.items()]
            if not value.has_parts:
                found.append(
                    (it.name(origin_of(it.tree, call, path).call), writers[int(value.text)])
                )
    assert len(found) > 20
    assert [pair for pair in found if pair[0] != pair[1]] == []


def test_a_side_that_a_method_left_as_none_comes_from_that_method(record):
    it = record(
        """
        class Name:
            def alias(self): pass
        def parse(): return [Name()]
        """,
        "assert parse()[0].alias() == 'col1'",
    )
    assert it.told("<module>", "left") == "Name.alias returned None"


def test_what_a_lambda_may_have_passed_is_only_a_guess(record):
    it = record(
        """
        def setting(key): return property(lambda self: self.look_up(key))
        class Cache:
            private = setting("is-private")
            def look_up(self, key): return None
        def named(count): return None
        def handed(count): return None
        def apply(function): return function(41)
        """,
        "Cache().private; named(40); apply(handed)",
    )
    assert "a lambda or a library" in it.origin("Cache.look_up", "key").remark
    assert it.origin("Cache.look_up", "key").is_guess
    assert it.told("named", "count") == "<module> passed 40 to named as count"
    assert it.told("handed", "count") == "apply passed 41 to handed as count"


def test_a_whole_object_leads_to_the_last_change_of_a_field_that_the_call_names(record):
    it = record(
        """
        class Page:
            def __init__(self): self.width, self.is_busy = 10, True
            def widen(self): self.width = 99
            def finish(self): self.is_busy = False
            def area(self): return self.width * 2
            def show(self): return None
        """,
        "page = Page(); page.widen(); page.finish(); page.area(); page.show()",
    )
    assert it.told("Page.area", "self") == "Page.widen set self.width to 99"
    assert it.origin("Page.area", "self").others == (*it.calls("Page.finish"),)
    assert it.told("Page.show", "self") == "Page.finish set self.is_busy to False"


def test_the_text_of_a_stream_leads_to_the_call_that_was_given_it_as_a_guess(record):
    it = record(
        """
        import contextlib, io
        def write(line): print(line, end='')
        def echo(message): write(message + chr(10))
        def close(stream): pass
        def main():
            with contextlib.redirect_stdout(io.StringIO()) as stream:
                close(stream)
                echo("the total is 27")
                echo("goodbye")
            close(stream)
            return stream.getvalue()
        """
    )
    for name, path in [("main", "returned"), ("close", "stream[0]")]:
        assert it.told(name, path) == "echo was given 'the total is 27' to write?"
        assert it.origin(name, path).may_be_unseen
    assert not it.origin("write", "line").may_be_unseen


def test_an_input_that_only_holds_a_change_is_meant_as_it_came_in(record):
    it = record(
        """
        class Source(str): pass
        class Parser:
            def __init__(self): self.source = Source("a = [1,2]"); self.source.at = 28
            def skip(self): self.source.at += 6
        """,
        "parser = Parser(); parser.skip(); parser.skip()",
    )
    call = it.calls("Parser.skip")[-1]
    paths = ["self", "self.source", "self.source@after", "self.source.at"]
    assert not is_input(it.run, call, "self.source@after.at")
    assert [is_input(it.run, call, path) for path in paths] == [True, True, False, False]
    changed = "Parser.skip changed self.source.at from {} to {}"
    assert it.told("Parser.skip", "self.source") == changed.format(28, 34)
    assert it.told("Parser.skip", "self.source@after") == changed.format(34, 40)
    assert piece_path(it.run, call, "self.source", "1,2") == "self.source[0][5:8]"


def test_a_missing_key_that_the_run_never_met_is_a_typo_or_a_guess(record):
    it = record(
        """
        def load(): return {"host": "h"}
        def connect(config): return config["retries"]
        def main(): connect(load())
        """
    )
    assert not it.origin("connect", "config['retries']").is_guess
    assert "no ['colour'] anywhere" in it.origin("connect", "config['colour']").remark
    assert it.origin("connect", "config['colour']").is_guess
    with pytest.raises(UserError, match=r"Did you mean config\['retries'\]"):
        it.origin("connect", "config['retrys']")
