"""Edge tables, node tables and taxonomies, as tools and people write them."""

import pytest

from linker_spark.errors import LinkerError
from linker_spark.pipelines.build_graph import build_graph
from linker_spark.readers.detection import detect_format
from linker_spark.readers.files import find_files
from linker_spark.readers.reader import Inputs
from linker_spark.readers.settings import ReadSettings
from tests.io.workbook import workbook
from tests.readers.reading import build_text, by_name, definitions, read_text, write
from tests.readers.samples import LINE_FORMATS

TREES = {("oak", "is", "tree"), ("elm", "is", "tree")}
EDGE_TABLES = {
    "Neo4j": {"e.csv": ":START_ID,weight:int,:END_ID,type,:TYPE\noak,1,tree,a,is\nelm,2,tree,b,is\n"},
    "Neo4j, with id spaces that overlap": {
        "e.csv": ":START_ID(Kind),:END_ID(Group),:TYPE\n1,1,is\n2,1,is\n",
        "kinds.csv": "kindId:ID(Kind),name:string,:LABEL\n1,oak,Kind\n2,elm,Kind\n",
        "groups.csv": ":ID(Group),title,:LABEL\n1,tree,Group\n",
    },
    "Neo4j, with a file for the header": {
        "1.csv": ":START_ID,:END_ID,:TYPE\n",
        "2.csv": "oak,tree,is\nelm,tree,is\n",
    },
    "APOC": {
        "all.csv": "_id,_labels,name,_start,_end,_type\n0,:K,oak,,,\n1,:K,elm,,,\n2,:G,tree,,,\n"
        ",,,0,2,is\n,,,1,2,is\n"
    },
    "Neptune": {
        "e.csv": "~id,~from,~to,~label\ne1,a,c,is\ne2,b,c,is\n",
        "n.csv": "~id,~label,name:String\na,kind,oak\nb,kind,elm\nc,group,tree\n",
    },
    "Gephi": {
        "e.csv": "Source,Target,Type,Id,Label,Weight\noak,tree,Directed,0,is,1\nelm,tree,Directed,1,is,1\n"
    },
    "no column of types": {"is.csv": "source,target,weight\noak,tree,0.5\nelm,tree,1\n"},
    "KGX": {
        "e.tsv": "id\tsubject\tobject\tpredicate\trelation\ne1\tX:1\tX:3\tis\tRO:1\ne2\tX:2\tX:3\tis\tRO:1\n",
        "n.tsv": "id\tcategory\tname\nX:1\tk\toak\nX:2\tk\telm\nX:3\tk\ttree\n",
    },
    "KGTK": {
        "e.tsv": "Trees\nNode1\tLabel\tNode2\n"
        "Q1\tis\tQ3\nQ2\tis\tQ3\nQ1\tP9\t^2020-01-01/9\nQ1\tlabel\t'oak'@en\n"
        "Q1\tlabel\t'Eiche'@de\nQ2\tlabel\t\"elm\"\nQ3\tlabel\t'Baum'@de|'tree'@en-gb\n"
    },
    "names beside the ids": {
        "e.csv": "subject_id,subject_label,predicate_id,object_id,object_label\n"
        "1,oak,is,3,tree\n2,elm,is,3,tree\n"
    },
    "the user's own words": {"e.csv": "species,group,relation\noak,tree,is\nelm,tree,is\n"},
    "a heading in German": {"e.csv": "Art;Beziehung;Gruppe\noak;is;tree\nelm;is;tree\n"},
    "joined files": {"e.csv": "child,relation,parent\noak,is,tree\nchild,relation,parent\nelm,is,tree\n"},
    "a spreadsheet": {
        "e.xlsx": workbook([["Trees"], ["to", "from", "type"], ["tree", "oak", "is"], ["tree", "elm", "is"]])
    },
}


@pytest.mark.parametrize("tool", EDGE_TABLES)
def test_edge_and_node_tables(tmp_path, tool):
    files = [write(tmp_path, name, text) for name, text in EDGE_TABLES[tool].items()]
    graph = build_graph(files, tmp_path / "graph", "triples", index=False)
    assert by_name(graph) == (TREES, {name: {name} for name in ("oak", "elm", "tree")})
    assert not graph.manifest["rejected"]
    assert sorted(graph.manifest["examples"]) == ["elm -is-> tree", "oak -is-> tree"]


@pytest.mark.parametrize(
    ("text", "message", "columns"),
    [
        (
            "from,to,type,label\noak,tree,is,a\nelm,tree,is,b\n",
            "type and label could be the predicate",
            "predicate=type",
        ),
        ("source,source_id,rel,target\noak,1,is,tree\nelm,2,is,tree\n", "source and source_id", "subject=1"),
        (
            "a,b,c,relation\nx,oak,tree,is\ny,elm,tree,is\n",
            "a, b and c could be the subject",
            "subject=b object=c",
        ),
        (
            "Art,Bezug,Gruppe\n" + "oak,is,tree\nelm,is,tree\n" * 3,
            "line 1: .* could be a header",
            "subject=Art",
        ),
        ("1\toak\tis\ttree\n2\telm\tis\ttree\n", "more than 3 .*--column", "subject=2 predicate=3 object=4"),
    ],
)
def test_a_column_in_doubt_is_refused_until_it_is_chosen(text, message, columns):
    with pytest.raises(LinkerError, match=message):
        read_text("triples", text)
    assert read_text("triples", text, columns=tuple(columns.split())).links == TREES


def test_a_predicate_in_the_last_column_is_not_taken_for_an_object():
    with pytest.raises(LinkerError, match="column 3 repeats itself, and could be the predicate"):
        read_text("triples", "".join(f"a{n}\tb{n}\tis\n" for n in range(20)))


