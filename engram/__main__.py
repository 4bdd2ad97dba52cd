"""The `engram` command."""

import io
import sys

from engram.base.errors import EngramError
from engram.hosts.coding.agents import AGENTS


def main() -> None:
    # The hook runs at every prompt, so it skips the command line's imports.
    if len(sys.argv) == 3 and sys.argv[1] == "hook" and sys.argv[2] in AGENTS:
        from engram.hosts.coding.hook import main as hook

        hook(AGENTS[sys.argv[2]])
        return
    from engram.cli.app import app
    from engram.text.escape import printable

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A memory may be in a script that the locale lacks.
    try:
        app(prog_name="engram")
    except EngramError as error:
        sys.exit(printable(str(error)))
    except OSError as error:
        name, cause = error.filename or "A file or the output", error.strerror or error
        sys.exit(printable(f"{name} could not be used: {cause}. Check it and try again."))


if __name__ == "__main__":
    main()
