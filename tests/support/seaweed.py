"""A real SeaweedFS server with an S3 gateway, on loopback."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

from programs import require

WRITER, READER = "writer-key", "reader-key"
SECRET = "plain-words-that-open-the-bucket"


def free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def seaweed(folder):
    """Yields its address. It has a bucket, `team`, that WRITER may write and READER only read."""
    from pyarrow.fs import S3FileSystem

    rights = {WRITER: ["Admin", "Read", "Write", "List"], READER: ["Read", "List"]}
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in rights.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [f"{part}.port{rpc}" for part in ("s3", "master", "volume", "filer") for rpc in ("", ".grpc")]
    ports = free_ports(len(names))
    command = [
        *(require("weed"), "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.config=s3.json"),
        *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=16", "-volume.max=40"),
        *("-volume.minFreeSpace=0", "-s3.port.iceberg=0"),
        *(f"-{name}={port}" for name, port in zip(names, ports, strict=True)),
    ]
    address = f"http://127.0.0.1:{ports[0]}"
    with open(folder / "log", "wb") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            while True:
                assert server.poll() is None, (folder / "log").read_text()
                try:
                    socket.create_connection(("127.0.0.1", ports[0])).close()
                    break
                except OSError:
                    time.sleep(0.1)
            login = {"access_key": WRITER, "secret_key": SECRET, "region": "us-east-1"}
            bucket = S3FileSystem(**login, endpoint_override=address, allow_bucket_creation=True)
            bucket.create_dir("team")
            yield address, bucket
        finally:
            server.kill()
