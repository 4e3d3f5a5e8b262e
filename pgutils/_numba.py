"""Everything that pgutils knows about Numba. The course needs none of it."""

import functools
import hashlib
import importlib
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import extending, types
from numba.core import boxing, cgutils, datamodel
from numba.np import linalg

from . import features, vectors
from .compiling import FUNCTIONS, SOURCE_DIGEST, Compilable, is_ours

# As it loads, Numba imports scipy.linalg just to learn that SciPy is installed. We
# depend on SciPy, so we spare every process that tenth of a second.
_ensure_blas, linalg.ensure_blas = linalg.ensure_blas, lambda: None
importlib.import_module("numba.np.arraymath")
linalg.ensure_blas = _ensure_blas

# Division by zero gives inf or NaN, which is then reported as divergence.
OPTIONS: Any = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
OPTIONS["fastmath"] = {"nsz"}  # ignore the sign of zero, so that 0 + x costs nothing
OVERLOAD: Any = {"strict": False, "jit_options": OPTIONS}


class Struct(types.NamedTuple):
    """The fields of a Compilable. A type of its own keeps our methods off others."""

    def __init__(self, cls: type[Compilable], members: list[types.Type]) -> None:
        self.instance_class, self.fields = cls, (*cls.fields, "spare")
        self.types, self.count = tuple(members), len(members)
        types.Type.__init__(self, f"{cls.__name__}{self.types}")


class Arguments(Compilable):
    """Stands for the class of a plain tuple, so that tuples are borrowed too."""


class Borrowed(datamodel.models.TupleModel):
    """A tuple whose arrays compiled code borrows; the caller keeps them alive.

    Otherwise each method call counts references atomically, and takes thrice as long.
    """

    def from_argument(self, builder: Any, value: Any) -> Any:
        value = super().from_argument(builder, value)
        for i, member in enumerate(self.fe_type):
            if isinstance(member, types.Array | types.NumPyRandomGeneratorType):
                field = self._dmm[member].get_field_position("meminfo")
                value = builder.insert_value(value, cgutils.voidptr_t(None), [i, field])
        return value


def _register(cls: type[Compilable]) -> None:
    """Give `cls` and its subclasses Numba types, with their methods."""
    kind = type(cls.__name__, (Struct,), {"__module__": __name__})
    globals()[cls.__name__ + "Type"] = kind  # the disk cache finds types by name
    kind.__qualname__ = cls.__name__ + "Type"
    extending.register_model(kind)(Borrowed)
    extending.unbox(kind)(boxing.unbox_tuple)
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if "__" not in name:
            bare = inspect.unwrap(method)  # without its input checks
            choose = functools.wraps(bare)(lambda *args, bare=bare: bare)
            extending.overload_method(kind, name, **OVERLOAD)(choose)
    for subclass in filter(is_ours, cls.__subclasses__()):
        _register(subclass)


_register(Compilable)
_register_function = functools.cache(extending.register_jitable(**OPTIONS))


# Numba's own versions of these call BLAS or allocate, which costs more than the
# arithmetic on a short vector.
@extending.overload(vectors.dot, **OVERLOAD)
def _dot(*args: Any) -> Any:
    def dot(theta: Any, x: Any, start: int) -> float:
        total = 0.0
        for j in range(len(x)):
            total += theta[np.uintp(start + j)] * x[j]
        return total

    return dot


@extending.overload(vectors.add, **OVERLOAD)
def _add(*args: Any) -> Any:
    def add(theta: Any, c: float, x: Any) -> None:
        for j in range(len(x)):
            theta[j] += c * x[j]

    return add


@extending.overload(vectors.put, **OVERLOAD)
def _put(*args: Any) -> Any:
    def put(out: Any, c: float, x: Any, start: int) -> None:
        for j in range(len(x)):
            out[np.uintp(start + j)] = c * x[j]

    return put


@extending.overload(features.encode, **OVERLOAD)
def _encode(*args: Any) -> Any:
    return lambda features, s: features.vector(s)  # the learner has checked the states


@extending.overload(vectors.blank, **OVERLOAD)
@extending.overload(vectors.blank_list, **OVERLOAD)
def _blank(*args: Any) -> Any:
    return lambda owner: owner.spare


@extending.overload(vectors.zeros, **OVERLOAD)
def _zeros(*args: Any) -> Any:
    def zeros(owner: Any) -> Any:
        for j in range(len(owner.spare)):
            owner.spare[j] = 0.0
        return owner.spare

    return zeros


def _members(thing: Compilable) -> tuple[Any, ...]:
    spare = np.empty(getattr(thing, "size", 0))  # fresh for each call, so each thread
    return *(getattr(thing, name) for name in thing.fields), spare


def _typeof(thing: Any) -> Any:
    if isinstance(thing, Compilable):
        kind = globals()[type(thing).__name__ + "Type"]
        members = list(map(_typeof, _members(thing)))
        if "n_actions" in thing.fields:  # as a constant, so that its loops unroll
            members[thing.fields.index("n_actions")] = types.literal(
                vars(thing)["n_actions"]
            )
        return kind(type(thing), members)
    if isinstance(thing, tuple):
        return globals()["ArgumentsType"](Arguments, [_typeof(part) for part in thing])
    return numba.typeof(thing)


def _plain(thing: Any) -> Any:
    """`thing` with each Compilable in it replaced by a tuple of its fields."""
    if isinstance(thing, Compilable):
        thing = _members(thing)
    return tuple(map(_plain, thing)) if type(thing) is tuple else thing


@functools.cache
def _compile(function: Any, signature: tuple[Any, ...]) -> Callable[..., Any]:
    # Numba's disk cache notices edits to one file only, and processes that share an
    # entry can overwrite each other. So each entry's name covers all that went in.
    inner = [cell.cell_contents.__name__ for cell in function.__closure__ or ()]
    target = numba.core.registry.cpu_target.target_context.codegen().magic_tuple()
    key = repr((SOURCE_DIGEST, np.__version__, target, inner, signature))
    copy = FunctionType(
        function.__code__, function.__globals__, closure=function.__closure__
    )
    copy.__qualname__ = "run_" + hashlib.sha256(key.encode()).hexdigest()[:24]
    for helper in FUNCTIONS:
        _register_function(helper)
    try:
        return numba.njit(copy, cache=True, nogil=True, **OPTIONS).compile(signature)
    except numba.TypingError as error:
        raise TypeError("these parts cannot be compiled together") from error


def compiled(function: Any, *example: Any) -> Callable[..., Any]:
    entry = _compile(function, tuple(map(_typeof, example)))
    return lambda *arguments: entry(*_plain(arguments))
