"""Paths as the framework sees them, and as the workspace has them."""

import posixpath
import re

from ._client import Failure

_SCRATCH = "/.cairn"
# The framework's own files, which must stay out of diff and apply.
_OWN = re.compile(r"/(large_tool_results|conversation_history)(?=/|\Z)")
_OWN_IN_SCRATCH = re.compile(r"/\.cairn(?=/(?:large_tool_results|conversation_history)(?![\w.-]))")
_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


def inward(path: str) -> str:
    """Return the workspace's path. It resolves "..", which in a URL would lead to another route."""
    if not path or re.search("[\0\ud800-\udfff]", path):
        raise Failure(f"{path!r} is not a valid path", 400)
    clean = posixpath.normpath("/" + path.lstrip("/"))
    return _SCRATCH + clean if _OWN.match(clean) else clean


def outward(shown: str) -> str | None:
    """Return the framework's path, or None for one that inward hides."""
    path = unquote(shown)
    if _OWN.match(path):
        return None
    rest = path.removeprefix(_SCRATCH)
    return rest if _OWN.match(rest) else path


def outward_text(message: str) -> str:
    """Give the paths in a message as the framework knows them."""
    return _OWN_IN_SCRATCH.sub("", message)


def is_own_directory(at: str) -> bool:
    """Report whether a workspace's path is one of the framework's directories, which exist once written to."""
    return bool(_OWN.fullmatch(at.removeprefix(_SCRATCH)))


def scope(path: str | None, pattern: str) -> tuple[str, str]:
    """Return where to search and for which names. A search from / would pass over scratch space."""
    at = inward(path or "/")
    rooted = pattern if pattern.startswith("/") or at != "/" else "/" + pattern
    own = _OWN.match(rooted)
    if own and rooted != own[0] and at in ("/", _SCRATCH + own[0]):
        return _SCRATCH + own[0], rooted[own.end() :]
    return at, pattern


def unquote(shown: str) -> str:
    """Tools quote a path, as in Go, if it has control characters or is not UTF-8."""
    return re.sub(r"\\(x..|u.{4}|U.{8}|.)", _unescape, shown[1:-1]) if shown.startswith('"') else shown


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) == 1:
        return _ESCAPES.get(code, code)
    point = int(code[1:], 16)
    return "\ufffd" if code[0] == "x" and point > 0x7F else chr(point)
