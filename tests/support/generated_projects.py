"""Generated projects of any size, in shapes that can make indexing cost more than their size."""


def star_imports(size: int) -> dict[str, str]:
    """Each module calls the next one's function, which it gets only through star imports."""
    module = "from pkg import *\n\n\ndef f{}(items):\n    return f{}(len(items))\n"
    files = {f"pkg/m{at}.py": module.format(at, (at + 1) % size) for at in range(size)}
    return {"pkg/__init__.py": "".join(f"from .m{at} import *\n" for at in range(size)), **files}


def overloads(size: int) -> dict[str, str]:
    types = "".join(f"class T{at} {{}}\n" for at in range(size))
    methods = "".join(f"  void take(T{at} it) {{}}\n" for at in range(size))
    callers = "".join(f"  void call{at}(T{at} it) {{ take(it); }}\n" for at in range(size))
    return {"Many.java": f"{types}class Many {{\n{methods}{callers}}}\n"}
