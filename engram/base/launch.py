"""The command line that starts this installation of Engram, whatever the PATH and working folder."""

import sys


def engram_command(*arguments: str) -> list[str]:
    # Without -P, a json.py in the user's project would be imported in place of Python's.
    return [sys.executable, "-P", "-m", "engram", *arguments]
