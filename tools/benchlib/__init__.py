"""The parts of tools/bench. They need only Python's standard library."""


class BenchError(Exception):
    """A problem to tell the user about, without a traceback."""
