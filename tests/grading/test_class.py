"""Archives, rosters, marks by hand and reruns."""

import csv
import io
import os
import subprocess
import sys
import time
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgcourse.grading import files, marks, roster, senders, store, tables
from pgcourse.grading.student import Grader
from pgcourse.refusal import Refusal


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


def write(folder, members):
    for name, data in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def grade_zip(hw, tmp_path, members, listed=None):
    write(tmp_path, {"in.zip": zipped(members), "roster.csv": listed or ""})
    before = (tmp_path / "in.zip").read_bytes()
    roster_file = tmp_path / "roster.csv" if listed else None
    rows = hw.grade(tmp_path / "in.zip", tmp_path / "out", roster_file=roster_file)
    assert (tmp_path / "in.zip").read_bytes() == before
    upload = (tmp_path / "out/lms-import.csv").read_text(encoding="utf-8").splitlines()
    return {name: (row["total"], row["status"]) for name, row in rows.items()}, upload


@pytest.fixture
def most(hw):
    return f"{hw.assignment.points:g}"


def test_canvas(hw, tmp_path, most):
    members = {
        "núñezjosé_11_900_my homework.ipynb": hw.data("student"),
        "núñezjosé_LATE_11_1000_my homework-1.ipynb": hw.data(),
        "leeann_12_901_work.zip": zipped(
            {f"a/{hw.file}": hw.data(), "__MACOSX/x.ipynb": ""}
        ),
        "roepat_14_text.html": "<p>Sorry</p>",
        "leeann_99_902_x.ipynb": hw.data(),
    }
    listed = (
        "Student,ID,SIS User ID,SIS Login ID,Section,hw1 (77)\n"
        "    Points Possible,,,,,6\n"
        '"Núñez, José",11,007,jn,A,\n"Lee, Ann",12.0,008,al,A,\n'
        '"Lee, Ann",13,009,al2,B,\n"Roe, Pat",14,010,pr,B,\n'
    )
    rows, upload = grade_zip(hw, tmp_path, members, listed)
    assert rows == {
        "Núñez, José": (most, "graded"),
        "Lee, Ann (al)": (most, "graded"),
        "Lee, Ann (al2)": ("", "missing"),
        "Roe, Pat": ("", "unreadable: not a notebook"),
        "leeann": (most, "unmatched: not on the roster"),
    }
    assert upload[:3] == [
        "Student,ID,SIS User ID,SIS Login ID,Section,hw1 (77)",
        f"Points Possible,,,,,{most}",
        f'"Núñez, José",11,007,jn,A,{most}',
    ]
    assert len(upload) == 4


def test_moodle(hw, tmp_path, most):
    members = {
        "Zoë van Dijk_31_assignsubmission_file_/x.ipynb": hw.data(),
        "Zoë van Dijk_31_assignsubmission_onlinetext_/onlinetext.html": "Hello",
        "Bo Li_32_assignsubmission_file_x.ipynb": hw.data("student"),
    }
    rows, upload = grade_zip(hw, tmp_path, members)
    assert rows == {"Zoë van Dijk": (most, "graded"), "Bo Li": ("0", "graded")}
    assert upload == [
        "Identifier,Full name,Grade,Last modified (grade)",
        "Participant 32,Bo Li,0,",
        f"Participant 31,Zoë van Dijk,{most},",
    ]


def test_blackboard_counts_the_latest_attempt_even_if_worse(hw, tmp_path, most):
    wrong = hw.data().replace(b"def ", b"deff ")
    members = {
        "HW_1_j_doe_attempt_2027-01-02-10-00-00.txt": "Name: Jo Doe (j_doe)\n",
        "HW_1_j_doe_attempt_2027-01-02-10-00-00_z.ipynb": hw.data(),
        "HW_1_j_doe_attempt_2027-01-03-09-00-00_a.ipynb": wrong,
        "HW_1_kim_attempt_2027-01-02-11-00-00_a.ipynb": hw.data(),
    }
    rows, upload = grade_zip(hw, tmp_path, members)
    first = f"{hw.questions[0].points:g}"
    assert rows == {"Jo Doe": (first, "graded"), "kim": (most, "graded")}
    assert upload == ['"Username","hw1"', f'"j_doe","{first}"', f'"kim","{most}"']


