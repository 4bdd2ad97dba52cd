"""The command line that starts this installation of Engram, whatever the PATH and working folder."""

import sys

OWN_CALL = "ENGRAM_OWN_CALL"
"""Set for a host's program that Engram runs itself, so that no hook takes the call for a conversation."""


def engram_command(*arguments: str) -> list[str]:
    # Without -P, a json.py in the user's project would be imported in place of Python's.
    return [sys.executable, "-P", "-m", "engram", *arguments]
