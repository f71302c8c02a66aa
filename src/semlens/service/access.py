"""Who may use the server."""

import hmac
import os
import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address

from starlette.requests import HTTPConnection

from semlens.core import InputError
from semlens.service.errors import Refusal

KEY_VARIABLE = "SEMLENS_SERVE_KEY"
_SHORTEST_KEY = 16
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")


class Access:
    """With a key, whoever has it. With `no_key`, whoever can connect. Otherwise, this machine alone."""

    def __init__(self, no_key: bool = False, allow_hosts: Iterable[str] = ()) -> None:
        self._key, self._no_key = os.environ.get(KEY_VARIABLE, "").strip(), no_key
        if self._key and no_key:
            raise InputError(f"--no-key was given, but {KEY_VARIABLE} holds a key. Leave out one of them.")
        if self._key and not re.fullmatch(rf"[!-~]{{{_SHORTEST_KEY},}}", self._key):
            raise InputError(f"{KEY_VARIABLE} must hold {_SHORTEST_KEY} or more ASCII characters, and no spaces.")
        self._hosts = set()
        for host in [allow_hosts] if isinstance(allow_hosts, str) else allow_hosts:
            if (name := _host_name(host)) is None:
                raise InputError(f"--allow-host cannot be {host!r}. Give a name such as lens.example.org.")
            self._hosts.add(name)

    @property
    def is_local(self) -> bool:
        return not (self._key or self._no_key)

    def check(self, request: HTTPConnection, needs_key: bool) -> None:
        """Raises a `Refusal`."""
        client = _address(request.client.host) if request.client else None
        if self.is_local and client is not None and not client.is_loopback:
            raise Refusal(403, "not_local", f"This server answers only its own machine, as {KEY_VARIABLE} is not set.")
        host = request.headers.get("host", "").lower()
        if not self._key and not self._is_own(_host_name(host)):
            raise Refusal(403, "unknown_host", "The Host header does not name this server. See --allow-host.")
        if (origin := request.headers.get("origin")) is not None:
            site = origin.lower().partition("://")[2]
            if not site or (site != host and _host_name(site) not in self._hosts):
                raise Refusal(403, "foreign_origin", "Pages from other sites may not use this server.")
        if self._key and needs_key:
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(token.strip().encode(), self._key.encode()):
                raise Refusal(401, "invalid_api_key", "The key is missing or wrong. Send it as a bearer token.")

    def _is_own(self, name: str | None) -> bool:
        """Another site may point its own name at this machine, which makes it the same origin. An address is safe."""
        address = _address(name or "")
        return name == "localhost" or name in self._hosts or bool(address and (address.is_loopback or self._no_key))


def _host_name(host: str) -> str | None:
    match = _HOST.fullmatch(host.lower())
    return match and (match[1] or match[2])


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text.removeprefix("::ffff:"))
    except ValueError:
        return None
