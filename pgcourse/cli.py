"""Hand out the book's exercises, and grade what comes back."""

import argparse
import math
import sys
import warnings
from pathlib import Path

from .refusal import Refusal


def main(arguments: list[str] | None = None) -> None:
    args = _parser().parse_args(arguments)
    try:
        args.run(args)
    except (Refusal, OSError) as error:
        sys.exit(f"pgcourse: {error}")
    except KeyboardInterrupt:
        sys.exit("pgcourse: stopped. Give the same command to go on.")


def _release(args: argparse.Namespace) -> None:
    from .assignment.release import release

    assignment = release(
        args.chapters,
        args.out,
        only=[id for ids in args.only for id in ids.split(",")],
        variant=args.variant,
        written=args.written,
        seed=args.seed,
        for_nbgrader=args.nbgrader,
    )
    for q in assignment.questions:
        note = "" if q.name else " (marked by hand)"
        if "variant=" in q.cells.get("check", ""):
            note += " (variant)"
        print(f"{q.points:3g}  {q.id}{note}")
    print(f"{assignment.points:3g}  points in all")
    print(f"Hand out {args.out / 'student'}. Keep the rest of {args.out} to yourself.")
    if args.variant is None:
        print("The book's public solutions score full marks on it: see --variant.")


def _grade(args: argparse.Namespace) -> None:
    from .grading.batch import grade
    from .grading.sandbox import Limits

    warnings.filterwarnings("ignore", category=SyntaxWarning)  # of students' code
    summary = grade(
        args.assignment,
        args.submissions,
        args.out,
        roster_file=args.roster,
        column=args.column,
        jobs=args.jobs,
        limits=Limits(args.patience, args.memory, confined=not args.unconfined),
    )
    print(*summary, sep="\n")


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return float(text)


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not above 0")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("pgcourse", description=__doc__)
    commands = parser.add_subparsers(required=True)

    release = commands.add_parser("release", help="make an assignment from chapters")
    release.set_defaults(run=_release)
    add = release.add_argument
    add("chapters", nargs="+", type=Path, metavar="CHAPTER.ipynb")
    add("--out", type=Path, required=True, help="a new folder; it names the assignment")
    add("--only", nargs="+", default=[], metavar="ID", help="just these exercises")
    add("--variant", type=count, metavar="N", help="other numbers than the book's")
    add("--written", action="store_true", help="add the questions marked by hand")
    add("--nbgrader", action="store_true", help="write nbgrader's source notebooks too")
    add("--seed", type=int, help="of the graded inputs (default: random and secret)")

    grade = commands.add_parser("grade", help="grade the submissions to an assignment")
    grade.set_defaults(run=_grade)
    add = grade.add_argument
    add("assignment", type=Path, help="the folder that `release` wrote")
    add("submissions", type=Path, help="an LMS's zip, a folder, or one notebook")
    add("--out", type=Path, required=True, help="the folder for the results")
    add("--roster", type=Path, metavar="CSV", help="the class list")
    add("--column", metavar="NAME", help="the assignment's name in the LMS's gradebook")
    add("--jobs", type=count, metavar="N", help="how many at once (default: all cores)")
    add("--patience", type=positive, default=1, metavar="X", help="scales time limits")
    add("--memory", type=count, default=2048, metavar="MB", help="default: 2048")
    add(
        "--unconfined",
        action="store_true",
        help="let students' code read, write and connect to all that you can",
    )
    return parser