def test_a_folder_with_resubmissions(hw, tmp_path, most):
    members = {
        "Zoë B.ipynb": hw.data("student"),
        "Zoë B (1).ipynb": hw.data(),
        "cy/old.ipynb": hw.data("student"),
        "cy/new.ipynb": hw.data(),
        "cy/.ipynb_checkpoints/x.ipynb": "",
        "group/ann.ipynb": hw.data("student"),
        "group/bob.ipynb": hw.data(),
    }
    write(tmp_path / "in", members)
    for old in ("cy/old", "group/bob"):
        os.utime(tmp_path / f"in/{old}.ipynb", (0, 0))
    (tmp_path / "in/link.ipynb").symlink_to(hw.folder / "instructor" / hw.file)
    rows = hw.grade(tmp_path / "in", tmp_path / "in/out")
    assert [rows[name]["total"] for name in ("Zoë B", "cy", "link")] == [most, most, ""]
    assert rows["cy"]["status"] == "graded"
    assert rows["group"]["status"].startswith("review")
    assert hw.grade(tmp_path / "in", tmp_path / "in/out") == rows


def test_one_notebook(hw, tmp_path, most):
    write(tmp_path, {"ann.ipynb": hw.data()})
    assert hw.grade(tmp_path / "ann.ipynb", tmp_path / "out")["ann"]["total"] == most


def test_limits_on_archives(hw, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE", 10**5)
    monkeypatch.setattr(files, "MAX_INNER_ARCHIVE", 2**20)
    members = {
        "../up.ipynb": hw.data(),
        "big.ipynb": b" " * 10**6,
        "bomb.zip": zipped({"a.ipynb": bytes(2**21)}),
        "deep.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.ipynb": ""})})}),
        "torn.zip": b"PK",
    }
    rows, _ = grade_zip(hw, tmp_path, members)
    assert {name: status.split(":")[0] for name, (_, status) in rows.items()} == {
        **dict.fromkeys(["up", "big", "bomb", "deep"], "refused"),
        "torn": "unreadable",
    }
    assert not list(tmp_path.parent.glob("up.ipynb"))
    monkeypatch.setattr(files, "MAX_ARCHIVE", 10**5)
    with pytest.raises(Refusal, match="unpacks to more than"):
        grade_zip(hw, tmp_path, members)


def test_names_stay_text(hw, tmp_path):
    listed = "name,id\n=1+1,ann\n<b>x</b>,bob\n"
    rows, upload = grade_zip(
        hw, tmp_path, {"ann.ipynb": hw.data(), "bob.ipynb": ""}, listed
    )
    assert list(rows) == ["'=1+1", "<b>x</b>"]
    assert upload[1].startswith("'=1+1,")
    assert {row["student"] for row in hw.table(tmp_path / "out/marks.csv")} == set(rows)
    pages = [p.read_text(encoding="utf-8") for p in tmp_path.glob("out/**/*.html")]
    assert not any("<b>x" in page for page in pages)
    assert sum("&lt;b&gt;x&lt;/b&gt;" in page for page in pages) == 2


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.text("=+-@',;\"\n é1a", min_size=1).map(str.strip).filter(lambda x: x[:1] != "'")
)
def test_any_comment_survives_a_round_trip(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    store.save(path, "\ufeff" + tables.render([["key", "comment"], ["k", text]]))
    assert tables.read(path, lambda row: "key" in row, "") == (
        ["key", "comment"],
        [["k", text]],
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Name,ID\nJosé Núñez,007\n", "utf-8-sig"),
        (
            "Class;\r\n\r\nlast_name;First Name;ID\r\nNúñez;José;007\r\n;;\r\n",
            "cp1252",
        ),
        ("Full name\tID number\nJosé  Núñez \t007\n", "utf-16"),
    ],
)
def test_rosters_as_spreadsheets_save_them(tmp_path, text, encoding):
    (tmp_path / "r.csv").write_bytes(text.encode(encoding))
    found = roster.read(tmp_path / "r.csv")
    assert [(student.name, student.ids) for student in found] == [
        ("José Núñez", ["007"])
    ]


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("hw1_nunez_jose.ipynb", "José Núñez"),
        ("final Jose Nunez (2).ipynb", "José Núñez"),
        ("al22/Untitled.ipynb", "Ann Lee (2)"),
        ("Ann Lee al22.ipynb", "Ann Lee (2)"),
        ("Ann Lee.ipynb", None),
        ("leeann_50_60_x.ipynb", None),
        ("nunezjose_1_60_x.ipynb", None),  # Canvas's 1 is Ann's number on this roster
        ("Ann Lee_2_assignsubmission_file/x.ipynb", None),
        ("Jose Nunez and al22.ipynb", None),
        ("Jos Nunez.ipynb", None),
    ],
)
def test_never_guesses(hw, tmp_path, path, owner):
    listed = (
        "name,id,email\nAnn Lee,1,al11@x.edu\nAnn Lee,2,al22@x.edu\nJosé Núñez,3,\n"
    )
    write(tmp_path, {"r.csv": listed})
    found = senders.group([files.File(tuple(path.split("/")))], hw.assignment, "in")
    students = roster.enrol(found, roster.read(tmp_path / "r.csv"))
    (student,) = [student for student in students if student.senders]
    assert (None if student.unmatched else student.name) == owner


