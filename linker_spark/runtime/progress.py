"""Tells the user how far long work has come."""

import time

from linker_spark.log import log


class Progress:
    """Logs lines such as `round 3: 8,120 of 9,400 pairs settled, 2m10s elapsed`."""

    def __init__(self) -> None:
        self._started = time.monotonic()

    def report(self, message: str) -> None:
        minutes, seconds = divmod(round(time.monotonic() - self._started), 60)
        log.info("%s, %s elapsed", message, f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s")
