"""Progress and notices. They go to the `linker` logger, so that standard output holds only results."""

import logging
import time

log = logging.getLogger("linker")


class Progress:
    """Logs lines such as `round 3: 8,120 of 9,400 pairs settled, 2m10s elapsed`."""

    def __init__(self) -> None:
        self._started = time.monotonic()

    def report(self, message: str) -> None:
        minutes, seconds = divmod(round(time.monotonic() - self._started), 60)
        log.info("%s, %s elapsed", message, f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s")
