"""The recorder, which runs inside the recorded program, on Python 3.8 and newer.

`boot/sitecustomize.py` calls `startup`, which starts a tracer: `monitoring` or `settrace`. The
tracer feeds `recorder`, and `part_file` saves the result. For a failing test's `neighbours`, the
tracer notes each test's lines, and no calls.

It imports only what the interpreter has built in or has loaded already. Any other module would
take the place of a program's own module of that name, such as its `token.py`.
"""
