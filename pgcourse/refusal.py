"""The error that `release` and `grade` show as a message, with no traceback."""


class Refusal(Exception):
    """A command cannot go on. The message gives the cause, and what to do."""
