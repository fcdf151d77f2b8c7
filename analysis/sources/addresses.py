"""Addresses with a password in them, read as people type them and shown without it.

URL parsers cut a password at its first `#`, `/` or `?`, and would then show the rest as a host or a path.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

CAMERA_SCHEMES = ("rtsp", "rtsps")
MASK = "***"
LONGEST = 1000

_PLACE = re.compile(r"(?P<host>[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?(?P<tail>[/?].*)?", re.ASCII | re.I)
# Some makers put their parameters in the path, and some join them with `_`.
_PARAMETER = re.compile(r"([\w.-]+)=(.*?)(?=[&;][\w.-]+(?<!_channel)=|_(?:password|channel|stream)=|$)", re.I)
# Makers name their secrets in many ways, so any other parameter is taken for one.
_HARMLESS = re.compile(
    r"_?(user(name)?|usr|chan(nel)?|ch|(sub)?(stream|type)|(stream)?profile|camera|resolution|fps|(video)?codec|audio"
    r"|video|unicast|proto|transportmode|inst|line)=[\w.?-]*",
    re.I,
)
_URL_PUNCTUATION = "!$&'()*+,/:;=?@[]"


@dataclass(frozen=True, repr=False)
class Address:
    scheme: str
    user: str
    password: str
    host: str
    port: int | None
    tail: str  # the path and the query

    @property
    def place(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host

    @property
    def url(self) -> str:
        """With its secrets, escaped for any URL parser."""
        return self._joined(quote(self.password, safe=""), self.tail)

    @property
    def shown(self) -> str:
        return self._joined(self.password and MASK, _with_secrets(self.tail, lambda name, value: value and MASK))

    def _joined(self, password: str, tail: str) -> str:
        login = quote(self.user, safe="") + (f":{password}" if password else "")
        return f"{self.scheme}://{login}{'@' if login else ''}{self.place}{tail}"


def parse(typed: str, schemes: Sequence[str] = CAMERA_SCHEMES, *, saved: str = "") -> Address:
    """Raises ValueError with a sentence that quotes nothing. A mask stands for the secret in the `saved` address."""
    scheme, _, rest = typed.strip().partition("://")
    if scheme.lower() not in schemes:
        raise ValueError(f"Give an address that starts with {' or '.join(f'{each}://' for each in schemes)}.")
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in rest):
        raise ValueError("An address is one line of text.")
    login, place = _split(rest[: LONGEST + 1])
    if place["port"] and not 0 < int(place["port"]) < 2**16:
        raise ValueError("The port must be a number from 1 to 65535.")
    user, _, password = login.partition(":")
    tail = _with_secrets(place["tail"] or "", lambda name, value: _escaped(value))
    tail = quote(re.sub(r"%(?![\da-fA-F]{2})", "%25", tail), safe=_URL_PUNCTUATION + "%")
    port = int(place["port"]) if place["port"] else None
    address = Address(scheme.lower(), _meant(user), _meant(password), place["host"].lower(), port, tail)
    address = _unmasked(address, parse(saved, schemes) if saved else None)
    if max(len(rest), len(address.url)) > LONGEST:
        raise ValueError(f"An address has at most {LONGEST:,} characters.")
    return address


def shown(url: str) -> str:
    """A camera's saved address, fit for a site admin to see."""
    return url and parse(url).shown


def _split(rest: str) -> tuple[str, re.Match[str]]:
    """The login ends at the first `@` that has a host after it, and no other `@` but in a parameter's value."""
    for start in (0, *(at.end() for at in re.finditer("@", rest))):
        place = _PLACE.fullmatch(rest, start)
        if place and "@" not in (place["tail"] or "").partition("=")[0]:
            return rest[: max(start - 1, 0)], place
    raise ValueError("The address should read like SCHEME://USER:PASSWORD@HOST:PORT/PATH.")


def _is_escaped(text: str, forbidden: str) -> bool:
    """Nobody escapes a letter, a digit or a control code, so `50%41` is meant as it stands."""
    if re.search(rf"[{forbidden}]|%(?![\da-f]{{2}})|%(3\d|[46][1-9a-f]|[57][\da])", text, re.I):
        return False
    return unquote(text).isprintable() and "\ufffd" not in unquote(text)


def _meant(text: str) -> str:
    return unquote(text) if _is_escaped(text, "@#/? ") else text


def _escaped(value: str) -> str:
    return value if _is_escaped(value, "# ") else quote(value, safe=_URL_PUNCTUATION)


def _with_secrets(tail: str, new_value: Callable[[str, str], str]) -> str:
    def rewritten(parameter: re.Match[str]) -> str:
        name, value = parameter.groups()
        return parameter[0] if _HARMLESS.fullmatch(parameter[0]) else f"{name}={new_value(name, value)}"

    return _PARAMETER.sub(rewritten, tail)


def _unmasked(address: Address, saved: Address | None) -> Address:
    """Only for the same host, or a changed address would hand the password to another."""
    known: dict[str, str] = {}
    if saved and saved.host == address.host:
        known = {"": saved.password, **dict(_PARAMETER.findall(saved.tail))}

    def restored(name: str, value: str) -> str:
        if value == MASK and not known.get(name):
            raise ValueError(f"Type the password in place of {MASK}. A saved one is kept only for the same host.")
        return known[name] if value == MASK else value

    return replace(address, password=restored("", address.password), tail=_with_secrets(address.tail, restored))
