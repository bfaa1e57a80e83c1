"""Keeps two runs from writing to one output, on file systems that have no locks."""

import json
import os
import random
import socket
import threading
import time
import uuid
from contextlib import suppress

import psutil

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location
from linker_spark.log import log

_PREFIX = ".lease-"
_HEARTBEAT_SECONDS = 3
_SILENCE_SECONDS = 20
_ATTEMPTS = 4
_MAX_WRITES = 20
_LEASE_BYTES = 512
_PROCESS_TABLE = "/proc/self/ns/pid"


class Lease:
    """Each run writes a file of its own and then looks for others', so at most one goes ahead."""

    def __init__(self, folder: Location) -> None:
        self._folder = folder
        self._file = folder / f"{_PREFIX}{uuid.uuid4().hex}"
        self._writing = threading.Lock()
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> "Lease":
        self._announce()
        self._heartbeat.start()
        try:
            for attempts_left in reversed(range(_ATTEMPTS)):
                try:
                    self._take_over_all()
                    break
                except LinkerError:
                    if not attempts_left:
                        raise
                # Two runs that start together see each other. Each steps back, and one returns first.
                with self._writing:
                    self._file.delete()
                time.sleep(random.SystemRandom().uniform(0, 0.3))
                self._announce()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        self._heartbeat.join()
        self._file.delete()

    def confirm(self) -> None:
        """Raises if another run has taken the folder over."""
        if not self._file.exists():
            raise LinkerError(f"Another run took over {self._folder} while this one was stalled.")

    def _take_over_all(self) -> None:
        for other in self._folder.children():
            if other.name.startswith(_PREFIX) and other != self._file:
                self._take_over(other)

    def _take_over(self, other: Location) -> None:
        with suppress(FileNotFoundError):
            # One that has stepped back is not deleted, since it may be here again by then.
            holder = other.read_json() if other.read_bytes() else None  # empty after a power cut
            if holder and self._is_alive(other, holder):
                raise LinkerError(
                    f"Another run (process {holder['pid']} on {holder['host']}) is writing to "
                    f"{self._folder}. Wait for it, or choose another --output."
                )
            other.delete()

    def _is_alive(self, other: Location, holder: dict) -> bool:
        if _this_host().items() <= holder.items():
            try:
                process = psutil.Process(holder["pid"])
                return process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= holder["time"]
            except psutil.NoSuchProcess:
                return False
        log.info("Checking whether the run on %s is still writing to %s", holder["host"], self._folder)
        for _ in range(_SILENCE_SECONDS):
            time.sleep(1)
            if other.read_json() != holder:
                return True
        return False

    def _announce(self) -> None:
        """A run that ends removes its empty folder and all drafts, perhaps under this run's hands."""
        for _ in range(_MAX_WRITES - 1):
            with suppress(FileNotFoundError, FileExistsError):
                return self._write()
        return self._write()

    def _write(self) -> None:
        # A second ahead, because a process's start time is known only roughly.
        holder = {**_this_host(), "pid": os.getpid(), "time": time.time() + 1}
        # Of one length, because a reader in a bucket asks for the length first and for the bytes later.
        self._file.write_text(json.dumps(holder).ljust(_LEASE_BYTES))

    def _beat(self) -> None:
        while not self._released.wait(_HEARTBEAT_SECONDS):
            with self._writing, suppress(OSError):  # a full disk is the job's to report
                if self._file.exists():
                    self._write()


def _this_host() -> dict[str, str]:
    """Containers can share a host name without seeing each other's processes."""
    processes = os.readlink(_PROCESS_TABLE) if os.path.islink(_PROCESS_TABLE) else ""
    return {"host": socket.gethostname(), "processes": processes}
