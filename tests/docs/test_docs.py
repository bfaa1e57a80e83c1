import re
import runpy
import shutil

import pytest

from linker_spark import Predictor
from linker_spark.cli.main import build_parser, main
from linker_spark.cli.submit import submit
from linker_spark.experiments import downloads
from linker_spark.io.storage import locate
from linker_spark.models.hybrid import model as hybrid
from tests.docs.pages import PAGES, ROOT, commands, python_blocks, text_of
from tests.docs.stand_ins import write_stand_ins

NEEDS = {
    "docs/graphs.md": "graphframes",
    "docs/text.md": "spacy",
    "docs/paraphrases.md": "spacy",
    "docs/hybrid.md": "spacy",
    "docs/benchmarks/text.md": "spacy",
    "docs/benchmarks/hybrid.md": "spacy",
}
MARKS = {"graphframes": [pytest.mark.graphframes], "spacy": [pytest.mark.text]}
# What one page makes and others take for granted.
MADE_EARLIER = {
    "wikidata": "build-graph --format wikidata --input latest-all.json.bz2 --output wikidata",
    "out/paths": "extract-paths --pairs data --output out/paths",
    "out/model": "train --paths out/paths --dataset data --output out/model",
    "out/demo": "demo",
    "out/graph": "build-graph --format linker --input resources/wordnet --output out/graph",
}


@pytest.mark.parametrize("page", PAGES)
def test_commands_parse_and_links_resolve(page, capsys):
    for program, words in commands(page):
        if program == "linker":
            build_parser().parse_args(words)
        else:  # the hosts and buckets are made up; tests/cluster submits such jobs for real
            submit(["--dry-run", *words])
            assert words[-1] in capsys.readouterr().out
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        linked = ((ROOT / page).parent / target) if target else ROOT / page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_command_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "write_command_reference.py"))
    assert text_of("docs/commands.md") == script["render"](), "Run scripts/write_command_reference.py"


def test_the_readme_shows_what_the_demo_prints(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["demo"]) == 0
    printed = capsys.readouterr().out.splitlines()
    shown = re.search(r"^```text\n(.*?)^```", text_of("README.md"), re.M | re.S)[1].splitlines()
    assert [line for line in shown if line not in printed and line != "..."] == []


@pytest.fixture(scope="module")
def workspace(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    write_stand_ins(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert not any(main(command.split()) for command in MADE_EARLIER.values())
    return folder


@pytest.fixture
def working_folder(spark, workspace, tmp_path, monkeypatch):
    """A copy of the workspace. The JVM keeps the folder that it started in, so Hadoop is moved apart."""
    shutil.copytree(workspace, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    hadoop = spark._jvm.org.apache.hadoop.fs
    files = hadoop.FileSystem.getLocal(spark._jsc.hadoopConfiguration())
    before = files.getWorkingDirectory()
    files.setWorkingDirectory(hadoop.Path(str(tmp_path)))
    yield tmp_path
    files.setWorkingDirectory(before)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=MARKS.get(NEEDS.get(page), []))
        for page in PAGES
        if any(program == "linker" for program, _ in commands(page))
    ],
)
def test_commands_run(page, working_folder, monkeypatch):
    if page in NEEDS:
        pytest.importorskip(NEEDS[page])
    # The stand-ins are not the published files, so they lie where a download would have left them.
    monkeypatch.setattr(downloads, "catalogue", dict)
    monkeypatch.setattr(downloads, "default_data_folder", lambda: locate("cache/data"))
    monkeypatch.setattr(hybrid, "DEFAULT_READER", "cross-encoder/ms-marco-MiniLM-L6-v2")  # an eighth the size
    lent = MADE_EARLIER.keys() - {"out/demo"}
    for words in (words for program, words in commands(page) if program == "linker"):
        words = [word.removeprefix("~/") for word in words]
        if "--output" in words and (output := words[words.index("--output") + 1]) in lent:
            shutil.rmtree(output)  # this is the page that makes it
            lent.remove(output)
        assert main(words) == 0, words


@pytest.mark.slow
def test_the_python_page_runs(working_folder, capsys):
    for block in python_blocks("docs/python.md"):
        exec(block, {})
    assert "animal.n.01" in capsys.readouterr().out
    assert Predictor("out/model-from-python").holds("cat", "animal")


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    ["docs/prediction.md", "docs/training.md", pytest.param("docs/graphs.md", marks=pytest.mark.graphframes)],
)
def test_the_other_pages_python_runs(page, spark, working_folder):
    if page in NEEDS:
        pytest.importorskip(NEEDS[page])
    rows = spark.read.csv("pairs.tsv", sep="\t", header=True).toDF("term", "category", "label")
    given = {"labelled": rows, "pairs": rows.drop("label")}
    [block] = python_blocks(page)
    exec(block, given)
    assert given.keys() & {"explanation", "classifier", "graph"}
    assert (working_folder / "out/pipeline").exists() == ("classifier" in given)
