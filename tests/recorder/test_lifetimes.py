"""The recorder keeps no object alive that the program has let go."""

PROGRAM = """
    import gc, sys
    class Loud:
        def __del__(self):
            print("gone")
    class LoudError(Loud, ValueError):
        pass
    def deletes(it):
        del it
        print("deleted")
    def rebinds(it, items):
        it = None
        print("rebound")
        items = None
        print("rebound again")
    def in_cycle(it):
        it.own = it
        del it
        gc.collect()
        print("collected")
    def fails(it):
        try:
            raise ValueError
        finally:
            del it
    def catches():
        try:
            fails(Loud())
        except ValueError:
            print("caught")
    def has_cell():
        it = Loud()
        (lambda: it)()
        it = None
        print("emptied")
    def unreferenced():
        it = ValueError()
        print(sys.version_info < (3, 11) or gc.get_referrers(it))
    def holds_locals(it):
        own = locals()
        yield
        print("it" in own)
    def is_thrown_into():
        try:
            yield
        except ValueError:
            print("handled")
        print("went on")
        yield
    def wraps(*parts):
        parts = list(parts)
        parts[0].append(1)
    deletes(Loud())
    rebinds(Loud(), [Loud()])
    in_cycle(Loud())
    catches()
    has_cell()
    unreferenced()
    list(holds_locals(1))
    waiting = is_thrown_into()
    next(waiting)
    waiting.throw(LoudError)
    shared = []
    wraps(shared)
    """


def test_an_argument_ends_when_the_program_drops_it(project):
    run = project.trace_and_compare(PROGRAM)
    assert run.done.stdout.count("gone") == 7
    assert run.call("wraps").changes
