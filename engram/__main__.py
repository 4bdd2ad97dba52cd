"""The `engram` command."""

import sys

from engram.errors import EngramError


def main() -> None:
    if sys.argv[1:] == [
        "hook",
        "claude-code",
    ]:  # It runs at every prompt, so it skips the command line's imports.
        from engram.hosts.claude_code.hook import main as hook

        hook()
        return
    from engram.cli.app import app
    from engram.text.escape import printable

    try:
        app(prog_name="engram")
    except EngramError as error:
        sys.exit(printable(str(error)))
    except OSError as error:
        sys.exit(
            printable(
                f"{error.filename or 'A file'} could not be used: {error.strerror}. Check it and try again."
            )
        )


if __name__ == "__main__":
    main()
