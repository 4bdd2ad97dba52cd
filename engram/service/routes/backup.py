"""What `engram export` and `engram import` ask of a running service."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from engram.operations.backup.export import snapshot
from engram.operations.backup.form import CONTENTS_HEADER, Contents, ImportRequest
from engram.operations.backup.restore import restore
from engram.service.status import TheEngine

router = APIRouter(prefix="/backup", include_in_schema=False)

_CHUNK_BYTES = 1 << 20


@router.get("/export")
def export_home(engine: TheEngine) -> StreamingResponse:
    file, contents = snapshot(engine)
    headers = {CONTENTS_HEADER: contents.model_dump_json()}
    return StreamingResponse(_chunks(file), media_type="application/jsonl", headers=headers)


@router.post("/import")
def import_home(engine: TheEngine, request: ImportRequest) -> Contents:
    return restore(engine, Path(request.path))


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
