"""Each benchmark command of the docs runs to its end on stand-ins. No time is judged."""

import gzip
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from linker_spark import ReadSettings, build_graph
from tests.docs.pages import PAGES, ROOT, text_of
from tests.docs.stand_ins import EXAMPLES, write_stand_ins

NEEDS = {"search": "ladybug", "dumps": "orjson"}
NEEDS |= dict.fromkeys(["commands", "harvest", "paraphrases", "text"], "spacy")
# For the docs' placeholders and full sizes.
STAND_INS = {
    "FOLDER": ["work"],
    "OUTPUT": ["output"],
    "WIKIPEDIA": ["packed"],
    "NEWS": ["news.tsv.gz"],
    "WIKIDATA_SAMPLE": ["DATA/graphs/wikidata-sample"],
    "PROPER2015": ["DATA/pairs/proper2015"],
    "DATASET": ["levy2014", "--seeds", "0", "2"],
    "N": ["2"],
    "27100000": ["2000"],
    "2000000": ["200"],
    "50000000": ["500"],
    "benchmarks/million_pairs.py": ["benchmarks/million_pairs.py", "--pairs", "500"],
}
COMMANDS = {}
for page in PAGES:
    for script, rest in re.findall(r"python benchmarks/(\w+)\.py([^`\n]*)", text_of(page)):
        COMMANDS.setdefault(script, []).append(f"benchmarks/{script}.py{rest}")


@pytest.fixture(scope="module")
def inputs(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmarks")
    write_stand_ins(folder)
    for name in ("kotlerman2010", "turney2014", "proper2015"):
        shutil.copytree(EXAMPLES, folder / "DATA/pairs" / name)
    for name in ("wikidata", "freebase", "dbpedia", "yago"):
        build_graph(
            folder / "resources/wordnet", folder / f"DATA/graphs/{name}-sample", ReadSettings("linker")
        )
    (folder / "packed").mkdir()
    (folder / "packed/part.gz").write_bytes(gzip.compress((folder / "wikipedia/part.txt").read_bytes() * 20))
    verbs = ["buys", "acquires", "buys", "snaps up"]
    news = (
        f"2017-06-16\t{n}\tA\tAmazon {verb} Whole Foods for ${n}\tdeal\tb\n" for n, verb in enumerate(verbs)
    )
    (folder / "news.tsv.gz").write_bytes(gzip.compress("".join(news).encode()))
    return folder


@pytest.mark.slow
@pytest.mark.benchmarks
@pytest.mark.parametrize(
    "script",
    [pytest.param(name, marks=[pytest.mark.text] * (NEEDS.get(name) == "spacy")) for name in COMMANDS],
)
def test_a_benchmark_runs(script, inputs, tmp_path):
    if script in NEEDS:
        pytest.importorskip(NEEDS[script])
    shutil.copytree(inputs, tmp_path, dirs_exist_ok=True)
    for command in COMMANDS[script]:
        file, *words = (own for word in shlex.split(command) for own in STAND_INS.get(word, [word]))
        argv = [sys.executable, Path(__file__).with_name("small_benchmark.py"), ROOT / file, *words]
        result = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr[-3000:]
        assert result.stdout or (tmp_path / "work/pairs.tsv").exists()
