import pytest

from linker_spark.errors import LinkerError
from linker_spark.io.storage import locate
from tests.io.dying_storage import NEW, OLD, contents, write


@pytest.mark.parametrize("name", ["", "old.txt", "shared", "shared/a"])
def test_an_input_is_never_replaced(tmp_path, name):
    target = locate(tmp_path / "out")
    write(target, OLD)
    (tmp_path / "link").symlink_to("out")
    with pytest.raises(LinkerError, match="hoose another"):
        write(target, NEW, overwrite=True, reads=[tmp_path / "link" / name])
    assert contents(target) == OLD


def test_an_output_may_not_lie_inside_an_input_of_ours(tmp_path):
    graph = locate(tmp_path / "graph")
    write(graph, OLD)
    with pytest.raises(LinkerError, match="which this run reads"):
        write(graph / "shared" / "out", NEW, reads=[graph])
    assert contents(graph) == OLD
    write(locate(tmp_path / "graph2"), NEW, reads=[graph, tmp_path, None, "wordnet", "https://host/file"])
