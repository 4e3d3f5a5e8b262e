"""Grade submissions. See docs/grading.md. Read in this order:

batch.py        the command, which takes every step below

Who handed in what
files.py        the files, inside folders and archives
senders.py      who sent each, going by its name
roster.py       which student on the class list that is

One student's verdicts
student.py      which of their notebooks counts
notebook.py     its cells
statements.py   their statements, and the names that each touches
layout.py       where an exercise's answer is
plans.py        which statements to run for it
judging.py      try each plan, and compare the outcome with the oracle

Running a plan
sandbox.py      the grader's side
worker.py       the confined side, where alone a student's code runs
bubblewrap.py   what that side can see

The results
scores.py       points and statuses
marks.py        marks.csv, which the instructor edits
gradebook.py    grades.csv and lms-import.csv
pages.py        feedback and the report, from templates/

Throughout, tables.py reads and writes CSV, and store.py keeps finished work.
"""
