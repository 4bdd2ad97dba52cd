"""`engram doctor`."""

import sys

import typer

from engram.base.home import Home
from engram.cli.common import AsJson, say, say_json

commands = typer.Typer()


@commands.command()
def doctor(as_json: AsJson = False) -> None:
    """Check the whole chain from the host to the stores. Each failure comes with its fix."""
    from engram.hosts.doctor import check_everything

    checks = []
    for check in check_everything(Home.find()):
        checks.append(check)
        if not as_json:
            say(f"{check.result:<8} {check.name}: {check.detail}")
            if check.fix:
                say(f"{'':<8} Fix: {check.fix}")
    failures = dict.fromkeys(check.name for check in checks if check.result == "failed")
    if as_json:
        say_json({"ok": not failures, "checks": checks})
    if failures:
        sys.exit(f"Failed: {', '.join(failures)}. Apply the fixes shown, then run `engram doctor` again.")
