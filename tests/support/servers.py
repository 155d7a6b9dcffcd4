"""Throwaway PostgreSQL, PgBouncer and Redis servers on free loopback ports."""

import itertools
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg
import redis
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from tests.support.processes import Process, free_port, missing


def _postgresql_programs():
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else missing("PostgreSQL (initdb)")


def _own_folder():
    """A folder, and the options that run a program in it. PostgreSQL and PgBouncer refuse to run as root."""
    folder = Path(tempfile.mkdtemp(prefix="nptot-postgresql-"))  # pytest's are closed to other users
    if os.geteuid() != 0:
        return folder, {"cwd": folder}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return folder, {"cwd": folder, "user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class Postgres:
    def __init__(self):
        self._programs = _postgresql_programs()
        self.port = free_port()
        self._password = secrets.token_hex(8)
        self.url = f"postgresql://nptot:{self._password}@127.0.0.1:{self.port}/postgres"
        self._numbers = itertools.count()
        self._folder, self._options = _own_folder()
        (self._folder / "password").write_text(self._password)
        (self._folder / "password").chmod(0o644)
        arguments = "-D data -U nptot -E UTF8 --locale=C --no-sync -A scram-sha-256 --pwfile=password"
        subprocess.run(
            [self._programs / "initdb", *arguments.split()], check=True, capture_output=True, **self._options
        )
        self.start()

    def create_database(self):
        """The URL of an empty schema, which is much quicker to make and remove than a database."""
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{self.url}?options=-csearch_path%3D{name}"

    def start(self):
        arguments = f"-D data -h 127.0.0.1 -p {self.port} -c unix_socket_directories= -c fsync=off"
        command = [self._programs / "postgres", *arguments.split()]
        self._process = Process(command, self._folder / "log", **self._options)
        self._process.wait_for(self._answers, "PostgreSQL to start")

    def _answers(self):
        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True

    def stop(self):
        """As abrupt as a crash: every connection is cut, and the next start has to recover."""
        self._process.signal(signal.SIGQUIT)
        self._process.wait()

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)


class PgBouncer:
    """Pools the transactions of an empty schema on one connection, so that every client shares it."""

    def __init__(self, postgres):
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or missing("pgbouncer")
        server = conninfo_to_dict(postgres.create_database())
        schema = server.pop("options").rpartition("=")[2]
        port = free_port()
        self.url = f"postgresql://nptot@127.0.0.1:{port}/pooled"
        self._folder, options = _own_folder()
        configuration = self._folder / "pgbouncer.ini"
        configuration.write_text(
            f"[databases]\npooled = {make_conninfo(**server)} connect_query='SET search_path = {schema}'\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        configuration.chmod(0o644)
        self._process = Process([program, configuration], self._folder / "log", **options)
        self._process.wait_for_log("process up")

    def close(self):
        self._process.kill()
        shutil.rmtree(self._folder)


class Redis:
    """Keeps nothing on disk, so a restart loses every message. TLS uses the folder's tls.crt and tls.key."""

    def __init__(self, folder, password=None, tls=False):
        self._program = shutil.which("redis-server") or missing("redis-server")
        self._folder = folder
        self._password = password or secrets.token_hex(8)
        self.port = free_port()
        self.url = f"{'rediss' if tls else 'redis'}://:{self._password}@127.0.0.1:{self.port}/0"
        secure = "0 --tls-cert-file tls.crt --tls-key-file tls.key --tls-auth-clients no --tls-port"
        self._arguments = f"--bind 127.0.0.1 --port {secure if tls else ''} {self.port}".split()
        self.start()

    def start(self):
        command = [self._program, *self._arguments, "--save", "", "--requirepass", self._password]
        self._process = Process(command, self._folder / "redis.log", cwd=self._folder)
        self._process.wait_for_log("to accept connections")

    def client(self):
        return redis.Redis.from_url(self.url)

    def stop(self):
        self._process.kill()

    close = stop
