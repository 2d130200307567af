import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from core.worker_process import Worker, WorkerLostError
from tests.support import ROOT


def echo_noisily(request, reply):
    print("3\nabc", flush=True)
    reply(sys.stdin.buffer.read())
    reply(request)


def die(request, reply):
    os._exit(1)


def stall(request, reply):
    reply(b"started")
    time.sleep(60)


def test_a_handler_can_neither_print_a_reply_nor_read_a_request():
    with closing(Worker(echo_noisily)) as worker:
        for request in (b"", b"two\nlines", bytes(1_000_000)):
            worker.send(request)
            assert (worker.receive(), worker.receive()) == (b"", request)


def test_a_worker_that_dies_is_lost():
    with closing(Worker(die)) as worker:
        worker.send(b"")
        with pytest.raises(WorkerLostError):
            worker.receive()
        with pytest.raises(WorkerLostError):
            worker.send(bytes(1_000_000))


def test_closing_a_busy_worker_frees_the_thread_that_waits_for_it():
    with ThreadPoolExecutor() as threads, closing(Worker(stall)) as worker:
        worker.send(b"")
        worker.receive()
        waiting = threads.submit(worker.receive)
    assert isinstance(waiting.exception(), WorkerLostError)


def test_a_busy_worker_dies_with_its_parent():
    script = (
        f"from {__name__} import *; worker = Worker(stall); "
        "worker.send(b''); worker.receive(); os._exit(0)"
    )
    # The worker shares stderr, which ends only when it has ended too.
    line = [sys.executable, "-c", script]
    subprocess.run(line, cwd=ROOT, stderr=subprocess.PIPE, check=True, timeout=30)
