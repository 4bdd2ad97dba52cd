"""Finds the current branch of a transcript, in which a rewind leaves the abandoned turns behind."""

from collections.abc import Sequence
from typing import NamedTuple


class Node(NamedTuple):
    id: str | None
    parent: str | None
    starts_turn: bool


def on_live_branch(nodes: Sequence[Node]) -> list[bool]:
    """For each node, whether its turn leads to the newest turn of its tree.

    Turns are kept or dropped whole: parallel tool calls fork the tree within a turn. A node whose parent is
    not in the file starts a tree of its own, so a broken link loses nothing.
    """
    position: dict[str | None, int] = {}
    turn_of: list[int | None] = []
    root_of: list[int] = []
    earlier_turn: dict[int, int | None] = {}
    newest_turn: dict[int, int] = {}
    for index, node in enumerate(nodes):
        parent = position.get(node.parent) if node.parent else None
        turn = None if parent is None else turn_of[parent]
        root_of.append(index if parent is None else root_of[parent])
        if node.starts_turn:
            earlier_turn[index], turn = turn, index
            newest_turn[root_of[index]] = index
        turn_of.append(turn)
        position[node.id] = index
    live: set[int | None] = {None}
    for newest in newest_turn.values():
        turn = newest
        while turn is not None:
            live.add(turn)
            turn = earlier_turn[turn]
    return [turn in live for turn in turn_of]
