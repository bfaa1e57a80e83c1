import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linker_spark.text.corpus.dependency_paths import dependency_paths
from linker_spark.text.corpus.hearst import hearst_matches
from linker_spark.text.corpus.mentions import Mention
from linker_spark.text.corpus.nodes import read_node
from linker_spark.text.corpus.trees import Tree
from tests.text.corpus.parsed_text import CAT_IS_ANIMAL, SUCH_AS, paths_between, read_whole, tree


def test_a_copula_gives_the_bare_path_and_one_variant_for_each_satellite():
    assert paths_between("cat", "animal", CAT_IS_ANIMAL) == {
        "X/NOUN/nsubj/> be/AUX/ROOT/^ Y/NOUN/attr/<",
        "X/NOUN/nsubj/> be/AUX/ROOT/^ an/DET/det/V Y/NOUN/attr/<",
        "X/NOUN/nsubj/> be/AUX/ROOT/^ small/ADJ/amod/V Y/NOUN/attr/<",
    }  # "A" is one character, and so no satellite


def test_the_reversed_pair_exchanges_the_terms_and_keeps_the_order_of_nodes():
    assert paths_between("animal", "cat", CAT_IS_ANIMAL, 1) == {"Y/NOUN/nsubj/> be/AUX/ROOT/^ X/NOUN/attr/<"}


def test_a_term_that_dominates_the_other_is_the_top_and_keeps_its_label():
    assert paths_between("dog", "animal", SUCH_AS) == {
        "Y/NOUN/nsubj/^ as/ADP/prep/< cat/NOUN/pobj/< X/NOUN/conj/<",
        "Y/NOUN/nsubj/^ as/ADP/prep/< cat/NOUN/pobj/< X/NOUN/conj/< and/CCONJ/cc/V",
        "Y/NOUN/nsubj/^ as/ADP/prep/< cat/NOUN/pobj/< X/NOUN/conj/< mouse/NOUN/conj/V",
        "Y/NOUN/hearst/^ such/CUE/hearst/< as/CUE/hearst/< X/NOUN/hearst/<",
    }


def test_a_common_head_below_the_root_is_labelled_root():
    said = "He/PRON/nsubj/2 said=say/VERB/ROOT/0 cats=cat/NOUN/nsubj/4 eat/VERB/ccomp/2 fish/NOUN/dobj/4"
    assert paths_between("cat", "fish", said) == {"X/NOUN/nsubj/> eat/VERB/ROOT/^ Y/NOUN/dobj/<"}


def test_the_length_limit_counts_the_satellite():
    lengths = {limit: len(paths_between("cat", "animal", CAT_IS_ANIMAL, limit)) for limit in (0, 1, 2)}
    assert lengths == {0: 0, 1: 1, 2: 3}


def test_a_path_that_doubles_back_is_left_out():
    owners = "Owners/NOUN/nsubj/4 of/ADP/prep/1 cats=cat/NOUN/pobj/2 buy/VERB/ROOT/0 fish/NOUN/dobj/4"
    assert paths_between("cat", "fish", owners) == set()


def test_an_inflected_phrase_is_one_node_and_its_own_words_are_no_satellites():
    cars = (
        "Red/ADJ/amod/3 sports=sport/NOUN/compound/3 cars=car/NOUN/nsubj/4 "
        "have/VERB/ROOT/0 fins=fin/NOUN/dobj/4"
    )
    assert paths_between("sports car", "fin", cars) == {
        "X/NOUN/nsubj/> have/VERB/ROOT/^ Y/NOUN/dobj/<",
        "red/ADJ/amod/V X/NOUN/nsubj/> have/VERB/ROOT/^ Y/NOUN/dobj/<",
    }
    assert paths_between("sports car", "car", cars) == set()


def test_a_lemma_with_a_slash_or_underscore_keeps_its_path():
    (path,) = paths_between("tea", "milk", "tea/NOUN/ROOT/0 w/_o/ADP/prep/1 milk/NOUN/pobj/2")
    assert read_node(path.split()[1]) == ("w/_o", "ADP", "prep", "<")


def test_function_words_and_separate_roots_give_no_path():
    assert not paths_between("bird", "can", "bird/NOUN/nsubj/3 can/AUX/aux/3 fly/VERB/ROOT/0")
    assert not paths_between("cat", "dog", "cat/NOUN/ROOT/0 dog/NOUN/ROOT/0")


def test_hyphens_do_not_part_a_term_but_other_marks_do():
    sentence = "ice/NOUN/compound/3 {}/PUNCT/punct/3 cream/NOUN/nsubj/4 melts=melt/VERB/ROOT/0"
    assert paths_between("ice cream", "melt", sentence.format("-")) == {"X/NOUN/nsubj/> Y/VERB/ROOT/^"}
    assert not paths_between("ice cream", "melt", sentence.format(","))


def check_against_networkx(parsed, x, y):
    graph = nx.Graph((token, head) for token, head in enumerate(parsed.heads))
    route = nx.shortest_path(graph, x, y)
    top = min(range(len(route)), key=lambda i: nx.shortest_path_length(graph, -1, route[i]))
    leans = all(route[i] < route[i + 1] for i in range(1, top)) and all(
        route[i - 1] < route[i] for i in range(top + 1, len(route) - 1)
    )
    expected = ["X", *(parsed.lemmas[token] for token in route[1:-1]), "Y"]
    found = dependency_paths(parsed, *(Mention(0, range(t, t + 1), t) for t in (x, y)), 4)
    bare = [[read_node(step).lemma for step in path] for path in found[:1]]
    assert bare == ([expected] if leans and len(route) <= 6 and -1 not in route else [])


@given(st.permutations(range(9)), st.lists(st.integers(0, 100), min_size=9, max_size=9))
def test_random_trees_agree_with_networkx(order, choices):
    heads = {token: order[choices[i] % i] if i else -1 for i, token in enumerate(order)}
    words = [f"w{i}" for i in range(9)]
    parsed = Tree("", words, words, ["NOUN"] * 9, ["dep"] * 9, [heads[i] for i in range(9)])
    for x, y in ((0, 8), (2, 5), (3, 4)):
        check_against_networkx(parsed, x, y)


def test_a_real_treebank_agrees_with_networkx(real_data):
    (trees,) = read_whole(real_data / "text" / "en_ewt-ud-dev.conllu.gz")
    assert len(trees) == 2001
    for parsed in trees:
        if len(parsed.words) > 6:
            check_against_networkx(parsed, 1, 5)


def tagged(text):
    tags = {"the": "DET", "big": "ADJ", "run": "VERB"}
    return tree(" ".join(f"{word}/{tags.get(word, 'NOUN')}/dep/0" for word in text.split()))


@pytest.mark.parametrize(
    ("text", "pattern", "hyponyms"),
    [
        ("pets , such as b , c , d , e , f , g , or the big h run", "Y such as X", "b c d e f g big+h"),
        ("such pets as b and c", "such Y as X", "b c"),
        ("run b , c , and other pets", "X and other Y", "b c"),
        ("b or other pets", "X or other Y", "b"),
        ('pets ( including " b " and c', "Y including X", "b c"),
        ("pets , especially b run c", "Y especially X", "b"),
        ("pets run as b", None, ""),
    ],
)
def test_hearst_patterns(text, pattern, hyponyms):
    parsed = tagged(text)
    found = [
        (match.pattern, *("+".join(parsed.words[token] for token in phrase) for phrase in match[1:]))
        for match in hearst_matches(parsed)
    ]
    assert found == [(pattern, hyponym, "pets") for hyponym in hyponyms.split()]
