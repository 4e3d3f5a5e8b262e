"""Choose the statements to run for an answer: just those that it depends on."""

import builtins
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ..assignment.format import Question
from .layout import Layout, Version, check_calls
from .statements import DEFINITIONS, IMPORTS, Statement, split

MAX_HOISTS = 50


@dataclass
class Plan:
    """One reading of what the student meant."""

    name: str
    version: Version | None  # None if the student never set the answer
    statements: list[Statement]
    needed: set[Statement]  # the others only stand before it in its cell
    own: set[Statement]  # those of its cell


def plans(layout: Layout, q: Question) -> Iterator[Plan]:
    """The readings of each version of the answer, the likeliest first.

    Helpers are taken as they stand at the check, at the answer, and at the end of the
    notebook. Then the answer's cell goes first. Last, every nearby call is run too.
    """
    name, written, check = str(q.name), layout.written(q), layout.last_check(q)
    tags = ("exercise-imports", "setup", "answer")
    given = [s for tag in tags for s in split(q.cells.get(tag, ""))]
    near = [s for cell in layout.added(q) for s in written.get(cell, ())]
    calls = {s for s in near if s.may_change and not any(check_calls(s))}

    def between(start: int, stop: int) -> list[Statement]:
        return [s for c in layout.cells[start:stop] for s in written.get(c, ())]

    def readings(v: Version) -> Iterator[Plan]:
        at, end = layout.cells.index(v.cell), len(layout.cells)
        above, below = between(0, at), between(at + 1, end)
        lead = set(v.own[: v.own.index(v.setter)]) if v.name == name else set()
        for before, stop in ((above, check), (above, at), (above, end), ([], at)):
            after = [s for s in between(at + 1, stop) if v.name not in s.binds]
            spare = [*([] if before else above[::-1]), *below]
            order, needed = _slice(v.name, given, [*before, *v.own, *after], spare)
            kept = [s for s in order if s in needed or s in lead]
            yield Plan(v.name, v, kept, needed, set(v.own))
        # Names do not show every change in place, as in `n = fill(table[0])`.
        after = [s for s in between(at + 1, check) if v.name not in s.binds]
        order, needed = _slice(v.name, given, [*above, *v.own, *after], [], calls)
        yield Plan(v.name, v, [s for s in order if s in needed], needed, set())

    versions = layout.versions(q)
    for version in versions:
        yield from readings(version)
    if not versions:  # a helper may have been mended, or a cell may hang
        order, needed = _slice(name, given, near, [])
        own = set() if layout.has_stub(q) else set(near)
        kept = [s for s in order if s in needed or s in own]
        yield Plan(name, None, kept, needed, own)


def _slice(
    name: str,
    given: list[Statement],
    body: list[Statement],
    spare: list[Statement],
    also: Collection[Statement] = (),
) -> tuple[list[Statement], set[Statement]]:
    """The order to run in, and the statements in it that `name` depends on.

    `given` was handed out, `body` is the student's, and `also` is needed regardless.
    A name that is used before anything defines it was defined in a cell that the
    student ran out of order. Its definition, in `body` or `spare`, goes to the front.
    """
    for _ in range(MAX_HOISTS):
        order = [*given, *body]
        needed = _needed(name, order, also)
        known, missing = {name, *vars(builtins)}, set()
        for statement in filter(needed.__contains__, order):
            known |= statement.binds
            missing |= statement.reads - known
        missing |= {x for s in needed for x in s.reads_later} - known
        late = next((s for s in [*body, *spare] if s.binds & missing), None)
        if late is None or name in late.binds or body[:1] == [late]:
            break
        body = [late, *(s for s in body if s is not late)]
    return order, needed


def _needed(
    name: str, order: list[Statement], also: Collection[Statement]
) -> set[Statement]:
    # To call a method of a module, or to pass a function on, changes neither.
    fixed = {x for s in order if isinstance(s.node, IMPORTS) for x in s.binds}
    functions = {
        x: s for s in order if isinstance(s.node, DEFINITIONS) for x in s.binds
    }
    touched = {}
    for s in order:
        changed = set(s.calls_on)
        for f in s.reads & functions.keys():
            changed |= functions[f].sets_later | s.calls.get(f, set())
        touched[s] = s.binds | (s.stores_in | changed - functions.keys()) - fixed

    always: set[str] = set()  # what the needed functions read, whenever they are called
    while True:
        live, needed, count = {name}, set(), len(always)
        for s in reversed(order):
            if touched[s] & live or touched[s] & always or s.binds_unseen or s in also:
                needed.add(s)
                live = live - s.replaces | s.reads
                always |= s.reads_later
        if len(always) == count:
            return needed
