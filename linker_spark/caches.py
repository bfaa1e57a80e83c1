"""Where this host keeps what can be rebuilt or fetched again, even if its install and home are read-only."""

import os
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

_NAME = "linker-spark"


def cache_path() -> Path:
    """`LINKER_CACHE`, a YARN application's own disk, the user's cache, or else a temporary folder."""
    if os.environ.get("LINKER_CACHE"):
        return Path(os.path.expanduser(os.environ["LINKER_CACHE"]))
    # A YARN container has no home. LOCAL_DIRS is shared by its application's containers on the host.
    if "CONTAINER_ID" in os.environ and os.environ.get("LOCAL_DIRS"):
        return Path(os.environ["LOCAL_DIRS"].split(",")[0], _NAME)
    return _users_cache() / _NAME if is_writable(_users_cache() / _NAME) else _temporary_cache()


def is_writable(folder: Path) -> bool:
    """Whether files can be put in the folder, once it has been made."""
    nearest = next((place for place in (folder, *folder.parents) if os.path.exists(place)), None)
    return nearest is not None and os.path.isdir(nearest) and os.access(nearest, os.W_OK)


def redirect_library_caches() -> None:
    """Gives numba and Hugging Face a folder in our cache, where they would have none to write to."""
    with suppress(OSError):  # with nowhere to write at all, `--help` must still work
        if "NUMBA_CACHE_DIR" not in os.environ and not is_writable(Path(__file__).with_name("__pycache__")):
            folder = cache_path() if is_writable(cache_path()) else _temporary_cache()
            os.environ["NUMBA_CACHE_DIR"] = str(folder / "numba")
            if "numba" in sys.modules:
                sys.modules["numba"].config.reload_config()
        # A read-only one that exists may hold models, and is left to serve them.
        models = _users_cache() / "huggingface"
        if "HF_HOME" not in os.environ and not os.path.exists(models) and not is_writable(models):
            os.environ["HF_HOME"] = str(cache_path() / "huggingface")


def _users_cache() -> Path:
    home = os.path.expanduser("~")  # it stays "~" for a user whom the system does not know
    return Path(os.environ.get("XDG_CACHE_HOME") or f"{home if os.path.isabs(home) else os.devnull}/.cache")


@cache
def _temporary_cache() -> Path:
    """numba runs what it finds there, so no other user may be able to write to it."""
    folder = Path(tempfile.gettempdir(), f"{_NAME}-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    status = folder.lstat()
    is_private = status.st_uid == os.getuid() and not status.st_mode & 0o022
    return folder if is_private else Path(tempfile.mkdtemp(prefix=f"{_NAME}-"))
