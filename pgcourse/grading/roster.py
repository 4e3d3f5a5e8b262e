"""Put senders and the class list together, and never guess between two students."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from ..refusal import Refusal
from . import tables
from .senders import Sender, Upload, stem

NAMES = ["fullname", "name", "studentname", "student"]
FIRST = ["firstname", "givenname", "first", "forename"]
LAST = ["lastname", "surname", "familyname", "last"]
IDS = ["username", "sisloginid", "login", "loginid", "netid", "id", "studentid"]
IDS += ["userid", "sisuserid", "idnumber", "studentnumber", "identifier"]
IDS += ["email", "emailaddress"]
# The headings that give away each LMS's own export.
EXPORTS = {
    "canvas": {"id", "section", "sisloginid"},
    "moodle": {"identifier"},
    "blackboard": {"username", "lastaccess"},
}


@dataclass(eq=False)
class Student:
    name: str  # no two are alike once `enrol` is done
    row: dict[str, str] = field(default_factory=dict)  # of the roster, if on it
    senders: list[Sender] = field(default_factory=list)
    unmatched: str = ""  # why these files belong to nobody on the roster
    possible: dict[str, str] = field(default_factory=dict)  # Canvas's row of maxima

    def get(self, *headings: str) -> str:
        """The first of these cells of the roster that is not empty."""
        cells = {tables.heading(name): value for name, value in self.row.items()}
        return next(filter(None, map(cells.get, headings)), "")

    @property
    def ids(self) -> list[str]:
        return [*filter(None, map(self.get, IDS))]

    @property
    def keys(self) -> list[str]:
        """What ties a row of marks.csv to this student. The first is written there."""
        listed = [f"roster:{(self.ids or [self.name])[0]}"] if self.row else []
        # In ASCII, so that they survive whatever encoding a spreadsheet saves in.
        return [quote(key, ": @") for key in [*(x.key for x in self.senders), *listed]]

    @property
    def uploads(self) -> list[Upload]:
        """The latest first."""
        found = [upload for sender in self.senders for upload in sender.uploads]
        return sorted(found, key=lambda x: (x.rank, x.file.path), reverse=True)

    @property
    def exported_by(self) -> str | None:
        """The LMS, if the roster is its own export."""
        headings = set(map(tables.heading, self.row))
        return next((lms for lms, own in EXPORTS.items() if own <= headings), None)

    @property
    def lms_id(self) -> str:
        """What the LMS that exported the roster calls the student in its file names."""
        match self.exported_by:
            case "canvas":
                return self.get("id")
            case "moodle":
                return "".join(re.findall(r"\d+$", self.get("identifier")))
            case "blackboard":
                return self.get("username")
        return ""


def read(path: Path) -> list[Student]:
    header, rows = tables.read(
        path,
        lambda headings: bool(headings & {*NAMES, *LAST, *IDS}),
        "a column such as Name, Last name, ID, Username or Email",
    )
    students, possible = [], {}
    for cells in dict.fromkeys(map(tuple, rows)):  # a repeated row counts once
        # A program that takes ids for numbers saves 12 as 12.0.
        values = (re.sub(r"^(\d+)\.0$", r"\1", cell) for cell in cells)
        student = Student("", dict(zip(header, values, strict=True)))
        parts = f"{student.get(*FIRST)} {student.get(*LAST)}".strip()
        name = parts if student.get(*FIRST) and student.get(*LAST) else ""
        name = name or student.get(*NAMES) or parts or (student.ids or [""])[0]
        student.name = " ".join(unicodedata.normalize("NFC", name).split())
        if student.name == "Points Possible":
            possible = student.row
        elif student.name:
            student.possible = possible
            students.append(student)
    if not students:
        raise Refusal(f"{path} lists no students.")
    return students


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return re.findall(
        r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c))
    )


def _fold(text: str) -> str:
    return "".join(_words(text)) or text


class _Index:
    """The students on the roster, by each name and id that a file might have."""

    def __init__(self, roster: list[Student]) -> None:
        self.lms = roster[0].exported_by
        self.names: dict[str, set[Student]] = defaultdict(set)
        self.ids: dict[str, set[Student]] = defaultdict(set)
        self.lms_ids: dict[str, set[Student]] = defaultdict(set)
        for student in roster:
            words = _words(student.name) or [student.name]
            for i in range(len(words)):  # the family name first or last
                self.names["".join(words[i:] + words[:i])].add(student)
            for id in student.ids:
                self.ids[_fold(id)].add(student)
                self.ids[_fold(id.partition("@")[0])].add(student)
            self.lms_ids[student.lms_id.casefold()].add(student)

    def find(self, sender: Sender) -> set[Student]:
        if sender.lms == self.lms:
            return self.lms_ids[sender.id.casefold()]
        named = self.names[_fold(sender.name)]
        if sender.lms == "moodle":  # its number means nothing outside the assignment
            return named
        if sender.lms != "file":
            listed = self.ids[_fold(sender.id)]
            return listed & named or listed | named
        if whole := named | self.ids[_fold(sender.name)]:
            return whole
        # A name or id among other words, as in "final jane doe".
        words = _words(sender.name)
        runs = {"".join(words[i:j]) for j in range(len(words) + 1) for i in range(j)}
        named = {s for run in runs for s in self.names[run]}
        listed = {s for run in runs if len(run) > 3 for s in self.ids[run]}
        return listed & named or listed | named

    def divide(self, sender: Sender) -> list[Sender]:
        """Take apart a folder, such as a section's, that holds several students."""
        if sender.lms != "file" or self.find(sender):
            return [sender]
        inside: dict[str, Sender] = {}
        for upload in sender.uploads:
            parts = (Sender("file", "", stem(part)) for part in upload.file.parts)
            own = next(filter(self.find, parts), Sender("file", "", sender.name))
            inside.setdefault(own.name, own).uploads.append(upload)
        named = {frozenset(self.find(x)) for x in inside.values()} - {frozenset()}
        return list(inside.values()) if len(named) > 1 else [sender]


def enrol(senders: list[Sender], roster: list[Student]) -> list[Student]:
    """Everyone on the roster, then each sender who is not, or might be several."""
    strays = []
    index = _Index(roster) if roster else None
    if index:
        senders = [part for sender in senders for part in index.divide(sender)]
    matches = [(sender, index.find(sender) if index else set()) for sender in senders]
    # Two accounts of an LMS are two people, even if the roster has one such name.
    claims = Counter(
        s for x, found in matches if x.lms != "file" for s in found if len(found) == 1
    )
    for sender, found in matches:
        if len(found) == 1 and claims[student := next(iter(found))] < 2:
            student.senders.append(sender)
            continue
        names = sorted(f"{s.name} {''.join(s.ids[:1])}".strip() for s in found)
        why = f"could be {' or '.join(names)}" if found else "not on the roster"
        if len(found) == 1:
            why = f"one of several accounts that could be {names[0]}"
        strays.append(Student(sender.name, {}, [sender], why if roster else ""))
    students = roster + sorted(strays, key=lambda s: (_fold(s.name), s.keys))
    _make_names_distinct(students)
    return students


def _make_names_distinct(students: list[Student]) -> None:
    counts, taken = Counter(student.name for student in students), set()
    for student in students:
        if counts[student.name] > 1:
            ids = [*student.ids, *(x.id for x in student.senders if x.id), "file"]
            student.name += f" ({ids[0]})"
        while student.name in taken:
            student.name += "+"
        taken.add(student.name)
