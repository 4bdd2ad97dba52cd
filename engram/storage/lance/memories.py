"""The table of facts and episodes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lancedb.query import MatchQuery

from engram.domain.record import Record, fingerprint, unpack
from engram.domain.vectors import Vector
from engram.storage.lance.candidates import CANDIDATE_COLUMNS, Candidates, Rarity, Sample
from engram.storage.lance.digest import digest, keywords
from engram.storage.lance.indexes import index_sizes, rebuild_word_indexes, tend_indexes
from engram.storage.lance.schema import vector_field
from engram.storage.lance.table import ROWS_PER_FILE, Table, fetch, id_filters
from engram.storage.lance.where import Where, all_of, equals

_SAMPLE_ROWS = 3_000
_SAMPLES_KEPT = 64
_SMALL_FILES = 8
_NARROW = ["embedded"]
"""For a query that wants row ids alone. Asked for no column, LanceDB takes sixty times as long."""


def tally_of(values: Any) -> Counter[str]:
    """How often each value is in an Arrow column. Of a list, each item counts."""
    counts = pc.value_counts(
        (pc.list_flatten(values) if pa.types.is_list(values.type) else values).drop_null()
    )
    return Counter(dict(zip(counts.field(0).to_pylist(), counts.field(1).to_pylist(), strict=True)))


class Memories(Table):
    """Rows are written by `put` alone, which derives the columns that reads use.

    A query costs LanceDB about 0.1 ms a column, so records are read from `packed`, their JSON. The other
    columns are for filters and scans.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, "memories")
        self._reopened()

    def _reopened(self) -> None:
        schema = self._table.schema  # A crash in `reset_vectors` can leave it without vectors.
        self._dimension = schema.field("vector").type.list_size if "vector" in schema.names else 0
        self._samples: dict[Where, tuple[Sample, int]] = {}
        self._written = 0
        self._settled_files: list[int] = []

    @property
    def dimension(self) -> int:
        return int(self._dimension)

    def select(self, where: Where | None, limit: int | None = None) -> list[Record]:
        packed = self.columns(["packed"], where, limit)["packed"].to_pylist()
        return [unpack(row) for row in packed]

    def get(self, ids: Iterable[str], where: Where | None = None) -> dict[str, Record]:
        return {found.id: found for some in id_filters(ids) for found in self.select(all_of(some, where))}

    def ids(self, where: Where | None, limit: int | None = None) -> list[str]:
        return list(self.columns(["id"], where, limit)["id"].to_pylist())

    def top(self, where: Where, order: Sequence[str], limit: int) -> list[Record]:
        """The rows that are greatest in the `order` columns, without loading the others."""
        keys = self.columns(list({"id", *order}), where).sort_by([(name, "descending") for name in order])
        ids = keys["id"][:limit].to_pylist()
        found = self.get(ids)
        return [found[key] for key in ids if key in found]

    def stored(self, ids: Iterable[str], where: Where) -> set[str]:
        """Those of `ids` whose rows pass `where`."""
        return {key for some in id_filters(ids) for key in self.ids(all_of(some, where))}

    def tally(self, column: str, where: Where) -> Counter[str]:
        return tally_of(self.columns([column], where)[column])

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
                "keywords": keywords(record),
                "digest": digest(record),
                "packed": record.model_dump_json(exclude_none=True),
                "embedded": record.id in vectors,
                "vector": vectors.get(record.id),
            }
            for record in records
        }
        self._upsert(list(rows.values()))
        self._written += len(rows)

    def near(self, vector: Vector, where: Where, limit: int) -> Candidates:
        """The rows closest in meaning. None while the stored vectors are another embedder's size."""
        with self._gate.reading():
            if len(vector) != self._dimension:
                return Candidates.none()
            query = self._table.search(vector, vector_column_name="vector").distance_type("cosine")
            return Candidates(fetch(query, [*CANDIDATE_COLUMNS, "_distance"], where, limit))

    def matching(self, terms: Sequence[str], where: Where, limit: int) -> Candidates:
        """The rows that BM25 ranks highest for any of `terms`, in their text, context or speaker."""
        if not terms:
            return Candidates.none()
        with self._gate.reading():
            query = self._table.search(MatchQuery(" ".join(terms), "keywords"))
            return Candidates(fetch(query, [*CANDIDATE_COLUMNS, "_score"], where, limit))

    def some(self, where: Where, limit: int) -> Candidates:
        return Candidates(self.columns(CANDIDATE_COLUMNS, where, limit))

    def sample(self, where: Where) -> Sample:
        """Of the rows that pass `where`. It is drawn again as they change."""
        sample, stale_at = self._samples.get(where, (None, 0))
        if sample is None or self._written > stale_at:
            written = self._written
            with self._gate.reading():
                query = self._table.search().where(where).select(_NARROW).with_row_id(True).limit(None)
                rows = query.to_arrow()["_rowid"].to_numpy()
                some = rows[:: len(rows) // _SAMPLE_ROWS + 1].tolist()
                drawn = (
                    self._table.take_row_ids(some).select(["keywords", "digest"]).to_arrow() if some else None
                )
            sample = Sample.of(drawn) if drawn else Sample(Rarity([]), frozenset(), {})
            if len(self._samples) >= _SAMPLES_KEPT:
                self._samples.clear()
            self._samples[where] = sample, written + len(rows) // 10
        return sample

    def reset_vectors(self, dimension: int) -> None:
        """Drop every vector, to make room for those of another embedder."""
        with self._writing, self._gate.exclusive():
            self._table.update(values={"embedded": False})
            if "vector" in index_sizes(self._table):
                self._table.drop_index("vector_idx")
            if "vector" in self._table.schema.names:
                self._table.drop_columns(["vector"])
            self._table.add_columns(vector_field(dimension))
            self._dimension = dimension
            self._make_durable()

    def _merge_files(self, *, thorough: bool, leave: Sequence[int] = ()) -> None:
        # Moving an indexed row rewrites every index, so that waits until enough small files have gathered.
        if not thorough and len(self._settled_files) < self._files_allowed():
            leave = self._settled_files
        super()._merge_files(thorough=thorough, leave=leave)
        if thorough:
            rebuild_word_indexes(self._table)
        tend_indexes(self._table)
        addresses = self._table.search().select(_NARROW).with_row_id(True).limit(None).to_arrow()["_rowid"]
        self._settled_files = np.unique(addresses.to_numpy() >> 32).tolist()

    def _files_allowed(self) -> int:
        rows = int(self._table.count_rows())
        return 0 if rows < ROWS_PER_FILE else 2 * rows // ROWS_PER_FILE + _SMALL_FILES
