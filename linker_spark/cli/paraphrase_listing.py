"""`linker show FOLDER PREDICATE`."""

from linker_spark.cli.summaries import Section, render
from linker_spark.io.storage import Place
from linker_spark.text.paraphrases.lookup import paraphrases_of

_SHOWN_RULES = 10


def list_paraphrases(folder: Place, predicate: str, *, in_full: bool = False) -> str:
    """What else says this predicate, best first, each with two headlines."""
    rules = paraphrases_of(folder, predicate)
    shown = rules if in_full else rules[:_SHOWN_RULES]
    sections = [
        Section(
            "{template_1} = {template_2}  (instances: {instances:,}, days: {days:,})".format(**rule),
            [(rule["text_1"],), (rule["text_2"],)],
        )
        for rule in shown
    ]
    more = [f"and {len(rules) - len(shown):,} more (--all shows them)"] * (len(shown) < len(rules))
    return "\n".join([*(render(section, in_full) for section in sections), *more])
