"""What runs inside the recorded program, on Python 3.8 and newer.

It imports only what the interpreter has built in or has loaded already. Any other module would
take the place of a program's own of that name, such as its `token.py`.
"""
