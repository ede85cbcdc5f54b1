"""SeaweedFS as an S3 store, and a bucket of its own for each test."""

import json
import os
import time
import uuid
from contextlib import closing

import pytest
from servers.processes import SERVICES, Server, free_port, own_folder, program

KEY, SECRET = "tester", "s3-secret-of-the-tests"
WRITER_KEY = "dropper"
"""May write, but neither read nor list."""


def client_of(port):
    from botocore.config import Config
    from botocore.session import Session

    # With these, it reads none of the user's own files.
    nothing = (None, None, os.devnull, None)
    session = Session({"config_file": nothing, "credentials_file": nothing, "profile": (None,) * 4})
    return session.create_client(
        "s3",
        "us-east-1",
        endpoint_url=f"http://127.0.0.1:{port}",
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
        config=Config(retries={"total_max_attempts": 1}, proxies={}),
    )


@pytest.fixture(scope="session")
def s3_server():
    weed = program("weed", SERVICES / "seaweedfs/bin")
    ports = set()
    while len(ports) < 8:
        ports.add(free_port())
    names = [
        f"{part}.port{grpc}"
        for part in ("s3", "master", "volume", "filer")
        for grpc in ("", ".grpc")
    ]
    ports = dict(zip(names, ports, strict=True))
    users = {KEY: ["Admin", "Read", "Write", "List"], WRITER_KEY: ["Write"]}
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in users.items()
    ]
    with own_folder() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        (folder / "users.json").write_text(json.dumps({"identities": identities}))
        command = [
            *(weed, "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"),
            *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=2000"),
            "-master.peers=none",
            *("-s3", "-s3.port.iceberg=0", f"-s3.config={folder / 'users.json'}"),
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        only = {"HOME": str(folder), "AWS_EC2_METADATA_DISABLED": "true"}
        only["WEED_MASTER_VOLUME_GROWTH_COPY_1"] = "1"  # Otherwise each bucket starts with seven.
        with (
            Server(command, ports["s3.port"], folder, env=only) as server,
            closing(client_of(server.port)) as server.client,
        ):
            _await_first_write(server.client)
            yield server


def _await_first_write(client):
    """It listens some seconds before it has anywhere to put an object."""
    from botocore.exceptions import BotoCoreError, ClientError

    deadline = time.monotonic() + 120
    while True:
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="first")
            return client.put_object(Bucket="first", Key="first", Body=b"first")
        except (BotoCoreError, ClientError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


class Bucket:
    def __init__(self, server):
        self.client, self.port, self.name = server.client, server.port, f"b{uuid.uuid4().hex[:12]}"
        self.url = f"s3://{self.name}"
        self.client.create_bucket(Bucket=self.name)

    def connection(self, port=None, **options):
        """What a project file would say of it."""
        options = {
            "endpoint": f"http://127.0.0.1:{port or self.port}",
            "region": "us-east-1",
            **options,
        }
        return {"url": self.url, "user": KEY, "password": "${env.S3_SECRET}", "options": options}

    def put(self, name, content):
        content = content if isinstance(content, bytes) else content.encode()
        self.client.put_object(Bucket=self.name, Key=name, Body=content)
        return f"{self.url}/{name}"

    def files(self):
        """The content of each object, and an entry for each upload that is unfinished."""
        names = [
            each["Key"]
            for each in self.client.list_objects_v2(Bucket=self.name).get("Contents", [])
        ]
        unfinished = self.client.list_multipart_uploads(Bucket=self.name).get("Uploads", [])
        return {
            **{
                n: self.client.get_object(Bucket=self.name, Key=n)["Body"].read()
                for n in names
                if n[-1] != "/"
            },
            **{f".{each['Key']} {each['UploadId']}": None for each in unfinished},
        }


@pytest.fixture
def s3(s3_server, monkeypatch, tmp_path_factory):
    """An empty bucket, which the usual AWS variables lead to."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("aws")
    variables = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{s3_server.port}",
        "AWS_CA_BUNDLE": os.environ["SSL_CERT_FILE"],  # Quicker to load than the usual one.
        "AWS_CONFIG_FILE": folder / "config",
        "AWS_SHARED_CREDENTIALS_FILE": folder / "credentials",
        "BOTO_CONFIG": folder / "boto",
        "S3_SECRET": SECRET,
        "no_proxy": "127.0.0.1",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))
    return Bucket(s3_server)
