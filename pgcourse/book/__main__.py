"""Commands for the book's authors."""

import argparse
import sys
from pathlib import Path

from nbclient.exceptions import CellExecutionError

from pgcourse.book import pdf, preview, project, refresh

SITE = project.ROOT / "_build/html"


def refresh_notebooks(args: argparse.Namespace) -> None:
    for page in args.pages:
        print(refresh.measured(page))


def preview_page(args: argparse.Namespace) -> None:
    out = args.out.resolve()
    html = preview.build(args.pages[0], out, execute=args.execute)
    if args.views:
        preview.photograph(html, out, args.views)


def print_book(args: argparse.Namespace) -> None:
    out = SITE.with_name("book.pdf")
    pdf.write(SITE, project.page_names(), project.config()["title"], out)
    print(out)


def main() -> None:
    parser = argparse.ArgumentParser("python -m pgcourse.book", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    save = commands.add_parser("refresh", help="format, run and save notebooks")
    save.set_defaults(run=refresh_notebooks)
    save.add_argument("pages", nargs="+", type=Path, metavar="NOTEBOOK")

    look = commands.add_parser("preview", help="build one page and take screenshots")
    look.set_defaults(run=preview_page)
    look.add_argument("pages", nargs=1, type=Path, metavar="PAGE")
    look.add_argument(
        "--out", type=Path, required=True, help="a folder for the results"
    )
    look.add_argument(
        "--execute", action="store_true", help="run the notebook, so that sliders work"
    )
    look.add_argument(
        "--views",
        nargs="*",
        choices=preview.VIEWS,
        default=["desktop"],
        help="the screenshots to take (default: desktop)",
    )

    paper = commands.add_parser("pdf", help="print the built book to _build/book.pdf")
    paper.set_defaults(run=print_book, pages=[SITE / "index.html"])

    args = parser.parse_args()
    for page in args.pages:
        if not page.is_file():
            parser.error(f"{page} is not a file")
    try:
        args.run(args)
    except (CellExecutionError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
