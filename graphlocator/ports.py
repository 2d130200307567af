"""Where the app listens. `serve` starts it there, and the MCP server links to it."""

import socket
from collections.abc import Sequence

from core.errors import UserError

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)


def free_port(address: str, ports: Sequence[int]) -> int:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in ports:
        try:
            socket.create_server((address, port), family=family).close()
            return port
        except OSError as error:
            reason = str(error.strerror or error).partition(" (")[0]
    raise UserError(
        f"Port {ports[0]} cannot be used at {address} ({reason}). Choose another --port."
    )
