from core.rdfs import indexing, workers
from core.rdfs.version import index_version
from tests.support import write


def test_one_text_is_read_once_for_each_suffix(graph_of, monkeypatch):
    asked = []

    def read_all(sources, progress):
        asked.extend(sources)
        return {path: workers.read_file("a.py", text) for path, text in sources.items()}

    monkeypatch.setattr(indexing, "read_all", read_all)
    graph_of({"a.py": "", "b.py": ""})
    assert len(asked) == 1
    assert len({indexing.facts_key(path, "0") for path in ("a.py", "a.ts", "a.tsx")}) == 3


def test_a_change_to_a_reader_or_a_query_makes_another_version(tmp_path):
    states = [{"r.py": "1"}, {"r.py": "2"}, {"r.py": "1", "go/q.scm": "(a)"}, {"r.py": "1"}]
    versions = [index_version(write(tmp_path / str(n), files)) for n, files in enumerate(states)]
    assert len(set(versions)) == 3
    assert versions[0] == versions[-1]
