import pytest

from linker_spark.cli.main import main
from linker_spark.errors import LinkerError
from linker_spark.pairs.datasets import open_dataset
from linker_spark.pairs.files import read_pairs


@pytest.mark.parametrize(
    "text",
    [
        "Compound,Relation\nOlive Oil,source\nred wine glass,purpose\n",
        "phrase\nolive_oil\nred wine glass\n",
        "head\tmodifier\noil\tolive\nglass\tred wine\n",
    ],
)
def test_a_compound_is_a_phrase_or_two_columns(tmp_path, text):
    (tmp_path / "pairs").write_text(text)
    file = read_pairs(tmp_path / "pairs")
    assert (file.x.to_pylist(), file.y.to_pylist()) == (["olive", "red wine"], ["oil", "glass"])


def test_a_pair_whose_term_is_compound_is_no_header(tmp_path):
    (tmp_path / "pairs").write_text("water\tcompound\ntable salt\tmineral\n")
    assert read_pairs(tmp_path / "pairs").y.to_pylist() == ["compound", "mineral"]


def test_a_compound_of_one_word_is_named(tmp_path):
    (tmp_path / "pairs").write_text("compound\tlabel\nolive oil\ta\nteapot\tb\n")
    with pytest.raises(LinkerError, match="line 3: the compound 'teapot' is one word"):
        read_pairs(tmp_path / "pairs")


def test_a_lexical_split_shares_no_term_and_keeps_every_pair_that_it_can(tmp_path):
    pairs = [(f"t{a}", f"t{b}") for a in range(40) for b in range(40)]
    (tmp_path / "pairs").write_text("".join(f"{x.upper()}\t{y}\t{x < y}\n" for x, y in pairs))
    assert main(["lexical-split", "--pairs", f"{tmp_path}/pairs", "--output", f"{tmp_path}/split"]) == 0
    dataset = open_dataset(tmp_path / "split")
    splits = dataset.train, dataset.val, dataset.test
    terms = [{*split.x.to_pylist(), *split.y.to_pylist()} for split in splits]
    assert sum(map(len, terms)) == len(set.union(*terms)) == 40
    assert list(map(len, splits)) == [len(own) ** 2 for own in terms]
