"""List what was handed in, looking inside archives. Nothing is unpacked or changed."""

import contextlib
import functools
import io
import os
import re
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..refusal import Refusal

MAX_FILE = 100 * 2**20
MAX_FILES = 50_000
MAX_ARCHIVE = 20 * 2**30  # unpacked
MAX_INNER_ARCHIVE = 300 * 2**20  # a student's own, unpacked
MAX_INNER_FILES = 1000
MAX_DEPTH = 3
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)
CLUTTER = re.compile(
    r"\..*|__MACOSX|__pycache__|site-packages|Thumbs\.db|desktop\.ini|assignment\.json"
)


class Unreadable(Exception):
    """A file cannot be graded. The text is the student's status."""


@dataclass
class File:
    parts: tuple[str, ...]  # an archive counts as a folder
    saved: float = 0  # when
    size: int = 0
    fetch: Callable[[], bytes] = bytes
    problem: str = ""  # why it cannot be read

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    def read(self) -> bytes:
        if self.problem:
            raise Unreadable(self.problem)
        if self.size > MAX_FILE:
            raise Unreadable(f"refused: larger than {MAX_FILE >> 20} MB")
        try:
            return self.fetch()
        except DAMAGE:
            raise Unreadable("unreadable: damaged, locked or encrypted") from None


def collect(source: Path, leave_out: list[Path]) -> list[File]:
    if not source.exists():
        raise Refusal(f"{source} does not exist.")
    on_disk = functools.lru_cache(maxsize=4)(zipfile.ZipFile)  # few stay open
    if source.is_file() and source.suffix.lower() == ".zip":
        try:
            return _members(lambda: on_disk(source), (), depth=0)
        except Unreadable as error:
            raise Refusal(f"{source} is {error}.") from None
    found: list[File] = []
    for path in _walk(source, [path.resolve() for path in leave_out]):
        parts = path.relative_to(source).parts or (path.name,)
        file = File(tuple(map(_tidy, parts)))
        if path != source and (path.is_symlink() or not path.is_file()):
            file.problem = "refused: a link, not a file"
        else:
            file.saved, file.size = path.stat().st_mtime, path.stat().st_size
            file.fetch = path.read_bytes
        found += _expand(file, functools.partial(on_disk, path), depth=0)
        if len(found) > MAX_FILES:
            raise Refusal(f"{source} holds more than {MAX_FILES:,} files.")
    return found


def _walk(path: Path, leave_out: list[Path]) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        if child.is_symlink():
            yield child
        elif not CLUTTER.fullmatch(child.name) and child.resolve() not in leave_out:
            yield from _walk(child, leave_out)


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def _expand(
    file: File, opener: Callable[[], zipfile.ZipFile], depth: int
) -> list[File]:
    """The files in it if it is an archive, and otherwise itself."""
    if file.path.lower().endswith(".zip") and not file.problem:
        try:
            return _members(opener, file.parts, depth) or [file]
        except Unreadable as error:
            file.problem = str(error)
    return [file]


def _members(
    opener: Callable[[], zipfile.ZipFile], above: tuple[str, ...], depth: int
) -> list[File]:
    if depth >= MAX_DEPTH:
        raise Unreadable(f"refused: archives nested more than {MAX_DEPTH} deep")
    try:
        members = opener().infolist()
    except DAMAGE:
        raise Unreadable("unreadable: a damaged archive") from None
    most, largest = (MAX_FILES, MAX_ARCHIVE)
    if depth:
        most, largest = MAX_INNER_FILES, MAX_INNER_ARCHIVE
    if sum(member.file_size for member in members) > largest:
        raise Unreadable(f"refused: it unpacks to more than {largest >> 20:,} MB")

    def fetch(member: zipfile.ZipInfo) -> bytes:
        with opener().open(member) as stream:
            return stream.read(member.file_size + 1)  # whatever the stream holds

    def open_inner(file: File) -> zipfile.ZipFile:
        return zipfile.ZipFile(io.BytesIO(file.read()))

    found: list[File] = []
    for member in members:
        name = _name(member)
        parts = [part for part in name.split("/") if part not in ("", ".", "..")]
        if not parts or name.endswith("/") or any(map(CLUTTER.fullmatch, parts)):
            continue
        saved = time.mktime((*member.date_time, 0, 0, -1))
        file = File((*above, *parts), saved, member.file_size)
        file.fetch = functools.partial(fetch, member)
        if re.match(r"/|[A-Za-z]:/|(.*/)?\.\./", name):
            file.problem = "refused: its path leaves the archive"
        elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            file.problem = "refused: compressed in an unusual way"
        found += _expand(file, functools.partial(open_inner, file), depth + 1)
        if len(found) > most:
            raise Unreadable(f"refused: it holds more than {most:,} files")
    return found


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    if not member.flag_bits & 0x800:  # many tools write UTF-8 and do not say so
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return _tidy(name)
