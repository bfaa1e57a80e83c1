import bz2
import random

import pyarrow as pa
import pytest

from linker_spark.errors import LinkerError
from linker_spark.readers.bzip2 import read_blocks


def test_no_flipped_bit_of_a_streams_first_block_loses_it_silently():
    rng = random.Random(0)
    stream = bz2.compress("".join(f"{rng.random()}\n" for _ in range(50)).encode())
    for start in (0, len(stream)):
        for bit in range((start + 4) * 8, (start + 24) * 8):
            packed = bytearray(stream * 3)
            packed[bit // 8] ^= 1 << bit % 8
            with pytest.raises(LinkerError):
                list(read_blocks(pa.BufferReader(bytes(packed)), 0, len(packed), "file"))
