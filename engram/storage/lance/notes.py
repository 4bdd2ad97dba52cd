"""The table of notes."""

import json
from collections.abc import Iterable

from engram.domain.note import Note, NoteKind
from engram.storage.lance.table import Table
from engram.storage.lance.where import Where, equals


class Notes(Table):
    def select(self, where: Where | None) -> list[Note]:
        rows = self.columns(list(Note.model_fields), where).to_pylist()
        return [Note(**row | {"reasons": json.loads(row["reasons"] or "[]")}) for row in rows]

    def get(self, kind: NoteKind, key: str) -> Note | None:
        return next(iter(self.select(equals(kind=kind, key=key))), None)

    def put(self, notes: Iterable[Note]) -> None:
        rows = {note.id: note.model_dump() for note in notes}
        self._upsert([row | {"id": key, "reasons": json.dumps(row["reasons"])} for key, row in rows.items()])
