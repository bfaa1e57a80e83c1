import random

import pytest

from linker_spark.errors import LinkerError
from tests.readers.reading import read_text
from tests.readers.samples import LINE_FORMATS

SPLINTERS = [
    *(bytes([byte]) for byte in b'\0\t\n\r\x0b "\\<>{}[],.:;@#%$_|-0\xff\xc3'),
    *(b"\\u12", b"\\ud800", b"\\U00110000", b"$D800", b"%ff", b"null", b"[]", b"{}", b"1e999", b"9" * 30),
    *(b"\xef\xbb\xbf", b"[" * 3000, b"<<", "İ\u2028".encode()),
]


def mutate(data, generator):
    for _ in range(generator.randint(1, 6)):
        start = generator.randrange(len(data) + 1)
        end = start + generator.choice([0, 0, 1, 2, 10, 60])
        elsewhere = generator.randrange(len(data) + 1)
        filling = generator.choice([b"", data[elsewhere : elsewhere + 20], *generator.sample(SPLINTERS, 3)])
        data = data[:start] + filling + data[end:]
    return data


@pytest.mark.parametrize("name", LINE_FORMATS)
@pytest.mark.parametrize("rounds", [12, pytest.param(200, marks=pytest.mark.slow)])
def test_damaged_input_gives_sound_facts_or_a_clear_error(name, rounds):
    generator, results = random.Random(f"{name} {rounds}"), 0
    for _ in range(rounds):
        data = mutate(LINE_FORMATS[name].encode(), generator)
        try:
            reading = read_text(name.split()[0], data, "data.noun", max_rejected=1)
        except LinkerError:
            continue
        results += 1
        assert all(all(edge) for edge in reading.edges), data
    assert results
