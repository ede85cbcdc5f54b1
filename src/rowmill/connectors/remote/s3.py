"""S3, and the stores that speak its protocol."""

import re
from pathlib import Path
from typing import Annotated, Any

import aiohttp
import s3fs
from aiobotocore.session import AioSession
from botocore import exceptions as boto
from botocore.loaders import create_loader
from pydantic import AfterValidator

from rowmill.connectors.remote.access import Login, Settings
from rowmill.connectors.remote.downloads import Ranges
from rowmill.connectors.remote.server import Server
from rowmill.connectors.remote.uploads import Upload
from rowmill.connectors.stores import Changed, Entry, Unreachable
from rowmill.model.connections import HIDDEN_PASSWORD, without_password
from rowmill.model.errors import CheckError
from rowmill.model.locations import location

_TRIES = 3
_REFUSED_LOGINS = {
    "InvalidAccessKeyId": "does not know the access key",
    "SignatureDoesNotMatch": "refused the secret key",
    "ExpiredToken": "says that the session token has expired",
    "InvalidToken": "refused the session token",
}
_DROPPED = (boto.HTTPClientError, boto.IncompleteReadError, aiohttp.ClientError, ConnectionError)
_DESCRIPTIONS = create_loader()
"""Those of Amazon's services, which take longer to read than most objects do."""


def _web_address(endpoint: str) -> str:
    if not endpoint.startswith(("http://", "https://")):
        raise ValueError("it should start with http:// or https://")
    return endpoint


class S3Settings(Settings):
    endpoint: Annotated[str, AfterValidator(_web_address)] | None = None
    region: str | None = None
    profile: str | None = None
    token: str | None = None
    anonymous: bool = False


