"""Who sent each file, going by the names that an LMS or a student gave it."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from ..assignment.format import Assignment
from .files import File, Unreadable

MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_.*")
BLACKBOARD = re.compile(r"(?P<id>.+)_attempt_(?P<attempt>\d{4}(?:-\d\d){5})(?:[_.].*)?")
CANVAS = re.compile(
    r"(?:(?P<name>.+?)_)??(?:(?i:late)_)?(?P<id>anon_[^\W_]{5}|(?<=_)\d+)_"
    r"(?:(?P<attempt>\d+)_(?P<title>.+)|(?:text|link)\.html)"
)
# In the text file that Blackboard adds to each attempt.
RECEIPT = re.compile(r"Name: (.+) \((.+)\)")
COPY = re.compile(
    r"(?i)\s*\((\d{1,3})\)|-copy(\d+)|(?<![^\W_])(?:v|attempt)[ _-]?(\d+)(?![^\W_])"
)
# Names that say nothing of who wrote the file.
ANYONES = re.compile(r"(?i)|untitled\d*|notebook|solutions?|submission|homework|hw\d*")


@dataclass
class Upload:
    file: File
    lms: str
    attempt: str  # later ones sort higher
    copy: int  # as in "hw1 (2).ipynb"

    @property
    def title(self) -> str:
        """The same for each version of one file. Canvas numbers those "-1", "-2"."""
        name = self.file.parts[-1]
        if self.lms == "canvas" and (match := CANVAS.fullmatch(name)):
            name = re.sub(r"-\d(?=\.\w+$)", "", match["title"] or "")
        return COPY.sub("", name)

    @property
    def number(self) -> tuple[str, int]:
        """Its place among the student's files, going by its name alone."""
        return self.attempt, self.copy

    @property
    def rank(self) -> tuple[str, int, float]:
        return *self.number, self.file.saved


@dataclass
class Sender:
    lms: str  # "canvas", "moodle", "blackboard", or "file" for none
    id: str
    name: str
    uploads: list[Upload] = field(default_factory=list)

    @property
    def key(self) -> str:
        """The same at each regrade, so that marks stay with their student."""
        known_by = {"file": self.name, "canvas": f"{self.name}_{self.id}"}
        return f"{self.lms}:{known_by.get(self.lms, self.id)}"


def group(files: list[File], assignment: Assignment, source: str) -> list[Sender]:
    """`source` is the name of the folder or archive that holds the files."""
    handouts = {q.notebook.removesuffix(".ipynb") for q in assignment.questions}
    words = "|".join(map(re.escape, [*sorted(handouts), assignment.name]))
    ours = re.compile(rf"(?i)(?<![^\W_])(?:{words})(?![^\W_])")
    canvas = _canvas_folders(files, ours)
    known = [(file, _from_lms(file, canvas)) for file in files]
    _name_blackboard_users(
        [(f, x[0]) for f, x in known if x and x[0].lms == "blackboard"]
    )
    # Folders that hold everything name nobody, unless nothing else does.
    shared = _common_start(file.parts[:-1] for file, x in known if not x)
    senders: dict[str, Sender] = {}
    for file, found in known:
        if not found:
            top, *below = file.parts[len(shared) :]
            top = top if below and not top.lower().endswith(".zip") else stem(top)
            name = ours.sub("", COPY.sub("", top)).strip(" _-")
            if ANYONES.fullmatch(name):
                # "hw1 (2).ipynb" is another student's, as a browser numbers them.
                inside = top in handouts or (shared and not below and len(files) == 1)
                holder = [source, *shared][-1].removesuffix(".zip")
                name = holder if inside and not COPY.search(top) else top
            found = Sender("file", "", name), ""
        sender, attempt = found
        copies = [int("".join(match)[:9]) for match in COPY.findall(file.path)]
        upload = Upload(file, sender.lms, attempt.zfill(20), max(copies, default=0))
        senders.setdefault(sender.key, sender).uploads.append(upload)
    return list(senders.values())


def stem(name: str) -> str:
    return re.sub(r"(?i)(\.ipynb)?\.\w{1,5}$", "", name)


def _common_start(sequences: Iterable[Sequence[str]]) -> tuple[str, ...]:
    columns = zip(*sequences, strict=False)
    return tuple(x[0] for x in takewhile(lambda x: len(set(x)) == 1, columns))


def _canvas_folders(files: list[File], ours: re.Pattern[str]) -> set[tuple[str, ...]]:
    """Where Canvas named the files: `ann/draft_2027_01_05.ipynb` only looks so."""
    ids = defaultdict(set)
    for file in files:
        for i, part in enumerate(file.parts):
            match = CANVAS.fullmatch(part) if "." in part else None
            name = match and (match["name"] or "anonymous")
            if match and name and not ANYONES.fullmatch(ours.sub("", name)):
                ids[file.parts[:i]].add((name, match["id"]))
    top = _common_start(file.parts[:-1] for file in files)
    sure = {x for x in ids if len(ids[x]) > 1 or x == top[: len(x)]}
    # A later download may hold one student. Canvas calls it submissions.zip.
    known = {pair for x in sure for pair in ids[x]}
    later = {x for x in ids if re.fullmatch(r"(?i)submissions.*\.zip", "".join(x[-1:]))}
    return sure | later | {x for x in ids if ids[x] <= known}


def _from_lms(file: File, canvas: set[tuple[str, ...]]) -> tuple[Sender, str] | None:
    """The sender and the attempt, if an LMS named the file."""
    patterns = {"moodle": MOODLE, "blackboard": BLACKBOARD, "canvas": CANVAS}
    for lms, pattern in patterns.items():
        for i, part in enumerate(file.parts):
            match = pattern.fullmatch(part)
            if match and (lms != "canvas" or file.parts[:i] in canvas):
                said = match.groupdict(default="")
                sender = Sender(lms, said["id"], said.get("name") or said["id"])
                return sender, said.get("attempt", "")
    return None


def _name_blackboard_users(found: list[tuple[File, Sender]]) -> None:
    """Split `Title_username`, though either may hold underscores."""
    title = "_".join(_common_start(x.id.split("_")[:-1] for _, x in found))
    receipts = {}  # the name and the username
    for file, sender in found:
        if re.search(r"_attempt_[\d-]+\.txt$", file.path):
            with contextlib.suppress(Unreadable):
                receipt = RECEIPT.search(file.read()[:500].decode(errors="replace"))
                if receipt and sender.id.endswith(f"_{receipt[2]}"):
                    receipts[sender.id] = receipt[1], receipt[2]
    for _, sender in found:
        username = sender.id.removeprefix(f"{title}_")
        sender.name, sender.id = receipts.get(sender.id, (username, username))