def test_a_first_row_that_uses_a_headings_words_is_kept():
    rows = [("head", "opposite", "tail"), ("left", "opposite", "right"), ("maths", "type", "subject")]
    for start in range(3):
        text = "".join("\t".join(row) + "\n" for row in rows[start:] + rows[:start])
        assert read_text("triples", text).links == set(rows)


def test_a_wrong_choice_says_what_there_is():
    with pytest.raises(
        LinkerError, match="no column 'kind' for --column predicate; they are subject, rel, object"
    ):
        read_text("triples", "subject,rel,object\na,b,c\n", columns=("predicate=kind",))
    with pytest.raises(LinkerError, match="has the roles subject, predicate"):
        ReadSettings("triples", columns=("parent=1",))


def test_a_node_table_gives_synonyms_and_definitions(tmp_path):
    nodes = "id,label,synonyms,description\n1,PetShop,zoo store|animalerie,Sells pets.\n2,Shop,,\n3,,,\n"
    edges, labels = write(tmp_path, "e.csv", "1,is,2\n"), write(tmp_path, "n.csv", nodes)
    graph = build_graph(edges, tmp_path / "graph", labels=labels, index=False)
    assert by_name(graph)[1]["PetShop"] == {"petshop", "pet shop", "zoo store", "animalerie"}
    assert definitions(graph) == {"1": "Sells pets."}
    assert (
        graph.manifest["columns"][str(labels)]
        == "id = id, term = label, synonyms = synonyms, definition = description"
    )


TAXONOMIES = {
    "levels": "Level 1,Level 2,Level 3\nHome,Kitchen,Knives\nHome,Garden,\n",
    "levels out of order, with ids": "Tier 3;ID;Tier 1;Tier 2\nKnives;7;Home;Kitchen\n;8;Home;Garden\n",
    "an outline": "Department,Category,Sub-category\nHome,,\n,Kitchen,\n,,Knives\n,Garden,\n",
    "levels and a leaf": "Category,Subcategory,Product\nHome,Kitchen,Knives\nHome,Garden,\n",
    "keyed breadcrumbs": "# Format: {GID} : {Name}\ngid://a/1   : Home\n"
    "gid://a/1-1-1 : Home > Kitchen > Knives\ngid://a/2 : Home > Garden\n",
    "IAB": "IDs\t\t\tTiers\t\tExtension\nUnique ID\tParent\tName\tTier 1\tTier 2\t\n1\t\tHome\tHome\t\t\n"
    "2\t1\tKitchen\tHome\tKitchen\tSCD\nK3\t2\tKnives\t\t\t\n4\t1\tGarden\tHome\tGarden\t\n",
    "slashes": "id,path\n1,/Home/Kitchen/Knives\n2,/Home/Garden\n",
    "breadcrumbs and a leaf": "name,category\nKnives,Home > Kitchen\nGarden,Home > Garden\n",
    "child and parent": "child,parent\nKitchen,Home\nKnives,kitchen\nGarden,Home\n",
    "parents by name": "id,name,parent name\n1,Home,\n2,Kitchen,Home\n3,Knives,Kitchen\n4,Garden,Home\n",
    "a spreadsheet": workbook(
        [["id", "parent", "name"], [1, "", "Home"], [2, 1, "Kitchen"], [3, 2, "Knives"], [4, 1, "Garden"]]
    ),
}
HOME = {("Kitchen", "parent", "Home"), ("Knives", "parent", "Kitchen"), ("Garden", "parent", "Home")}


@pytest.mark.parametrize("form", TAXONOMIES)
def test_taxonomies(tmp_path, form):
    graph = build_text(tmp_path, "taxonomy" if form == "slashes" else "auto", TAXONOMIES[form])
    assert by_name(graph) == (
        HOME,
        {name: {name.lower()} for name in ("Home", "Kitchen", "Knives", "Garden")},
    )
    assert not graph.manifest["rejected"]


def test_a_header_in_other_words_is_no_node(tmp_path):
    graph = build_text(
        tmp_path, "taxonomy", "Nr;Über;Bezeichnung\n1;;Home\n2;1;Kitchen\n3;2;Knives\n4;1;Garden\n"
    )
    assert (by_name(graph)[0], graph.manifest["counts"]["terms"]) == (HOME, 4)


def test_two_bare_columns_need_their_direction():
    with pytest.raises(LinkerError, match="either column could be the parent"):
        read_text("taxonomy", "food\ttea\n")
    assert read_text("taxonomy", "food\ttea\n", columns=("parent=1", "name=2")).links == {
        ("tea", "parent", "food")
    }


def test_levels_without_a_header_need_naming():
    with pytest.raises(LinkerError, match="If each column is a level"):
        read_text("taxonomy", "Home,Kitchen,Knives\n")
    assert len(read_text("taxonomy", "Home,Kitchen,Knives\n", columns=("levels=1,2,3",)).links) == 2


def test_a_cell_may_list_several_parents():
    text = 'id,label,subTypeOf\na,Place,\nb,Business,\nc,Shop,"a, b"\n'
    assert read_text("taxonomy", text).links == {("c", "parent", "a"), ("c", "parent", "b")}


@pytest.mark.parametrize("name", sorted(LINE_FORMATS.keys() - {"wordnet", "linker-triplets"}))
def test_the_head_of_a_file_shows_its_format(tmp_path, name):
    assert (
        detect_format(Inputs(find_files([write(tmp_path, "input", LINE_FORMATS[name])]))) == name.split()[0]
    )


def test_a_file_that_could_be_several_formats_needs_the_flag(tmp_path):
    with pytest.raises(LinkerError, match=r"does not show its format\. Pass --format"):
        build_text(tmp_path, "auto", "1,,Home\n2,1,Kitchen\n3,1,Garden\n")
