"""The forms that a spaCy model would reduce to a word: its lemmatiser, run backwards."""

from collections import defaultdict

from linker_spark.text.corpus.parser import load_parser

_INFLECTED = ("noun", "verb", "adj", "adv")


class Inflections:
    """Lists a word's forms: too many, never too few. "cat" yields "cats", but also "cated"."""

    def __init__(self, model: str) -> None:
        self._endings: set[tuple[str, str]] = set()
        self._irregular: dict[str, set[str]] = defaultdict(set)
        for _, component in load_parser(model).pipeline:
            if getattr(component, "mode", None) != "rule":
                continue
            for tag in _INFLECTED:
                rules = component.lookups.get_table("lemma_rules", {}).get(tag, [])
                self._endings.update(map(tuple, rules))
                for form, lemmas in component.lookups.get_table("lemma_exc", {}).get(tag, {}).items():
                    for lemma in lemmas:
                        self._irregular[lemma].add(form)

    def __call__(self, word: str) -> set[str]:
        regular = (word.removesuffix(base) + ending for ending, base in self._endings if word.endswith(base))
        return {word, *regular, *self._irregular.get(word, ())}
