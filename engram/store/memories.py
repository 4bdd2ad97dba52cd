"""The table of facts and episodes."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from lancedb.query import MatchQuery

from engram.embed.types import Vector
from engram.store.record import Record, fingerprint
from engram.store.schema import vector_field
from engram.store.table import Table, id_filters
from engram.store.where import Where, all_of, equals

RECORD_COLUMNS = list(Record.model_fields)


class Memories(Table):
    def select(self, where: Where | None, limit: int | None = None) -> list[Record]:
        return [Record(**row) for row in self.columns(RECORD_COLUMNS, where, limit).to_pylist()]

    def get(self, ids: Iterable[str], where: Where | None = None) -> dict[str, Record]:
        return {found.id: found for some in id_filters(ids) for found in self.select(all_of(some, where))}

    def ids(self, where: Where | None, limit: int | None = None) -> list[str]:
        return list(self.columns(["id"], where, limit)["id"].to_pylist())

    def top(self, where: Where, order: Sequence[str], limit: int) -> list[Record]:
        """The rows that are greatest in the `order` columns, without loading the others."""
        keys = self.columns(["id", *order], where).sort_by([(name, "descending") for name in order])
        ids = keys["id"][:limit].to_pylist()
        found = self.get(ids)
        return [found[key] for key in ids if key in found]

    def vectors(self, ids: Iterable[str]) -> dict[str, Vector]:
        return {
            row["id"]: np.asarray(row["vector"], dtype=np.float32)
            for some in id_filters(ids)
            for row in self.columns(["id", "vector"], all_of(some, equals(embedded=True))).to_pylist()
        }

    def put(self, records: Iterable[Record], vectors: Mapping[str, Vector]) -> None:
        """Insert or replace whole rows, in one commit. A row without a vector is not embedded."""
        rows = {
            record.id: {
                **record.model_dump(),
                "fingerprint": fingerprint(record.text),
                "embedded": record.id in vectors,
                "vector": vectors.get(record.id),
            }
            for record in records
        }
        self._upsert(list(rows.values()))

    def nearest(self, vector: Vector, where: Where, limit: int) -> list[tuple[Record, float]]:
        """Records with their cosine to `vector`, best first."""
        with self._gate.reading():
            query = self._table.search(vector, vector_column_name="vector").distance_type("cosine")
            rows = query.where(where).select([*RECORD_COLUMNS, "_distance"]).limit(limit).to_list()
        distances = [row.pop("_distance") for row in rows]
        return [(Record(**row), 1 - distance) for row, distance in zip(rows, distances, strict=True)]

    def matching(self, words: str, column: str, where: Where, limit: int) -> list[tuple[Record, float]]:
        """Records with their BM25 score, best first."""
        with self._gate.reading():
            query = self._table.search(MatchQuery(words, column))
            rows = query.where(where).select([*RECORD_COLUMNS, "_score"]).limit(limit).to_list()
        scores = [row.pop("_score") for row in rows]
        return [(Record(**row), score) for row, score in zip(rows, scores, strict=True)]

    def reset_vectors(self, dimension: int) -> None:
        """Drop every vector, to make room for those of another embedder."""
        with self._writing, self._gate.exclusive():
            self._table.update(values={"embedded": False})
            if "vector" in self._table.schema.names:
                self._table.drop_columns(["vector"])
            self._table.add_columns(vector_field(dimension))
