"""Freebase's second pass: the schema, spread through the dump, says which edges repeat or mediate."""

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from linker_spark.readers.facts import Facts, concept_edges
from linker_spark.readers.joins import frame_of
from linker_spark.readers.reader import SecondPass
from linker_spark.readers.settings import ReadSettings, defaults, matches
from linker_spark.runtime.dataframes import from_arrow

TYPE, REVERSE, MEDIATOR, ID = "/type/object/type", "reverse", "mediator", "id"
_TURNS = pa.schema([("type", pa.string()), ("master", pa.string()), ("dropped", pa.bool_())])


def apply_schema(facts: Facts, second: SecondPass) -> Facts:
    """The facts with each reverse edge turned round, and each mediator collapsed."""
    edges, names, notes = map(frame_of, (facts.edges, facts.names, second.notes))
    settings = second.settings
    masters, mediator_types = _read_schema(notes)
    types = notes.where(notes.note == TYPE).select(F.col("key").alias("src"), F.col("value").alias("dst"))
    links = _turn_reverses(edges.where(~F.col("naming")).select("src", "type", "dst"), masters, settings)
    labels = edges.where("naming")
    if mediator_types:
        mediates = F.col("dst").isin(mediator_types)
        mediators = types.where(mediates).select(F.col("src").alias("key"))
        links = _collapse(links, mediators.join(names, "key", how="left_anti").distinct())
        types, labels = types.where(~mediates), labels.where(~mediates)
    if settings.keeps(TYPE):
        links = links.unionByName(types.withColumn("type", F.lit(TYPE)))
    return Facts.of(labels.unionByName(concept_edges(links)), names)


def _read_schema(notes: DataFrame) -> tuple[dict[str, str], list[str]]:
    """The master of each reverse property, and the mediator types: some thousands of rows in all."""
    rows = notes.where(notes.note.isin(REVERSE, MEDIATOR, ID))
    # The schema may speak of a type or a property by its machine id.
    rows = rows.where((rows.note != ID) | ~rows.value.rlike("^/(m|g|en|guid|wikipedia|authority|source)/"))
    found = sorted(rows.distinct().collect(), key=str)
    ids = {key: value for key, note, value in found if note == ID}
    pairs = {(ids.get(key, key), ids.get(value, value)) for key, note, value in found if note == REVERSE}
    masters = {
        reverse: master
        for master, reverse in sorted(pairs)
        if master < reverse or (reverse, master) not in pairs
    }
    return masters, [ids.get(key, key) for key, note, _ in found if note == MEDIATOR]


def _turn_reverses(links: DataFrame, masters: dict[str, str], settings: ReadSettings) -> DataFrame:
    """A reverse edge becomes its master's, which the build step then finds repeated."""
    turns = [
        {"type": reverse, "master": master, "dropped": matches(master, settings.drop_properties)}
        for reverse, master in masters.items()
        if settings.keeps(master) or matches(master, settings.drop_properties)
    ]
    known = from_arrow(links.sparkSession, pa.Table.from_pylist(turns, _TURNS))
    turned = F.col("master").isNotNull()
    return (
        links.join(F.broadcast(known), "type", how="left")
        .where(~F.col("dropped").eqNullSafe(True))
        .select(
            F.when(turned, F.col("dst")).otherwise(F.col("src")).alias("src"),
            F.coalesce("master", "type").alias("type"),
            F.when(turned, F.col("src")).otherwise(F.col("dst")).alias("dst"),
        )
    )


def _collapse(links: DataFrame, mediators: DataFrame) -> DataFrame:
    """Joins each two of a mediator's neighbours by one edge, named after both properties."""
    for end in ("src", "dst"):
        marks = mediators.select(F.col("key").alias(end), F.lit(True).alias(f"{end}_mediates"))
        links = links.join(marks, end, how="left")
    outgoing, incoming = F.col("src_mediates").isNotNull(), F.col("dst_mediates").isNotNull()
    plain = links.where(~outgoing & ~incoming).select("src", "type", "dst")

    def own_and_other(own: str, other: str) -> Column:
        return F.when(outgoing, F.col(own)).otherwise(F.col(other))

    spoke = F.struct(outgoing.alias("outgoing"), "type", own_and_other("dst", "src").alias("node"))
    by_mediator = links.where(outgoing != incoming).groupBy(own_and_other("src", "dst").alias("mediator"))
    stars = by_mediator.agg(F.collect_set(spoke).alias("spokes"))
    small = F.size("spokes") <= defaults("freebase")["largest_mediator"]
    spokes = stars.select(
        "mediator", F.when(small, F.col("spokes")).alias("others"), F.explode("spokes").alias("a")
    )
    pairs = spokes.select("mediator", "a", F.explode_outer("others").alias("b"))

    uncollapsed = F.col("b").isNull()
    in_order = F.struct("a.outgoing", "a.type") <= F.struct("b.outgoing", "b.type")
    from_mediator, to_mediator = uncollapsed & F.col("a.outgoing"), uncollapsed & ~F.col("a.outgoing")
    compound = pairs.where(uncollapsed | (in_order & (F.col("a.node") != F.col("b.node")))).select(
        F.when(from_mediator, F.col("mediator")).otherwise(F.col("a.node")).alias("src"),
        F.concat_ws(".", "a.type", "b.type").alias("type"),
        F.when(to_mediator, F.col("mediator")).otherwise(F.coalesce("b.node", "a.node")).alias("dst"),
    )
    return plain.unionByName(compound)
