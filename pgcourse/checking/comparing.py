"""Compare plain results with expected ones, and put them into words."""

from typing import Any

import numpy as np

from .runner import Recorder

TOLERANCE = 1e-4  # relative; wide enough for float32, far below any real mistake


def leaves(value: Any) -> list[Any]:
    """Everything in nested lists, in order."""
    if isinstance(value, list):
        return [leaf for part in value for leaf in leaves(part)]
    return [value]


def shape(value: Any) -> Any:
    """An array's shape, or a list of shapes where the parts differ.

    One number has shape (), however it is wrapped.
    """
    if len(leaves(value)) == 1:
        return ()
    parts = [shape(part) for part in value]
    alike = all(isinstance(part, tuple) and part == parts[0] for part in parts)
    return (len(parts), *(parts[0] if parts else ())) if alike else parts


def numeric(value: Any) -> bool:
    return all(isinstance(leaf, float) for leaf in leaves(value))


def close(found: Any, expected: Any, tolerance: float = TOLERANCE) -> bool:
    """Do they agree in shape and value? NaN agrees with NaN, to recognise mistakes."""
    if not (numeric(found) and numeric(expected)) or shape(found) != shape(expected):
        return False
    a, b = np.array(leaves(found)), np.array(leaves(expected))
    size = max(1.0, np.abs(b[np.isfinite(b)]).max(initial=0))
    return np.allclose(a, b, tolerance, TOLERANCE / 10 * size, equal_nan=True)


def show(value: Any) -> str:
    """A short, one-line form of an input or a result."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        more = [f"… {len(value)} in all"] if len(value) > 12 else []
        return "[" + ", ".join([*map(show, value[:12]), *more]) + "]"
    if isinstance(value, float):
        return f"{value + 0.0:.6g}"
    return repr(value)


def show_case(case: dict[str, Any]) -> str:
    hidden = np.random.Generator | Recorder
    lines = [f"{k} = {show(v)}" for k, v in case.items() if not isinstance(v, hidden)]
    return "\n".join(lines)
