"""A dump in a bucket is read in few requests, and through the faults of a network."""

import gzip
import random

import pytest

from linker_spark.errors import LinkerError
from linker_spark.io import remote_files
from linker_spark.io.archives import open_unpacked

pytestmark = [pytest.mark.slow, pytest.mark.cluster]
CONTENT = random.Random(0).randbytes(20 << 20)


@pytest.fixture(scope="module")
def dump(bucket):
    with (bucket / "dump.gz").create() as stream:
        stream.write(gzip.compress(CONTENT, 0))
    return bucket / "dump.gz"


@pytest.fixture
def reads(aws, monkeypatch):
    """The number of each request for bytes. Those in `reads.cut` lose their connection half-way."""

    class Reads(list):
        cut = ()

    def half(body):
        yield body[: len(body) // 2]
        raise ConnectionResetError

    def answer(request, respond):
        body = moto(request, respond)
        if request["REQUEST_METHOD"] != "GET":
            return body
        seen.append(len(seen))
        if seen[-1] not in seen.cut:
            return body
        request["werkzeug.socket"].settimeout(0.01)  # the server would wait for more of the request
        return half(b"".join(body))

    seen, moto = Reads(), aws._moto
    monkeypatch.setattr(aws, "_moto", answer)
    monkeypatch.setattr(remote_files, "_PAUSE_SECONDS", (0, 0, 0))
    return seen


def unpacked(dump):
    with open_unpacked(dump, "gzip") as stream:
        return b"".join(iter(lambda: stream.read(1 << 16), b""))


def test_megabytes_are_read_at_a_time(dump, reads):
    assert unpacked(dump) == CONTENT
    assert len(reads) < 10


def test_any_range_is_the_files_own_bytes(dump):
    stored, draw = gzip.compress(CONTENT, 0), random.Random(1)
    with dump.open() as stream:
        assert stream.size() == len(stored)
        for block in (0, 1, 1, 2, 0, 1, 2, 2.5):
            start, size = max(10, int(block * (8 << 20)) - draw.randrange(99)), draw.choice([1, 200, 9 << 20])
            assert stream.read_at(size, start) == stored[start : start + size]
        assert stream.read_at(10, len(stored)) == b""


def test_a_passing_fault_is_retried(dump, reads):
    reads.cut = range(5, 10)  # more than Arrow's own tries
    assert unpacked(dump) == CONTENT
    assert len(reads) > 10


def test_a_lasting_fault_is_not_called_damage(dump, reads):
    reads.cut = range(2, 1000)
    with pytest.raises(LinkerError, match=r"dump\.gz could not be fetched") as failure:
        unpacked(dump)
    assert "damaged" not in str(failure.value)
