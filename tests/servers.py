"""Real PostgreSQL, Redis and S3 servers on loopback, for the tests of a site that spans machines."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import psycopg
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.programs import program
from tests.stack import free_port, wait_until

PASSWORD = "p@ss/w:rd#with%marks"


@contextmanager
def running(command, log, *, stop=signal.SIGTERM, **options):
    with log.open("w") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, cwd=log.parent, **options)
    try:
        yield process
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(15)
        process.kill()
        process.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    def __init__(self, port):
        self.port = port

    def _connect(self):
        address = {"host": "127.0.0.1", "port": self.port, "dbname": "postgres"}
        return psycopg.connect(**address, user="oddframe", password=PASSWORD, autocommit=True)

    def answers(self):
        with suppress(psycopg.OperationalError), self._connect():
            return True
        return False

    def new_database(self, name):
        """Returns the settings that use it."""
        with self._connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return {"DATABASE_URL": f"postgresql://oddframe@127.0.0.1:{self.port}/{name}", "DATABASE_PASSWORD": PASSWORD}


@contextmanager
def postgres():
    initdb, server = program("initdb"), program("postgres")
    # It refuses to run as root, and pytest's folders are closed to any other user.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as name:
        folder, database = Path(name), Postgres(free_port())
        (folder / "password").write_text(PASSWORD)
        if user:
            for path in (folder, folder / "password"):
                shutil.chown(path, user)
        options = ["--username=oddframe", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync"]
        subprocess.run(
            [initdb, *options, "--no-locale", "data"], cwd=folder, user=user, check=True, capture_output=True
        )
        command = [server, "-D", "data", "-h", "127.0.0.1", "-p", database.port, "-k", "", "-F"]
        with running(command, folder / "log", stop=signal.SIGQUIT, user=user):
            wait_until(database.answers, what="PostgreSQL")
            yield database


@contextmanager
def redis(folder, arguments):
    """Yields its port."""
    port = free_port()
    with running([program("redis-server"), *arguments, "--bind", "127.0.0.1", "--port", port], folder / "redis.log"):
        wait_until(lambda: listens(port), what="Redis")
        yield port


class S3:
    ACCESS_KEY, SECRET_KEY = "oddframe", "a-secret-for-tests"

    def __init__(self, port):
        self.endpoint = f"http://127.0.0.1:{port}"
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=self.endpoint,
            aws_access_key_id=self.ACCESS_KEY,
            aws_secret_access_key=self.SECRET_KEY,
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )

    def answers(self):
        with suppress(BotoCoreError, ClientError):
            return self.client.list_buckets()
        return False

    def new_bucket(self, name):
        """Returns the settings that use it."""
        self.client.create_bucket(Bucket=name)
        keys = {"S3_ACCESS_KEY": self.ACCESS_KEY, "S3_SECRET_KEY": self.SECRET_KEY}
        return {"S3_BUCKET": name, "S3_ENDPOINT": self.endpoint, **keys}


@contextmanager
def seaweedfs(folder):
    ports = {
        f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    }
    credentials = {"accessKey": S3.ACCESS_KEY, "secretKey": S3.SECRET_KEY}
    identity = {"name": "oddframe", "credentials": [credentials], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = {
        **ports,
        "dir": folder,
        "ip": "127.0.0.1",  # It would otherwise pick the machine's outward address.
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 100,
        "volume.minFreeSpace": "100MiB",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    command = [program("weed"), "server", *(f"-{name}={value}" for name, value in options.items())]
    with running(command, folder / "weed.log", stop=signal.SIGKILL):
        s3 = S3(ports["s3.port"])
        wait_until(s3.answers, what="SeaweedFS")
        yield s3