def enter(hw, path, exercise, **cells):
    """Edit marks.csv, and save it as a European spreadsheet does."""
    rows = hw.table(path)
    rows = [row | cells if row["exercise"] == exercise else row for row in rows]
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.DictWriter(
            stream, list({k: 0 for r in rows for k in r}), delimiter=";"
        )
        writer.writeheader()
        writer.writerows(rows)


def test_a_grade_that_the_lms_could_not_place_is_named(hw, tmp_path):
    members = {"Bo Li_32_assignsubmission_file_x.ipynb": hw.data()}
    listed = "name,username\nBo Li,bo\nAnn Lee,ann\n"
    grade_zip(hw, tmp_path, members, listed)
    assert "Moodle id" not in str(hw.summary)
    for id in hw.ids:
        enter(hw, tmp_path / "out/marks.csv", id, mark="1")
        rows, _ = grade_zip(hw, tmp_path, members, listed)
    assert rows["Ann Lee"] == ("3", "graded")
    assert "no Moodle id for Ann Lee" in str(hw.summary)
    assert "id for Bo Li" not in str(hw.summary)


def test_marks_by_hand_survive(written_hw, tmp_path):
    hw, out = written_hw, tmp_path / "out"
    essay, inbox = hw.questions[3], write(tmp_path / "in", {"ann.ipynb": hw.data()})
    assert hw.grade(inbox, out)["ann"]["status"] == f"review: {essay.id}"
    waiting = hw.table(out / "marks.csv")[0]
    assert waiting["exercise"] == essay.id and len(waiting["answer"]) > 100
    enter(
        hw, out / "marks.csv", essay.id, mark="0,5", comment="- Très <i>bien", by="TA"
    )

    write(tmp_path, {"r.csv": "name,username\nAnn Lee,ann\n"})
    for options in ({}, {"roster_file": tmp_path / "r.csv"}):
        (row,) = hw.grade(inbox, out, **options).values()
        assert float(row["total"]) == hw.assignment.points - essay.points + 0.5
        assert row["status"] == "graded"
        (page,) = (out / "feedback").iterdir()
        assert "- Très &lt;i&gt;bien" in page.read_text(encoding="utf-8")

    # Through a run without her, and then a new answer.
    hw.grade(write(tmp_path / "late", {"bob.ipynb": ""}), out)
    row = hw.grade(write(inbox, {"ann.ipynb": hw.data("student")}), out)["ann"]
    assert (row[essay.id], row["status"]) == ("0.5", f"review: {essay.id}")
    assert hw.table(out / "marks.csv")[0]["by"] == "TA"

    enter(hw, out / "marks.csv", essay.id, mark="50")
    before = (out / "marks.csv").read_bytes()
    with pytest.raises(Refusal, match="'50' is not a number from 0"):
        hw.grade(inbox, out)
    assert (out / "marks.csv").read_bytes() == before


@pytest.mark.parametrize("added", ["mark", "Mark", "COMMENT", "Grader", ",", "by,by"])
def test_an_empty_column_erases_no_other(hw, tmp_path, added):
    text = f"student,exercise,mark,comment,grader,,by,{added}\n"
    text += f"ann,{hw.ids[0]},1,Good,wrong,a note,TA\n"
    (row,) = marks.read(write(tmp_path, {"m.csv": text}) / "m.csv", hw.assignment)
    kept = [row[name] for name in ("mark", "comment", "grader", "", "by")]
    assert kept == ["1", "Good", "wrong", "a note", "TA"]


