"""The HTML report of one evaluation."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from linker_spark.evaluation import analysis
from linker_spark.evaluation.curves import Curves, baseline_curves, threshold_curve
from linker_spark.evaluation.drawing import chart, draw_path
from linker_spark.evaluation.markup import Markup, note, page, section, table, tag
from linker_spark.evaluation.scoring import Evaluation
from linker_spark.evaluation.term_groups import scores_by_group
from linker_spark.evidence.wording import readable_type
from linker_spark.models.tuning import describe_scores
from linker_spark.models.whitelist.model import MATCH, Whitelist

_MOST_ROWS = 20_000
_EXAMPLES = 3
_DRAWN_PATHS = 8
_OUTCOMES = {
    (1, 1): "true positive",
    (0, 1): "false positive",
    (1, 0): "false negative",
    (0, 0): "true negative",
}


def render_report(evaluation: Evaluation, title: str, curves: Curves | None = None) -> str:
    """`curves` are drawn beside the model's own point and the manual baselines."""
    trained = evaluation.predictor.trained
    model = trained.model
    sections: list[Markup | None] = [_summary(evaluation)]
    sections += [_curves(evaluation, curves or {})] if trained.is_binary else _classes(evaluation)
    sections.append(_paths(evaluation))
    if isinstance(model, Whitelist):
        sections.append(_whitelist(evaluation, model))
    for heading, rows in model.tables().items():
        sections.append(
            section(heading, table(list(rows[0]) if rows else [], [list(r.values()) for r in rows]))
        )
    if groups := [[name, *scores.values()] for name, scores in scores_by_group(evaluation).items()]:
        sections.append(
            section("Kinds of pair", table(["pairs", "rows", "precision", "recall", "F1"], groups))
        )
    if trained.is_binary:
        sections.append(_false_negatives(evaluation))
    return page(title, *sections, _coverage(evaluation), _predictions(evaluation))


def _summary(evaluation: Evaluation) -> Markup:
    metrics, trained = evaluation.metrics, evaluation.predictor.trained
    interval = metrics.get("precision_interval")
    cards = [
        (
            "precision",
            f"{metrics['precision']:.3f}",
            interval and "95% interval {:.2f} to {:.2f}".format(*interval),
        ),
        ("recall", f"{metrics['recall']:.3f}", None),
        ("F1", f"{metrics['f1']:.3f}", None if trained.is_binary else "weighted by support"),
        ("labelled rows", f"{metrics['rows']:,}", None),
    ]
    resources = ", ".join(evaluation.predictor.sources.by_name) or "no resource"
    validated = trained.training.get("cross_validated")
    return tag(
        "header",
        note(
            f"Method: {trained.model.method}, on {resources}."
            + (f" Cross-validation in training gave {describe_scores(validated)}." if validated else "")
        ),
        tag(
            "div",
            *(tag("div", what, tag("b", value), tag("small", more)) for what, value, more in cards),
            class_="cards",
        ),
    )


def _curves(evaluation: Evaluation, given: Curves) -> Markup:
    model = evaluation.predictor.trained.model
    curves = {"this model": [evaluation.metrics | {"label": model.method}]}
    if thresholds := threshold_curve(evaluation):
        curves["this model, by threshold"] = thresholds
    match = model.match if isinstance(model, Whitelist) else MATCH.default
    return section(
        "Precision and recall", chart(curves | given | baseline_curves(evaluation.examples, match))
    )


def _classes(evaluation: Evaluation) -> Iterator[Markup]:
    classes = evaluation.metrics["classes"]
    scores = [[label, *own.values()] for label, own in classes.items()]
    yield section("Classes", table(["class", "precision", "recall", "F1", "rows"], scores))
    confusion = [[label, *row] for label, row in zip(classes, evaluation.metrics["confusion"], strict=True)]
    yield section(
        "Confusion matrix",
        note("Rows are labels, and columns predictions."),
        table(["", *classes], confusion),
    )


def _paths(evaluation: Evaluation) -> Markup | None:
    sources = evaluation.predictor.sources
    kinds: Counter[tuple[str, tuple[str, ...]]] = Counter()
    first: dict[tuple[str, tuple[str, ...]], int] = {}
    for row in np.flatnonzero(evaluation.predicted == evaluation.examples.labels).tolist():
        answer = evaluation.answer(row)
        if answer.steps and answer.resource in sources.graph_names:
            kind = str(answer.resource), tuple(answer.steps)
            kinds[kind] += 1
            first.setdefault(kind, row)
    rows = []
    for (resource, steps), count in kinds.most_common(_DRAWN_PATHS):
        relations = sources.relations(resource)
        naming = [] if relations is None else relations.filter(relations["naming"])["key"].to_pylist()
        x, y = evaluation.terms(row := first[resource, steps])
        nodes = [x, *(evaluation.answer(row).via or []), y]
        rows.append([count, resource, draw_path(nodes, steps, sources.type_names(resource), naming)])
    legend = note(
        "The commonest kinds of path behind right answers. Ellipses are terms; rectangles are concepts."
    )
    return section("Paths", legend, table(["rows", "resource", "example"], rows)) if rows else None


