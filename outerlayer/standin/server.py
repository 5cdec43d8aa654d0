"""Waitress on a free loopback port, with a way to stop it at once."""

import logging
import threading
from typing import Any, cast
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import ThreadedTaskDispatcher

MOST_THREADS = 64


class _Threads(ThreadedTaskDispatcher):
    """Started as requests need them: most stand-ins never see two at once."""

    def add_task(self, task: Any) -> None:
        with self.lock:
            needed = min(self.active_count + len(self.queue) + 1, MOST_THREADS)
        if needed > len(self.threads):
            self.set_thread_count(needed)
        super().add_task(task)


class _Channel(HTTPChannel):
    def writable(self) -> bool:
        # Otherwise the loop spins on a reply that a thread is still writing.
        return not self.requests and super().writable()


class Server:
    def __init__(self, application: WSGIApplication) -> None:
        self._sockets: dict[int, Any] = {}
        server = create_server(
            application, map=self._sockets, host="127.0.0.1", port=0, _dispatcher=_Threads(), connection_limit=1000
        )
        self._waitress = cast(Any, server)  # the stubs lack the port, the trigger and the dispatcher
        self._waitress.channel_class = _Channel
        self._waitress.adj.send_bytes = self._waitress.adj.outbuf_high_watermark  # a reply leaves whole, in one send
        # A logger of its own, so that other waitress servers in the process keep their warnings.
        self._waitress.task_dispatcher.queue_logger = logging.Logger("standin.queue", logging.ERROR)
        self.url = f"http://127.0.0.1:{self._waitress.effective_port}"
        self._running = True
        self._thread = threading.Thread(target=self._serve, name="standin", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._running = False
        self._waitress.pull_trigger()
        self._thread.join()
        self._waitress.task_dispatcher.shutdown()
        wasyncore.close_all(self._sockets)

    def _serve(self) -> None:
        while self._running:
            wasyncore.loop(timeout=1, use_poll=True, map=self._sockets, count=1)