@pytest.mark.parametrize("added", ["Mark", "comment", "Grader", "", "by"])
def test_two_filled_columns_of_one_name_are_refused(hw, tmp_path, added):
    text = f"student,exercise,mark,comment,grader,,by,{added}\n"
    text += f"ann,{hw.ids[0]},1,Good,wrong,a note,TA,0\n"
    inbox = write(tmp_path / "in", {"ann.ipynb": ""})
    out = write(tmp_path / "out", {"marks.csv": text})
    with pytest.raises(Refusal, match=f"two columns .*{added.lower()!r}"):
        hw.grade(inbox, out)
    assert (out / "marks.csv").read_text() == text


def test_no_page_of_an_earlier_run_is_left(hw, tmp_path):
    inbox, out = write(tmp_path / "in", {"ann lee.ipynb": ""}), tmp_path / "out"
    hw.grade(inbox, out)
    write(out, {"feedback/mine.html": "The instructor's own."})
    listed = write(tmp_path, {"r.csv": "name\nAnn Lee\n"}) / "r.csv"
    hw.grade(inbox, out, roster_file=listed)
    pages = {path.name for path in (out / "feedback").iterdir()}
    assert pages == {"Ann-Lee.html", "mine.html"}


def test_a_rerun_notices_that_canvas_named_the_files(hw, tmp_path):
    """Among plain files the worse one may be a classmate's. In Canvas it is a draft."""
    draft = hw.data().replace(b"return ", b"return None and ")
    members = {"a/leeann_1_5_draft.ipynb": draft, "a/leeann_1_6_final.ipynb": hw.data()}
    inbox, out = write(tmp_path / "in", members | {"bob.ipynb": ""}), tmp_path / "out"
    os.utime(inbox / "a/leeann_1_5_draft.ipynb", (0, 0))
    assert "has other answers" in hw.grade(inbox, out)["a"]["status"]
    write(inbox, {"a/roepat_2_7_x.ipynb": ""})
    assert hw.grade(inbox, out)["leeann"]["status"] == "graded"


def test_an_edited_gradebook_is_kept(hw, tmp_path):
    inbox, out = write(tmp_path / "in", {"ann.ipynb": ""}), tmp_path / "out"
    hw.grade(inbox, out)
    hw.grade(inbox, out)
    assert not list(out.glob("edited*"))
    write(out, {"grades.csv": "mine"})
    hw.grade(inbox, out)
    assert [path.read_text() for path in out.glob("edited*")] == ["mine"]