def _whitelist(evaluation: Evaluation, whitelist: Whitelist) -> Markup:
    sources, truth = evaluation.predictor.sources, evaluation.examples.labels == 1
    every_name = {key: name for own in sources.by_name for key, name in sources.type_names(own).items()}
    rows: list[list[Any]] = []
    for effect in analysis.type_effects(evaluation, whitelist):
        names = sources.type_names(effect.resource) if effect.resource in sources.by_name else every_name
        readable = readable_type(effect.edge_type, names)
        telling = effect.used if effect.needed is None or not len(effect.needed) else effect.needed
        counts = [
            None if effect.needed is None else int(kind[effect.needed].sum()) for kind in (truth, ~truth)
        ]
        rows.append(
            [
                effect.resource or "all",
                tag(
                    "span",
                    readable,
                    " ",
                    tag("code", effect.edge_type) if readable != effect.edge_type else None,
                ),
                len(effect.used),
                *counts,
                *(_examples(evaluation, telling[kind[telling]].tolist()) for kind in (truth, ~truth)),
            ]
        )
    rows.sort(key=lambda row: (-(row[3] or 0), -row[2]))
    limits = ", ".join(f"{steps} steps in {name}" for name, steps in whitelist.max_lengths.items())
    searches = evaluation.predictor.sources.by_name.values()
    required = " or ".join(key for source in searches for key in source.settings.get("require", ()))
    return section(
        f"The whitelist: {len(rows)} edge types",
        note(
            f"Matched on {whitelist.match} paths{f' of at most {limits}' if limits else ''}. "
            f"{f'A path must use {required}. ' if required else ''}"
            "^ marks a first step and $ a last one. Gain counts the true rows that would be missed without "
            "the type, and errors the false rows that would no longer be accepted."
        ),
        table(
            ["resource", "edge type", "used by", "gain", "errors", "right examples", "wrong examples"], rows
        ),
    )


def _false_negatives(evaluation: Evaluation) -> Markup:
    causes = analysis.false_negatives(evaluation)
    total = evaluation.metrics["false_negatives"]
    rows = [
        [cause, len(own), _bar(len(own) / total), _examples(evaluation, own)] for cause, own in causes.items()
    ]
    return section(
        f"False negatives: {total:,}",
        note(
            "Mistakes in a resource or in the labels cannot be computed: they are spread over these causes."
        ),
        table(["cause", "rows", "share", "examples"], rows),
    )


def _coverage(evaluation: Evaluation) -> Markup | None:
    rows = [[name, *map(_bar, shares.values())] for name, shares in analysis.coverage(evaluation).items()]
    headings = ["resource", "knows x", "knows y", "knows both", "has a path"]
    return section("Coverage", note("Shares of the distinct pairs."), table(headings, rows)) if rows else None


def _predictions(evaluation: Evaluation) -> Markup:
    trained = evaluation.predictor.trained
    truth, predicted = evaluation.examples.labels, evaluation.predicted
    rows = []
    for row in np.argsort(truth == predicted, kind="stable")[:_MOST_ROWS].tolist():
        answer, right = evaluation.answer(row), truth[row] == predicted[row]
        outcome = (
            _OUTCOMES[truth[row], predicted[row]] if trained.is_binary else ("wrong", "right")[int(right)]
        )
        score = "" if answer.score is None else f" ({answer.score:.2f})"
        rows.append(
            [
                *evaluation.terms(row),
                trained.classes[truth[row]],
                trained.classes[predicted[row]] + score,
                tag("span", outcome, class_="right" if right else "wrong"),
                " · ".join(filter(None, (answer.path, answer.reason))),
            ]
        )
    cut = f"The first {_MOST_ROWS:,} of {len(truth):,} rows; predictions.tsv has all. " * (
        len(truth) > _MOST_ROWS
    )
    return section(
        "Predictions",
        note(f"{cut}Errors come first."),
        tag(
            "input",
            type="search",
            id="search",
            placeholder="Search terms, outcomes, paths",
            aria_label="Search",
        ),
        tag("small", id="shown"),
        table(["x", "y", "label", "prediction", "outcome", "path or reason"], rows, id="predictions"),
    )


def _examples(evaluation: Evaluation, rows: Sequence[int]) -> str:
    return "; ".join(dict.fromkeys(" → ".join(evaluation.terms(row)) for row in rows[:_EXAMPLES]))


def _bar(share: float) -> Markup:
    return tag("span", tag("meter", value=f"{share:.4f}"), f" {share:.0%}", class_="share")
