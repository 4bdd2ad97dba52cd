"""`forget`: shows what would go, asks, and then forgets."""

import shlex
from typing import Annotated

import typer

from engram.base.errors import BadInput, Forbidden
from engram.cli.common import TEXT_CHARS, AsJson, Group, User, confirm, say, say_json, session_of
from engram.client.connection import Connection
from engram.forgetting.preview import Preview
from engram.model import Forgotten
from engram.text.chunks import clip
from engram.text.escape import one_line, printable

commands = typer.Typer()

_SECONDS = 1_800
_ONE_CHOICE = (
    "Say what to forget with ids, or with one of --matching, --record and --all."
    ' For instance: engram forget --matching "my old address"'
)


@commands.command()
def forget(
    ids: Annotated[list[str] | None, typer.Argument(help="Ids of facts or messages.")] = None,
    matching: Annotated[
        str | None, typer.Option(help="Everything that holds this text, in any case.")
    ] = None,
    record: Annotated[str | None, typer.Option(help="Undo this import.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Everything of this user or group.")] = False,
    user: User = None,
    group: Group = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove memories for good, from every file that Engram wrote."""
    choices = {"ids": ids, "matching": matching, "record": record, "all": everything}
    chosen = {name: value for name, value in choices.items() if value}
    if len(chosen) != 1:
        raise BadInput(_ONE_CHOICE)
    body, connection = {"session": session_of(user, group), **chosen}, Connection(timeout=_SECONDS)
    if dry_run or not yes:
        try:
            preview = connection.ask(Preview, "POST", "/forget/preview", json=body)
        except Forbidden:
            raise BadInput(
                "This token gets no preview, so nothing was forgotten. Add --yes to go on."
            ) from None
        if dry_run and as_json:
            say_json(preview)
        else:
            typer.echo(printable(_described(preview)), err=as_json)
        if dry_run:
            return
        confirm("Forget this for good?", "Nothing was forgotten.")
    forgotten = connection.ask(Forgotten, "POST", "/v1/forget", json=body)
    if as_json:
        say_json(forgotten)
    else:
        say("\n".join([f"Forgot {_counted(forgotten)}.", *_files(forgotten), forgotten.note]))
        if forgotten.related:
            whose = "".join(f" --{k} {shlex.quote(v)}" for k, v in (("user", user), ("group", group)) if v)
            more = " ".join(memory.id for memory in forgotten.related)
            say("\n".join([*_related(forgotten), f"To forget them too: engram forget {more}{whose}"]))


def _described(preview: Preview) -> str:
    lines = [f"This would forget {_counted(preview)} of {one_line(preview.scope)}."]
    for loss in preview.losses:
        lines.append(f"  {'fact' if loss.kind == 'fact' else 'message'}: {one_line(loss.text)}")
        if loss.kept:
            lines.append(f"    this stays: {one_line(loss.kept)}")
    if more := preview.facts + preview.episodes - len(preview.losses):
        lines.append(f"  and {more} more")
    return "\n".join([*lines, *_related(preview), *_files(preview)])


def _counted(forgotten: Forgotten) -> str:
    counts = ((forgotten.facts, "fact"), (forgotten.episodes, "message"))
    return " and ".join(f"{count} {noun}{'s' * (count != 1)}" for count, noun in counts)


def _related(forgotten: Forgotten) -> list[str]:
    lines = [f"  {each.id}: {clip(one_line(each.text), TEXT_CHARS)}" for each in forgotten.related]
    return ["These stay, and are earlier versions or say much the same:", *lines] if lines else []


def _files(forgotten: Forgotten) -> list[str]:
    heading = "These files of yours still hold the text, and Engram does not edit them:"
    return [heading, *(f"  {one_line(path)}" for path in forgotten.files)] if forgotten.files else []
