"""Listening on a port."""

import errno
import socket
import sys
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from semlens.core import InputError, needing
from semlens.models import Model
from semlens.service.loading import create_app

_ADVICE = {
    errno.EADDRINUSE: "Stop what is using it, or choose another --port.",
    errno.EACCES: "Choose a --port from 1024 up.",
}
_SECONDS_TO_FINISH = 5


def serve(
    model: Model | None = None, *, host: str = "127.0.0.1", port: int = 8000, no_key: bool = False, **options: Any
) -> None:
    """Serve the API and the page until interrupted. Port 0 takes a free one. `options` are those of `create_app`."""
    with needing("serve", "semlens serve"):
        import uvicorn

        from semlens.service.access import Access

    # The port comes first, since a model may take minutes to load.
    with _listen(host, port, Access(no_key).is_local) as listener:
        app = create_app(model, no_key=no_key, **options)
        address, port = listener.getsockname()[:2]
        shown = "localhost" if ip_address(address).is_unspecified else f"[{address}]" if ":" in address else address
        print(f"Serving at http://{shown}:{port}/, with the API at /docs. Ctrl-C stops it.", file=sys.stderr)
        if model is None:
            print("Without --model, only augment and rewrite work.", file=sys.stderr)
        config = uvicorn.Config(
            app, log_level="warning", ws="none", server_header=False, timeout_graceful_shutdown=_SECONDS_TO_FINISH
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int, local_only: bool) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"--port is {port}. Give 1 to 65535, or 0 for any free one.")
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except OSError, UnicodeError:
        raise InputError(f"--host {host!r} is no address or known name. Give one such as 127.0.0.1.") from None
    if local_only and not ip_address(address[0]).is_loopback:
        raise InputError(
            f"--host {host} would let other machines use this server. "
            "Set SEMLENS_SERVE_KEY to a key that they must send, or let anyone in with --no-key."
        )
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0].lower()
        advice = _ADVICE.get(error.errno or 0, "Give --host an address of this machine.")
        raise InputError(f"Cannot listen on port {port} of {host}: {cause}. {advice}") from error
    # asyncio sets this only on sockets that it made. Without it, each reply's body waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
