"""A server's address, the key that it may be given, and keeping both out of all that is shown."""

import base64
import ipaddress
import re
from collections.abc import Mapping
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlsplit

from semlens.core import ModelError

EXAMPLE_URL = "http://localhost:8000/v1"
_OPENAI_RULE = (
    "OPENAI_API_KEY is sent only to https://api.openai.com, to this machine, and to the host of OPENAI_BASE_URL."
)
# A server may echo a key cut short or escaped, so any piece of this length gives it away.
_PIECE = 12
# Shorter keys are placeholders such as EMPTY, and may be ordinary words of a reply.
_REAL_KEY = 8


class Endpoint:
    """`url` has neither credentials nor query, and may be shown. Making one opens no connection."""

    def __init__(self, base_url: str, api_key_env: str | None, environment: Mapping[str, str]) -> None:
        if (parts := _split(base_url)) is None:
            raise ModelError(
                f"--base-url is not an HTTP address. Give one with its scheme, such as {EXAMPLE_URL}, "
                "and percent-encode any password."
            )
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        self.query = dict(parse_qsl(parts.query, keep_blank_values=True))
        self.is_loopback = _is_loopback(parts.hostname or "")
        self.is_openai = (parts.scheme, parts.hostname) == ("https", "api.openai.com")
        secrets = [parts.query, *self.query.values()]
        self.authorization: str | None = None
        if parts.username or parts.password:
            if api_key_env is not None:
                raise ModelError("--base-url has a user name, and --api-key-env names a key. Give only one of them.")
            login = [unquote(parts.username or ""), unquote(parts.password or "")]
            token = base64.b64encode(":".join(login).encode()).decode()
            self.authorization, self.key_advice = f"Basic {token}", "Check the user name and password in --base-url."
            secrets += [*login, token]
        elif variable := self._key_variable(parts, api_key_env, environment):
            key = _key(variable, environment)
            self.authorization = f"Bearer {key}"
            self.key_advice = f"Check the key in {variable}, or name another variable with --api-key-env."
            secrets.append(key)
        else:
            self.key_advice = (
                "No key was sent. Set SEMLENS_API_KEY, or name the variable that holds the key with --api-key-env. "
                + _OPENAI_RULE
            )
        self._secrets = {form for secret in secrets if secret for form in (secret, quote(secret, safe=""))}

    def redact(self, text: str, shortest: int = _REAL_KEY) -> str:
        """`text` without the secrets of at least `shortest` characters."""
        hidden: set[int] = set()
        for secret in (secret for secret in self._secrets if len(secret) >= shortest):
            for start in range(max(1, len(secret) - _PIECE + 1)):
                piece = re.escape(secret[start : start + _PIECE])
                for match in re.finditer(piece if len(secret) >= _REAL_KEY else rf"(?<!\w){piece}(?!\w)", text):
                    hidden.update(range(*match.span()))
        return "".join(c if i not in hidden else "" if i - 1 in hidden else "[hidden]" for i, c in enumerate(text))

    def quoted(self, text: str) -> str:
        """What a server or a library said, as one short line that is safe to print."""
        line = "".join(filter(str.isprintable, " ".join(self.redact(text[:4000], 1).split())))
        return line[:300].rstrip(".")

    def _key_variable(self, parts: SplitResult, named: str | None, environment: Mapping[str, str]) -> str | None:
        if named is not None:
            if not environment.get(named, "").strip():
                # What does not look like a variable's name may be the key itself.
                shown = (
                    f"{named}, which is not set"
                    if re.fullmatch(r"[A-Z_][A-Z0-9_]*", named)
                    else "no variable that is set"
                )
                raise ModelError(
                    f"--api-key-env names {shown}. Export the key, and give the variable's name, not its value."
                )
            return named
        own = _split(environment.get("OPENAI_BASE_URL", ""))
        is_own = own is not None and own.hostname == parts.hostname and parts.scheme in (own.scheme, "https")
        names = ["SEMLENS_API_KEY", *(["OPENAI_API_KEY"] if self.is_openai or self.is_loopback or is_own else [])]
        return next((name for name in names if environment.get(name, "").strip()), None)


def _split(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.port != 0 and url.strip().isprintable()
    except ValueError:
        return None
    # An @ after the host is the end of a password that has a slash in it.
    whole = "@" not in parts.path + parts.fragment
    return parts if usable and whole and re.fullmatch(r"[\w.:-]+", parts.hostname or "") else None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _key(variable: str, environment: Mapping[str, str]) -> str:
    if not re.fullmatch(r"[ -~]+", key := environment[variable].strip()):
        raise ModelError(f"The key in {variable} has a line break or a character outside ASCII. Export it again.")
    return key
