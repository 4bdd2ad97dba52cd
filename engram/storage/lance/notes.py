"""The table of notes."""

from collections.abc import Iterable

from engram.domain.note import Note, NoteKind
from engram.storage.lance.table import Table
from engram.storage.lance.where import Where, equals


class Notes(Table):
    def select(self, where: Where | None) -> list[Note]:
        return [Note(**row) for row in self.columns(list(Note.model_fields), where).to_pylist()]

    def get(self, kind: NoteKind, key: str) -> Note | None:
        return next(iter(self.select(equals(kind=kind, key=key))), None)

    def put(self, notes: Iterable[Note]) -> None:
        self._upsert(list({note.id: {"id": note.id, **note.model_dump()} for note in notes}.values()))
