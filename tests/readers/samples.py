"""Small dumps, made up, in each publisher's syntax."""

import json

RDF_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
RDFS_LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
SKOS = "http://www.w3.org/2004/02/skos/core#"


def claim(target, **more):
    value = {"entity-type": "item", "numeric-id": int(target[1:]), "id": target}
    return {
        "mainsnak": {"snaktype": "value", "datavalue": {"type": "wikibase-entityid", "value": value}},
        **more,
    }


def entity(id, label=None, aliases=(), **claims):
    return {
        "id": id,
        "labels": {"en": {"language": "en", "value": label}} if label else {},
        "aliases": {"en": [{"language": "en", "value": alias} for alias in aliases]},
        "claims": {key: [claim(c) if isinstance(c, str) else c for c in own] for key, own in claims.items()},
    }


def json_dump(entities):
    return "[\n" + ",\n".join(map(json.dumps, entities)) + "\n]\n"


def truthy_dump(entities):
    lines = []
    for own in entities:
        subject = f"<http://www.wikidata.org/entity/{own['id']}>"
        for label in own["labels"].values():
            for predicate in (RDFS_LABEL, f"<{SKOS}prefLabel>", "<http://schema.org/name>"):
                lines.append(f"{subject} {predicate} {json.dumps(label['value'])}@{label['language']} .")
        lines += [
            f"{subject} <{SKOS}altLabel> {json.dumps(alias['value'])}@en ." for alias in own["aliases"]["en"]
        ]
        for key, claims in own["claims"].items():
            for target in (claim["mainsnak"]["datavalue"]["value"]["id"] for claim in claims):
                predicate = f"<http://www.wikidata.org/prop/direct/{key}>"
                lines.append(f"{subject} {predicate} <http://www.wikidata.org/entity/{target}> .")
    return "\n".join(lines) + "\n"


def dbpedia(*rows):
    """Rows of three words, with dbr: and dbo: written out."""
    namespaces = {"dbr:": "resource", "dbo:": "ontology", "dbp:": "property"}

    def spell(term):
        return f"<http://dbpedia.org/{namespaces[term[:4]]}/{term[4:]}>" if term[:4] in namespaces else term

    return "".join(" ".join(map(spell, row.split(" ", 2))) + " .\n" for row in rows)


def freebase(*rows):
    def spell(term):
        return term if term[0] in '"<' else f"<http://rdf.freebase.com/ns/{term}>"

    return "".join("\t".join(map(spell, row.split(" ", 2))) + "\t.\n" for row in rows)


ITEMS = [
    entity("Q1", "Ada Quill", ["Zoë"], P31=["Q2"], P106=["Q3"], P19=["Q5"], P910=["Q9"]),
    entity("Q2", "human"),
    entity("Q3", "singer", ["vocalist"], P279=["Q4"]),
    entity("Q4", "artist"),
    entity("Q5", "Quillton", P131=["Q6"]),
    entity("Q6", "Penshire", P361=["Q7"], P17=["Q404"]),
    entity("Q7", "Inklands"),
    entity("Q8", "On quills", P31=["Q13442814"], P50=["Q1"]),
    entity("Q9", "Category:Quills", P31=["Q4167836"]),
    entity("P106", "occupation", P31=["Q2"]),
]

WORDNET = {
    "data.noun": (
        "  1 Some licence text  \n"
        "00000100 05 n 02 Cat 0 true_cat 0 003 @ 00000200 n 0000 + 00000100 a 0101 = 00000100 a 0000 | x\n"
        "00000200 05 n 01 animal 0 001 ~ 00000100 n 0000 | lives\n"
        "00000300 18 n 01 cat 0 000 | a fellow\n"
    ),
    "data.adj": (
        "00000100 00 a 02 feline 0 catlike 0 002 & 00000200 a 0000 = 00000100 n 0000 | x\n"
        "00000200 00 s 01 aglow(p) 0 001 & 00000100 a 0000 | x\n"
    ),
    "index.noun": "  1 Some licence text\nanimal n 1 1 ~ 1 0 00000200\ncat n 2 1 @ 2 0 00000300 00000100\n",
    "noun.exc": "geese goose\n",
}

LINE_FORMATS = {
    "wikidata": json_dump(ITEMS),
    "wikidata truthy": truthy_dump(ITEMS),
    "dbpedia": dbpedia(
        "dbr:Zo%C3%AB_(singer) dbo:genre dbr:Jazz",
        f'dbr:Jazz {RDFS_LABEL} "Jazz \\u00e9"@en',
        "dbr:Jass dbo:wikiPageRedirects dbr:Jazz",
        f"dbr:Jazz {RDF_TYPE} dbo:MusicGenre",
    ),
    "freebase": freebase(
        "m.01 music.artist.genre m.02",
        'm.02 type.object.name "Jazz"@en',
        'm.02 <http://rdf.freebase.com/key/wikipedia.en> "J$0061zz"',
        "m.01 type.object.type music.artist",
    ),
    "yago": '\t<Ada>\trdf:type\t<wordnet_singer_110599806>\t\n<id_1>\t<Ada>\trdfs:label\t"Ada"@eng\t\n' * 2,
    "yago 4.5": (
        '@prefix yago: <http://y/> .\nyago:Ada\trdf:type\tschema:Person\t.\nyago:Ada\trdfs:label\t"A"@en\t.\n'
    ),
    "conceptnet": "/a/x\t/r/IsA\t/c/en/a_cat/n\t/c/en/cat\t{}\n/a/y\t/r/Synonym\t/c/en/cat\t/c/en/b\t{}\n",
    "rdf": f'<http://e/a> <http://e/p> _:b <http://e/g> .\n_:b {RDFS_LABEL} "b\\n"@en .\n<http://e/a><http://e/q><http://e/c>.\n',
    "rdf turtle": '@prefix : <http://e/> .\n:a :p [ :q :b , "x" ] ;\n  a :C .\n:b :p ( :c ) .\n',
    "triples": "cat\tis a\tanimal\ndog\tis a\tanimal\npaw\tpart of\tcat\n",
    "triples csv": 'subject,predicate,object\n"cat, big",is a,animal\ndog,is a,animal\n',
    "linker-triplets": "cat\tsyn1\tWN_to_sense\nsyn1\tsyn2\tWN_HYPERNYM\n",
    "taxonomy": "id,parent,name,synonyms\n1,,Home,\n2,1,Kitchen,galley|cookery\n3,2,Knives,\n",
    "taxonomy breadcrumbs": "Home\nHome > Kitchen\nHome > Kitchen > Knives\n7 - Garden > Knives\n",
    "wordnet": WORDNET["data.noun"],
}