def test_resumes_after_being_killed(hw, tmp_path, monkeypatch, most):
    inbox = write(tmp_path / "in", {f"s{i}.ipynb": hw.data() for i in range(6)})
    out = tmp_path / "out"
    command = [
        sys.executable,
        "-m",
        "pgcourse",
        "grade",
        hw.folder,
        inbox,
        "--out",
        out,
    ]
    command += ["--jobs", "1", "--patience", "0.4", "--memory", "1024"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and len(list(out.glob(".graded/*.json"))) < 2:
            time.sleep(0.01)
        process.kill()
    done, graded, real = len(list(out.glob(".graded/*.json"))), [], Grader._grade
    monkeypatch.setattr(Grader, "_grade", lambda *a: graded.append(1) or real(*a))
    assert [row["total"] for row in hw.grade(inbox, out).values()] == [most] * 6
    assert done >= 2 and len(graded) == 6 - done


@pytest.mark.parametrize(
    "paths",
    [
        ["ann/draft_2027_01_05.ipynb", "bob/draft_2027_01_05.ipynb"],
        ["hw1_2027_01_ann.ipynb", "hw1_2027_01_bob.ipynb"],
        ["all/hw1.ipynb", "all/hw1 (1).ipynb"],
        ["all/hw1.ipynb", "all/Untitled.ipynb"],
        ["student-1.ipynb", "student-2.ipynb"],
        ["all.zip/leeann_1_5_x.ipynb", "all.zip/leeann_2_6_x.ipynb"],
        ["anon_a1B2c_5_x.ipynb", "LATE_anon_a1B2d_6_x.ipynb"],
    ],
)
def test_two_students_are_never_merged(hw, paths):
    found = [files.File(tuple(path.split("/"))) for path in paths]
    assert len(senders.group(found, hw.assignment, "in")) == 2


def test_a_better_file_beside_the_latest_asks_for_review(hw, tmp_path):
    draft = hw.data().replace(b"def ", b"deff ")
    members = {"leeann_1_5_final.ipynb": hw.data(), "leeann_1_6_draft.ipynb": draft}
    rows, _ = grade_zip(hw, tmp_path, members)
    assert rows["leeann"][1] == f"review: {hw.ids[1]}, {hw.ids[2]}"


def test_a_blank_handout_beside_the_work_is_passed_over(hw, tmp_path, most):
    both = zipped({hw.file: hw.data("student"), f"Copy of {hw.file}": hw.data()})
    members = {"leeann_1_5_a.zip": both, "roepat_2_6_a.ipynb": hw.data()}
    members["roepat_2_7_a-1.ipynb"] = hw.data("student")  # a later attempt
    rows, _ = grade_zip(hw, tmp_path, members)
    assert rows["leeann"] == (most, "graded")
    assert rows["roepat"][1].startswith("review")


def test_a_last_attempt_with_no_notebook_asks_for_review(hw, tmp_path, most):
    members = {
        "HW_kim_attempt_2027-01-02-11-00-00_a.ipynb": hw.data(),
        "HW_kim_attempt_2027-01-03-11-00-00_a.py": "",
    }
    rows, _ = grade_zip(hw, tmp_path, members)
    assert rows == {"kim": (most, "review: the latest attempt has no notebook")}


def owners(hw, tmp_path, paths, listed):
    write(tmp_path, {"r.csv": listed})
    found = [files.File(tuple(path.split("/"))) for path in paths]
    students = roster.enrol(
        senders.group(found, hw.assignment, "in"), roster.read(tmp_path / "r.csv")
    )
    found = {u.file.path: s.name for s in students for u in s.uploads}
    return [found[path] for path in paths]


def test_a_late_download_of_one_student(hw, tmp_path):
    paths = ["all.zip/a_1_5_x.ipynb", "all.zip/b_2_6_x.ipynb"]
    paths += ["submissions (1).zip/c_LATE_3_7_x.ipynb", "late/a_LATE_1_8_x.ipynb"]
    listed = "Student,ID,SIS Login ID,Section\nAnn,1,,\nBob,2,,\nCy,3,,\n"
    assert owners(hw, tmp_path, paths, listed) == ["Ann", "Bob", "Cy", "Ann"]


def test_a_folder_of_several_students_is_taken_apart(hw, tmp_path):
    paths = ["A/Ann Lee/x.ipynb", "A/bob_ray.ipynb", "A/x.ipynb", "Di/Bob Ray.ipynb"]
    found = owners(hw, tmp_path, paths, "name\nAnn Lee\nBob Ray\n")
    assert found == ["Ann Lee", "Bob Ray", "A", "Di"]


def test_marking_an_essay_settles_no_doubt_about_files(written_hw, tmp_path):
    hw, out = written_hw, tmp_path / "out"
    inbox = write(tmp_path / "in", {"ann.ipynb": hw.data(), "ann (1).ipynb": "{"})
    hw.grade(inbox, out)
    enter(hw, out / "marks.csv", hw.ids[3], mark="1")
    assert "cut short" in hw.grade(inbox, out)["ann"]["status"]
    assert "cut short" in hw.table(out / "marks.csv")[0]["grader"]
    enter(hw, out / "marks.csv", hw.ids[0], mark="1")
    assert hw.grade(inbox, out)["ann"]["status"] == "graded"


def test_a_mark_follows_a_renamed_file(hw, tmp_path):
    inbox, out = write(tmp_path / "in", {"ann lee.ipynb": ""}), tmp_path / "out"
    listed = write(tmp_path, {"r.csv": "name\nAnn Lee\n"}) / "r.csv"
    hw.grade(inbox, out, roster_file=listed)
    enter(hw, out / "marks.csv", hw.ids[0], mark="1")
    (inbox / "ann lee.ipynb").rename(inbox / "ann lee final.ipynb")
    assert hw.grade(inbox, out, roster_file=listed)["Ann Lee"]["total"] == "1"


@pytest.mark.parametrize(
    ("file", "listed"),
    [
        ("A_1_assignsubmission_file/x", 'Identifier,Maximum Grade\nP 1,"100,00"'),
        (
            "a_1_5_x",
            "Student,ID,SIS Login ID,Section,hw1 (7)\nPoints Possible,,,,100.00\nA,1",
        ),
        (
            "HW_a_attempt_2027-01-02-11-00-00_x",
            "Username,Last Access,hw1 [Total Pts: 100 Score] |7\na",
        ),
    ],
)
def test_the_import_is_on_the_gradebooks_scale(hw, tmp_path, file, listed):
    _, upload = grade_zip(hw, tmp_path, {f"{file}.ipynb": hw.data()}, listed)
    assert "100" in next(csv.reader(upload[-1:]))
    assert "out of 100" in " ".join(hw.summary)
