import base64
import os
import subprocess
from http.server import BaseHTTPRequestHandler

from tests.support import git, write


def commit(folder, files):
    write(folder, files)
    if not (folder / ".git").exists():
        git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--force", "--all")
    git(folder, "commit", "--allow-empty", "-m", "A change")
    return git(folder, "rev-parse", "HEAD")


def files_of(rdfs):
    return {vertex.id for vertex in rdfs.vertices() if vertex.type == "file"}


def problems_of(rdfs):
    return {problem.path: problem.reason for problem in rdfs.catalogue.problems}


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def git_server(root, login=None):
    """A handler that serves the repositories under `root` through git's own HTTP backend."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            given = base64.b64decode(self.headers.get("Authorization", "Basic ")[6:]).decode()
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if login and given != login:
                self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="x"\r\n\r\n')
                return
            path, _, query = self.path.partition("?")
            request = {
                "PATH": os.environ["PATH"],
                "GIT_PROJECT_ROOT": str(root),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            }
            backend = ["git", "http-backend"]
            reply = subprocess.run(backend, env=request, input=body, capture_output=True).stdout
            status = reply[8:11] if reply.startswith(b"Status: ") else b"200"
            self.wfile.write(b"HTTP/1.0 " + status + b" Done\r\n" + reply)

        def do_POST(self):
            self.do_GET()

    return Handler
