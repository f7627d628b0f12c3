"""A stand-in for the one function of LangGraph that the backend calls."""

from contextvars import ContextVar
from typing import Any

current: ContextVar[dict[str, Any]] = ContextVar("config")


def get_config() -> dict[str, Any]:
    try:
        return current.get()
    except LookupError:
        raise RuntimeError("there is no run") from None
