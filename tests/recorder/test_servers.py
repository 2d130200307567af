"""A server's calls are kept however it is stopped."""

import os
import signal
import socket
import subprocess
import time
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.recorder.conftest import Run
from tests.support import write

SHOP = {
    "manage.py": """
        import sys
        from django.conf import settings
        from django.core.management import execute_from_command_line
        settings.configure(ROOT_URLCONF="shop", ALLOWED_HOSTS=["*"], SECRET_KEY="-")
        execute_from_command_line(sys.argv)
        """,
    "shop.py": """
        from django.http import HttpResponse
        from django.urls import path
        def total(count):
            return count * 2
        def cart(request, count):
            return HttpResponse(total(count))
        urlpatterns = [path("<int:count>", cart)]
        """,
}


def fetch(url):
    for _ in range(600):
        try:
            with build_opener(ProxyHandler({})).open(url) as reply:
                return reply.read()
        except URLError:
            time.sleep(0.05)
    pytest.fail("The server did not start.")


def started(project, files, *arguments):
    write(project.folder, files)
    return subprocess.Popen(
        project.command(*arguments),
        cwd=project.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_a_reloader_kills_its_server(project_on):
    project = project_on("3.11")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with started(project, SHOP, "manage.py", "runserver", address) as process:
        try:
            replies = [fetch(f"http://{address}/{it}") for it in range(20)]
        finally:
            process.terminate()
        process.communicate(timeout=30)
    run = Run(None, project.read())
    assert [it.returned.encode() for it in run.calls("total")] == replies
    assert run.recording.limits == []


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGINT), (os.killpg, signal.SIGTERM)]
)
def test_a_handler_gets_its_signal_once_and_then_dies_of_it(project_on, send, number):
    program = f"""
        import os, signal, time
        seen = []
        def close(count):
            return count
        def stop(number, frame):
            seen.append(number)
            time.sleep(0.5)  # for a second signal to come
            [close(it) for it in range(40)]
            print(len(seen), flush=True)
            signal.signal(number, signal.SIG_DFL)
            os.kill(os.getpid(), number)
        signal.signal({int(number)}, stop)
        print("ready", flush=True) or time.sleep(30)
        """
    project = project_on("3.13")
    with started(project, {"main.py": program}, "main.py") as process:
        process.stdout.readline()
        send(process.pid, number)
        assert process.communicate(timeout=30)[0] == b"1\n"
    assert process.returncode == -number
    run = Run(None, project.read())
    assert len(run.calls("close")) == 40
    assert run.recording.limits == []
