"""SciPy's special functions, imported when one is first used: that is a third of a command's start."""

from typing import Any


def load() -> Any:
    from scipy import special

    return special


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return globals().setdefault(name, getattr(load(), name))
