"""The service's own processes, started as a user starts them."""

import itertools

import httpx

from tests.support.processes import NPTOT, PATIENCE, Process, clean_environment, free_port


class Server(Process):
    """`nptot serve` or `nptot api`. `client` has its address, and its first write key if it has one."""

    def __init__(self, command, log, port, key=None, **options):
        super().__init__(command, log, **options)
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE + 30, trust_env=False)

    def wait_until_ready(self):
        self.wait_for(self._is_ready, f"{self.url} to be ready")
        return self

    def _is_ready(self):
        try:
            return self.client.get("/readyz").is_success
        except httpx.TransportError:
            return False

    def kill(self):
        super().kill()
        self.client.close()


class Launcher:
    """Starts processes that share some settings, and ends them all. Settings go by their field names."""

    def __init__(self, folder, **settings):
        self.folder = folder
        self.settings = {"data_dir": folder / "data", **settings}
        self.processes = []
        self._numbers = itertools.count()

    def serve(self, *arguments, program=NPTOT, cwd=None, port=None, wait=True, command="serve", **settings):
        port = port or free_port()
        settings = self.settings | settings
        server = Server(
            [*program, command, "--port", port, *arguments],
            self._log(command),
            port,
            key=settings.get("api_keys", "").split(",")[0],
            cwd=cwd or self.folder,
            env=clean_environment(**settings),
        )
        self.processes.append(server)
        return server.wait_until_ready() if wait else server

    def api(self, *arguments, **options):
        return self.serve(*arguments, command="api", **options)

    def run(self, command, *arguments, program=NPTOT, **settings):
        environment = clean_environment(**(self.settings | settings))
        process = Process(
            [*program, command, *arguments], self._log(command), cwd=self.folder, env=environment
        )
        self.processes.append(process)
        return process

    def worker(self, *arguments, wait=True, **options):
        worker = self.run("worker", *arguments, **options)
        if wait:
            worker.wait_for_log("worker ready")
        return worker

    def close(self):
        for process in self.processes:
            process.kill()

    def _log(self, command):
        return self.folder / f"{command}-{next(self._numbers)}.log"
