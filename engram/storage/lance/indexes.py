"""Which indexes the table of memories has at which size."""

from typing import Any

from lancedb.index import FTS, Bitmap, BTree, IvfSq, LabelList

KEYWORD_INDEX = FTS(
    # The column holds finished terms: see engram/text/terms.py.
    base_tokenizer="whitespace",
    lower_case=False,
    stem=False,
    remove_stop_words=False,
    ascii_folding=False,
    max_token_length=None,
)
INDEXED_FROM_ROWS = 2_000
"""Below this, a scan is as quick as an index, and finds every neighbour."""
_SCALAR = {
    **dict.fromkeys(["id", "thread", "fingerprint", "happened_on"], BTree),
    **dict.fromkeys(["scope", "agent", "agent_only", "project", "kind", "type", "status"], Bitmap),
    "tags": LabelList,
}
_ROWS_PER_PARTITION = 2_000
_VECTOR_SEGMENTS = 4


def index_sizes(table: Any) -> dict[str, int]:
    """The number of segments in each indexed column's index."""
    return {index.columns[0]: index.num_segments for index in table.list_indices()}


def rebuild_word_indexes(table: Any) -> None:
    """An index that is only updated keeps, compressed, the words of a file whose rows were all deleted."""
    table.create_index("keywords", config=KEYWORD_INDEX, replace=True)
    if "tags" in index_sizes(table):
        table.create_index("tags", config=LabelList(), replace=True)


def tend_indexes(table: Any) -> None:
    """Build what the table has grown to need."""
    if table.count_rows() < INDEXED_FROM_ROWS:
        return
    segments = index_sizes(table)
    for column in _SCALAR.keys() - segments.keys():
        table.create_index(column, config=_SCALAR[column]())
    # Each update adds a segment that every query must visit. Building anew also fits the partitions to
    # what is stored by now.
    if not 0 < segments.get("vector", 0) <= _VECTOR_SEGMENTS:
        vectors = table.count_rows("embedded")
        if vectors >= INDEXED_FROM_ROWS:
            config = IvfSq(distance_type="cosine", num_partitions=vectors // _ROWS_PER_PARTITION)
            table.create_index("vector", config=config)
