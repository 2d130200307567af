import os
import sqlite3
from contextlib import closing

import pytest


def sql(file, statement):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchall()


def capped(**limits):
    """Sets limits, named as `resource` names them, on a process that is about to start."""
    resource = pytest.importorskip("resource")

    def cap():
        os.putenv("PYTHONDONTWRITEBYTECODE", "1")  # a capped write leaves a cut .pyc in place
        for name, most in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (most, most))

    return cap


def refusal(done):
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr
