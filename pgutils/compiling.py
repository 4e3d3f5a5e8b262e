"""Mark the code that Numba may compile. The marks change nothing in plain Python."""

import gc
import hashlib
import inspect
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

FUNCTIONS: list[Callable[..., Any]] = []

# The source as it was imported. Its digest names the cache of compiled code, and
# covers the files' times because those decide whether Python rereads a file.
SAVED = {p: p.stat().st_mtime_ns for p in sorted(Path(__file__).parent.rglob("*.py"))}
SOURCE_DIGEST = hashlib.sha256(
    b"".join(b"%d %b" % (time, p.read_bytes()) for p, time in SAVED.items())
).hexdigest()


def compilable(function: Function) -> Function:
    """Allow compiled code to call `function`."""
    FUNCTIONS.append(function)
    return function


def is_ours(thing: Any) -> bool:
    """Was this class or function defined in pgutils?"""
    # A wrapper can copy a function's __module__, but not its globals.
    home = getattr(thing, "__globals__", {}).get("__name__", thing.__module__)
    return str(home).startswith("pgutils.")


class Compilable:
    """An object whose methods compiled code may call."""

    fields: ClassVar[tuple[str, ...]] = ()  # the attributes that those methods read

    def __setattr__(self, name: str, value: Any) -> None:
        # Attributes are derived from one another, so a later change would go unseen.
        if is_ours(type(self)) and hasattr(self, name):
            kind = type(self).__name__
            raise AttributeError(f"{name} cannot be changed: make a new {kind} instead")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        shown = {name: getattr(self, name) for name in self.fields if name[0] != "_"}
        parts = [f"{k}={v!r}" for k, v in shown.items() if type(v) is not np.ndarray]
        return f"{type(self).__name__}({', '.join(parts)})"


def can_compile(*things: Any) -> bool:
    """Would compiled code do with these things just what plain Python does?"""
    if not all(map(_is_standard, things)) or not all(map(_is_intact, FUNCTIONS)):
        return False
    if any(p.exists() and p.stat().st_mtime_ns != time for p, time in SAVED.items()):
        # A reload may have brought in the edit, which the compiled code would miss.
        message = "pgutils has changed since it was imported, so this runs uncompiled "
        message += "and slowly: restart Python"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
        return False
    return True


def _is_standard(thing: Any) -> bool:
    """Is `thing` built wholly from numbers and unmodified parts of pgutils?"""
    if isinstance(thing, Compilable):
        members = [m for cls in type(thing).__mro__ for m in vars(cls).values()]
        return (
            is_ours(type(thing))
            and all(map(_is_intact, filter(inspect.isfunction, members)))
            and all(_is_standard(getattr(thing, name)) for name in thing.fields)
        )
    if callable(thing):
        return thing in FUNCTIONS
    return isinstance(thing, int | float | np.ndarray | np.random.Generator)


def _is_intact(function: Any) -> bool:
    """Has nobody put a function of their own in place of it, or of one it calls?"""
    bare = inspect.unwrap(function)
    called = map(bare.__globals__.get, bare.__code__.co_names)
    return all(map(is_ours, [function, *filter(inspect.isfunction, called)]))


def compiled(function: Any, *example: Any) -> Callable[..., Any]:
    """`function`, compiled for arguments of the same types as `example`.

    Raises TypeError if its parts do not fit together.
    """
    collecting, first = gc.isenabled(), "numba" not in sys.modules
    gc.disable()  # Numba makes many objects, and searching them for garbage is slow
    try:
        from . import _numba  # not sooner, which keeps `import pgutils` quick

        return _numba.compiled(function, *example)
    finally:
        if first and not gc.get_freeze_count():
            gc.freeze()  # with the next line: file Numba's modules as old, unsearched
            gc.unfreeze()
        if collecting:
            gc.enable()
