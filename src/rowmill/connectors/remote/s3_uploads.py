"""An object is sent in parts, which nobody sees until the upload is completed."""

import asyncio
import base64
import hashlib
import mimetypes
from contextlib import suppress
from pathlib import Path
from typing import Any

from rowmill.connectors.remote.s3 import S3Server, code_of
from rowmill.connectors.remote.uploads import Upload
from rowmill.connectors.stores import Entry, Overtaken, Unreachable

_PART = 8 << 20
_COPIED_PART = 128 << 20
_MOST_PARTS = 9_000
"""S3 takes 10,000."""
_OVERTAKEN = ("PreconditionFailed", "ConditionalRequestConflict")
_KEPT = ("ContentType", "ContentEncoding", "ContentDisposition", "CacheControl", "Metadata")


class _Multipart:
    def __init__(self, server: S3Server, path: Path) -> None:
        self.server, self.path = server, path
        self.id: str | None = None
        self.tags: dict[int, str] = {}

    async def call(self, method: str, **given: Any) -> Any:
        return await self.server.call(method, self.path, UploadId=self.id, **given)

    async def begin(self, **headers: Any) -> None:
        begun = await self.server.call("create_multipart_upload", self.path, **headers)
        self.id = begun["UploadId"]

    async def copy(self, source: Entry) -> None:
        """Begin as a copy of an object, which the store makes by itself."""
        head = await self.server.call("head_object", source.path)
        await self.begin(**{name: head[name] for name in _KEPT if head.get(name)})
        size, turns = max(_COPIED_PART, source.size // _MOST_PARTS), asyncio.Semaphore(4)

        async def part(number: int, start: int) -> None:
            span = {"CopySourceRange": f"bytes={start}-{min(start + size, source.size) - 1}"}
            async with turns:
                made = await self.call(
                    "upload_part_copy",
                    PartNumber=number,
                    CopySource={
                        "Bucket": self.server.bucket,
                        "Key": "/".join(source.path.parts[2:]),
                    },
                    CopySourceIfMatch=f'"{source.version}"',
                    **(span if source.size > size else {}),
                )
            self.tags[number] = made["CopyPartResult"]["ETag"]

        parts = [part(*each) for each in enumerate(range(0, source.size, size), 1)]
        for outcome in await asyncio.gather(*parts or [self.put(1, b"")], return_exceptions=True):
            if outcome:
                raise outcome

    async def put(self, number: int, data: bytes) -> None:
        digest = await asyncio.to_thread(hashlib.md5, data, usedforsecurity=False)
        proof = base64.b64encode(digest.digest()).decode()
        # The library's time-out runs only once all is sent, which a stalled store never allows.
        async with asyncio.timeout(self.server.timeout * (3 + len(data) / (1 << 20))):
            sent = await self.call("upload_part", PartNumber=number, Body=data, ContentMD5=proof)
        self.tags[number] = sent["ETag"]

    async def complete(self, **conditions: str) -> None:
        parts = [{"PartNumber": number, "ETag": tag} for number, tag in sorted(self.tags.items())]
        await self.call("complete_multipart_upload", MultipartUpload={"Parts": parts}, **conditions)
        self.id = None

    async def is_open(self) -> bool:
        with suppress(FileNotFoundError):
            return bool(self.id and (await self.call("list_parts", MaxParts=1)).get("Parts"))
        return False

    async def abort(self) -> None:
        if self.id:
            with suppress(FileNotFoundError):
                await self.call("abort_multipart_upload")
        self.id, self.tags = None, {}


class S3Upload(Upload):
    """The old object is kept as a second upload, which is completed only to take the first back."""

    server: S3Server

    def __init__(self, server: S3Server, target: Path, *, append: bool) -> None:
        self._new, self._kept = _Multipart(server, target), _Multipart(server, target)
        super().__init__(server, target, append=append)

    def piece_size(self, size: int) -> int:
        return max(_PART, size // _MOST_PARTS)

    async def begin(self) -> None:
        kind, packing = mimetypes.guess_type(self.target.name)
        known = "application/gzip" if packing == "gzip" else None if packing else kind
        await self._new.begin(ContentType=known or "application/octet-stream")
        self.leftovers = "an unfinished upload"

    async def put(self, number: int, offset: int, data: bytes) -> None:
        await self._new.put(number, data)

    async def take(self, source: Entry, *, moving: bool) -> bool:
        self.leftovers = "an unfinished upload"
        if await self._copied(self._new, source):
            await self.end(source.size)
        return self._new.id is not None

    async def end(self, size: int) -> None:
        if self.old:
            await self._copied(self._kept, self.old)

    async def _copied(self, upload: _Multipart, source: Entry) -> bool:
        try:
            await upload.copy(source)
        except Exception as error:
            if isinstance(self.server.explained(error), Unreachable):
                raise
            await upload.abort()
        return upload.id is not None

    async def show(self) -> None:
        conditions = {"IfNoneMatch": "*"} if self.appends or not self.replaces else {}
        if self.appends and self.old:
            conditions = {"IfMatch": f'"{self.old.version}"'}
        try:
            await self._new.complete(**conditions)
        except OSError as error:
            if code_of(error) in _OVERTAKEN:
                raise Overtaken(appending=self.appends) from None
            if not conditions or code_of(error) != "NotImplemented":
                raise
            await self._new.complete()  # Such a store has only the look just before.
        if not self._kept.id:
            self.leftovers = ""

    async def undo(self) -> None:
        if await self._new.is_open():
            return
        if self._kept.id:
            await self._kept.complete()
        elif self.old or self.blind:
            raise OSError("the old object could not be kept")
        else:
            await self.server.unlink(self.target)

    async def discard(self, *, failed: bool) -> None:
        await self._new.abort()
        await self._kept.abort()
