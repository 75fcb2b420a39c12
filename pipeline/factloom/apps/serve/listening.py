"""Open the socket, and run the HTTP server on it."""

import ipaddress
import socket
from collections.abc import Callable, Collection
from types import FrameType

from factloom.apps.serve.guard import MEGABYTE, Rules
from factloom.apps.serve.service import Service
from factloom.apps.serve.stopping import Stopper
from factloom.apps.serve.tokens import VARIABLE, Tokens
from factloom.errors import FactloomError, UsageError


def listen(
    service: Service,
    tokens: Tokens,
    host: str,
    port: int,
    *,
    names: Collection[str],
    megabytes: int,
    announce: Callable[[str], None],
) -> None:
    """Serve until stopped. `announce` is given the URL, and `names` are other host names that callers may use."""
    family, address = _address(host)
    on_loopback = ipaddress.ip_address(address).is_loopback
    if not tokens and (names or not on_loopback):
        option = "--allow-host" if on_loopback else f"--host {host}"
        raise UsageError(f"{option} lets other machines in, which needs a token; set {VARIABLE}, or give --tokens FILE")
    hosts = {name.lower() for name in (host, *names, *([] if on_loopback else [socket.gethostname()]))}
    rules = Rules(tokens, on_loopback, hosts, megabytes * MEGABYTE)
    try:
        listener = socket.create_server((address, port), family=family, backlog=1_024)
    except OSError as error:
        raise FactloomError(f"cannot listen on {host}:{port}: {error.strerror}; choose another --port") from error
    with listener:
        # These imports take seconds, so they come after the checks that may refuse to start.
        import uvicorn

        from factloom.apps.serve.app import application

        app = application(service, rules)
        # Connections inherit this. Without it, each reply waits some 40 ms between its head and its body.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        stopper = Stopper(service.lanes)

        class Server(uvicorn.Server):
            def handle_exit(self, sig: int, frame: FrameType | None) -> None:
                stopper.stop()
                super().handle_exit(sig, frame)

        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        # A log of requests would keep the questions that people asked.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, server_header=False, proxy_headers=False, ws="none"
        )
        Server(config).run([listener])


def _address(host: str) -> tuple[socket.AddressFamily, str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise UsageError(f"--host {host!r} is no address or known name; give one like 127.0.0.1") from error
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, str(address[0])
