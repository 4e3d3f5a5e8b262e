"""Turn chapters into an assignment. See docs/grading.md. Read in this order:

format.py       what an assignment records, and all that grading knows of it
release.py      the command: choose exercises, and write the notebooks
markdown.py     their text, without MyST
nbgrader.py     the same notebooks, for nbgrader
"""