class S3Server(Server):
    def __init__(self, login: Login) -> None:
        settings = login.settings(S3Settings)
        super().__init__(login, float(settings.timeout))
        self.bucket, self._endpoint = login.address.host, settings.endpoint
        if bool(login.user) != bool(login.password):
            raise CheckError(
                f"s3://{self.bucket} needs both a user, which is the access key's id, "
                "and a password, which is the secret key"
            )
        if settings.token:
            login.run.secrets.setdefault(settings.token, HIDDEN_PASSWORD)
        session = AioSession(profile=settings.profile)
        session.register_component("data_loader", _DESCRIPTIONS)
        self.fs = s3fs.S3FileSystem(
            session=session,
            anon=settings.anonymous,
            key=login.user,
            secret=login.password,
            token=settings.token,
            endpoint_url=settings.endpoint,
            client_kwargs={"region_name": settings.region},
            config_kwargs={
                "connect_timeout": self.timeout,
                "read_timeout": self.timeout,
                "retries": {"mode": "standard", "total_max_attempts": _TRIES},
                "max_pool_connections": 32,
                # Many stores other than Amazon's refuse its newer checksums. Parts carry an MD5.
                "request_checksum_calculation": "when_required",
                "response_checksum_validation": "when_required",
            },
            asynchronous=True,
            skip_instance_cache=True,
            use_listings_cache=False,
        )
        self.fs.retries = 1  # It would multiply those of botocore.

    def key(self, path: Path) -> str:
        return "/".join([self.bucket, *path.parts[2:]])

    def identity(self, path: Path) -> Path:
        return location(f"s3://{self.key(path)}")

    async def call(self, method: str, path: Path, **given: Any) -> Any:
        given.setdefault("Key", "/".join(path.parts[2:]))
        return await self.fs._call_s3(method, Bucket=self.bucket, **given)

    def described(self, path: Path, info: dict[str, Any]) -> Entry:
        if info["type"] == "directory":
            return Entry(path, "folder")
        modified = info["LastModified"].timestamp() if info.get("LastModified") else 0
        return Entry(path, "file", info["size"], info.get("ETag", "").strip('"'), modified)

    async def look(self, path: Path) -> Entry | None:
        try:
            if len(path.parts) > 2:
                return await super().look(path)
        except OSError as error:
            if code_of(error) not in ("400", "403"):
                raise
            # An answer to HEAD gives no reason, and a login may be allowed to list a part only.
            info = (await self.listing(path.parent, path.name)).get(path.name)
            return self.described(path, info) if info else None
        await self.fs._call_s3("list_objects_v2", Bucket=self.bucket, MaxKeys=1)
        return Entry(path, "folder")

    async def listing(self, folder: Path, start: str) -> dict[str, dict[str, Any]]:
        key = self.key(folder)
        found = await self.fs._lsdir(key, prefix=start)
        # An object with the folder's own name only marks it. One with a folder's name hides none.
        listed: dict[str, dict[str, Any]] = {}
        for info in found:
            name = info["name"][len(key) + 1 :]
            if name in listed:
                raise OSError(f"it holds both a file and a folder called {name!r}")
            if name or info["type"] == "directory":
                listed[name] = info
        return listed

    def ranges(self, file: Entry) -> Ranges:
        return _ObjectRanges(self, file)

    def upload(self, target: Path, *, append: bool = False) -> Upload:
        from rowmill.connectors.remote.s3_uploads import S3Upload

        return S3Upload(self, target, append=append)

    def make_folder(self, path: Path) -> None:
        """A folder is only the start of its objects' names."""

    async def unlink(self, path: Path) -> None:
        await self.call("delete_object", path)

    async def remove_folder(self, path: Path) -> None:
        await self.call("delete_object", path, Key="/".join([*path.parts[2:], ""]))

    async def disconnect(self) -> None:
        if self.fs._s3 is not None:
            await self.fs._s3.close()

    def explained(self, error: Exception) -> OSError:
        endpoint = self.fs._s3.meta.endpoint_url if self.fs._s3 else self._endpoint or "S3"
        name, code = without_password(endpoint), code_of(error)
        if code == "NoSuchBucket":
            return Unreachable(f"{name} has no bucket {self.bucket!r}")
        if code in _REFUSED_LOGINS:
            return Unreachable(f"{name} {_REFUSED_LOGINS[code]}; {self._whose_keys()}")
        if code in ("AccessDenied", "403"):
            return PermissionError(f"access is denied; {self._whose_keys()}")
        if code == "PreconditionFailed":
            return Changed()
        if isinstance(error, FileNotFoundError):
            return FileNotFoundError("it does not exist")
        if code:
            return OSError(f"{name} answered {code}: {getattr(error, 'strerror', '') or error}")
        if isinstance(error, boto.NoCredentialsError):
            return Unreachable(
                f"there are no keys for it; give the project a connection to s3://{self.bucket}, "
                "or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        if isinstance(error, TimeoutError | boto.ConnectTimeoutError | boto.ReadTimeoutError):
            return self.silence(name)
        if isinstance(error, boto.SSLError):
            return Unreachable(
                f"no secure connection to {name} could be made; "
                "if its certificate is from your own authority, set AWS_CA_BUNDLE"
            )
        if isinstance(error, boto.EndpointConnectionError):
            return Unreachable(f"{name} cannot be reached")
        if isinstance(error, _DROPPED):
            return Unreachable(f"the connection to {name} was lost")
        if isinstance(error, OSError):
            return error
        return Unreachable(re.split(r": Bucket name must", " ".join(str(error).split()))[0])

    def _whose_keys(self) -> str:
        if self.login.connection:
            return f"check the connection {self.login.connection}"
        if self.login.user:
            return "check the keys in the path"
        return "no connection covers this path, so the keys are from the AWS variables or files"


def code_of(error: BaseException) -> str | None:
    """The store's own name for a fault. s3fs keeps it as the cause of what it raises."""
    for each in (error, error.__cause__):
        if isinstance(each, boto.ClientError):
            return str(each.response.get("Error", {}).get("Code"))
    return None


class _ObjectRanges(Ranges):
    def __init__(self, server: S3Server, file: Entry) -> None:
        self.server, self.file = server, file

    async def read(self, start: int, end: int) -> bytes:
        tries = 0
        while start < end:
            answer = await self.server.call(
                "get_object",
                self.file.path,
                Range=f"bytes={start}-{end - 1}",
                IfMatch=f'"{self.file.version}"',
            )
            try:
                if answer["ContentLength"] != end - start:
                    raise Changed
                return bytes(await answer["Body"].read())
            except _DROPPED:  # botocore tries again only until an answer has begun.
                if (tries := tries + 1) == _TRIES:
                    raise
            finally:
                answer["Body"].close()
        return b""
