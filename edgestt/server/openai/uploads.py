"""Read a multipart form within limits. Its file goes to disk."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from http import HTTPStatus

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from edgestt.server.listening import Limits
from edgestt.server.openai.errors import ApiError, invalid
from edgestt.server.openai.storage import Storage, StoredFile

MOST_FIELDS = 4096
MOST_FIELD_BYTES = 1 << 20  # Of all fields but the file, together.
SLOWEST_BYTES_PER_SECOND = 4000
_PATIENCE_SECONDS = 10.0
_PIECE_BYTES = 1 << 16


@dataclass
class Upload:
    file: StoredFile
    fields: dict[str, list[str]] = field(default_factory=dict)
    has_file: bool = False

    def all(self, name: str) -> list[str]:
        return self.fields.get(name, [])

    def one(self, name: str) -> str | None:
        return next(reversed(self.all(name)), "").strip() or None


@contextlib.asynccontextmanager
async def received(request: web.Request, limits: Limits, storage: Storage) -> AsyncIterator[Upload]:
    if request.content_type != "multipart/form-data":
        raise invalid("file", "send a multipart/form-data form, with the audio in its `file` field")
    if (request.content_length or 0) > limits.upload_bytes + MOST_FIELD_BYTES:
        raise _too_large(limits)
    with storage.new_file() as file:
        storage.promise(file, request.content_length or 0)
        upload = Upload(file)
        await _FormReader(request, limits, storage).read(upload)
        if not upload.has_file:
            raise invalid("file", "the form has no `file` field")
        yield upload


def _too_large(limits: Limits) -> ApiError:
    message = f"the upload passes the limit of {limits.upload_bytes / 1e6:g} MB; compress it, or raise --max-upload-mb"
    return ApiError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message, code="file_too_large", param="file")


class _FormReader:
    def __init__(self, request: web.Request, limits: Limits, storage: Storage) -> None:
        self._storage = storage
        self._request = request
        self._limits = limits
        self._patience = min(_PATIENCE_SECONDS, limits.idle_seconds)
        self._timeout = asyncio.timeout(self._patience)
        self._started = asyncio.get_running_loop().time()
        self._field_bytes = 0

    async def read(self, upload: Upload) -> None:
        try:
            async with self._timeout:
                await self._read_parts(upload)
        except TimeoutError:
            pace = f"paused for {self._patience:g} s, or came at under {SLOWEST_BYTES_PER_SECOND} bytes a second"
            raise ApiError(HTTPStatus.REQUEST_TIMEOUT, f"the upload {pace}", code="upload_too_slow") from None
        except (ValueError, AssertionError, RuntimeError, HttpProcessingError, web.RequestPayloadError) as error:
            raise invalid("file", "the form is damaged or cut short; send it again") from error

    async def _read_parts(self, upload: Upload) -> None:
        form = await self._request.multipart()
        for _ in range(MOST_FIELDS):
            part = await form.next()
            if part is None:
                return
            if not isinstance(part, BodyPartReader):
                raise invalid(None, "the form holds another form")
            if part.name == "file":
                await self._read_file(part, upload)
            elif part.filename:
                raise invalid("file", f"a file came as {part.name!r:.60}, which is no `file` field; rename it")
            else:
                upload.fields.setdefault((part.name or "").removesuffix("[]"), []).append(await self._text(part))
        raise invalid(None, f"the form has more than {MOST_FIELDS} fields")

    async def _read_file(self, part: BodyPartReader, upload: Upload) -> None:
        if upload.has_file:
            raise invalid("file", "the form has several files; send one in each request")
        upload.has_file = True
        async for piece in self._pieces(part):
            if upload.file.size + len(piece) > self._limits.upload_bytes:
                raise _too_large(self._limits)
            self._storage.promise(upload.file, upload.file.size + len(piece))
            await asyncio.to_thread(upload.file.write, piece)

    async def _text(self, part: BodyPartReader) -> str:
        data = bytearray()
        async for piece in self._pieces(part):
            data += piece
            self._field_bytes += len(piece)
            if self._field_bytes > MOST_FIELD_BYTES:
                raise invalid(part.name, f"the form's fields pass the limit of {MOST_FIELD_BYTES} bytes")
        try:
            return data.decode()
        except UnicodeDecodeError:
            raise invalid(part.name, f"the field {part.name!r:.60} is not UTF-8") from None

    async def _pieces(self, part: BodyPartReader) -> AsyncIterator[bytes]:
        while not part.at_eof():
            yield await part.read_chunk(_PIECE_BYTES)
            earned = self._started + self._request.content.total_bytes / SLOWEST_BYTES_PER_SECOND
            self._timeout.reschedule(min(earned, asyncio.get_running_loop().time()) + self._patience)
