"""What Python itself makes and runs is not the project's code."""

import pytest

SHAPES = """
    type Sides = list[int]
    def area[Size: int](side: Size) -> int:
        return side * side
    class Tile[
        Colour: str = str,
    ]:
        side: int
        type Edge = int
    def unit(): return 1
    """
MAIN = """
    import multiprocessing, typing
    from concurrent.futures import ProcessPoolExecutor
    from shapes import Sides, Tile, area, unit

    if __name__ == "__main__":
        print(typing.get_type_hints(Tile), area.__annotations__, Sides.__value__, unit())
        print(area.__type_params__[0].__bound__, Tile.Edge.__value__)
        print(Tile.__type_params__[0].__bound__, Tile.__type_params__[0].__default__)
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
            print(*pool.map(area, [3]))
    """


@pytest.mark.parametrize("version", ["3.13", "3.14"])
def test_annotations_aliases_and_helper_processes_are_not_recorded(project_on, version):
    run = project_on(version).trace({"shapes.py": SHAPES, "main.py": MAIN})
    assert run.done.returncode == 0
    assert {it.name for it in run.recording.functions} == {"<module>", "area", "unit"}
    assert {it.path.rpartition("/")[2] for it in run.recording.files} == {"main.py", "shapes.py"}
    assert run.call("area").returned == "9"
