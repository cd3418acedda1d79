import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgestt import ConfigError
from edgestt.evaluate.manifest import Entry, read_manifest


@pytest.mark.parametrize(
    "content",
    [
        b"path\tsentence\na b.wav\thello there",
        b"\xef\xbb\xbfPath\tSentence \r\n\r\na b.wav \thello there\t\r\n\t\r\n",
        "path\tsentence\na b.wav\thello there\n".encode("utf-16"),
        b'"path","sentence"\n"a b.wav","hello there"\n',
        b"sep=;\npath;sentence;\na b.wav;hello there;\n",
        b"wav_filename,wav_filesize,transcript\na b.wav,12,hello there\n",
        b"My clips\n# mine\nclient_id\tsentence\tpath\tvotes\n7\thello there\ta b.wav\n",
    ],
)
def test_it_reads_what_people_save(tmp_path, content):
    (tmp_path / "list").write_bytes(content)
    assert read_manifest(tmp_path / "list") == [Entry(tmp_path / "a b.wav", "hello there")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_accents_survive_each_encoding(tmp_path, encoding):
    (tmp_path / "list").write_text("path\tsentence\na.wav\tZo\u00eb\u2019s caf\u00e9\n", encoding)
    assert read_manifest(tmp_path / "list")[0].sentence == "Zo\u00eb\u2019s caf\u00e9"


def test_a_stray_quotation_mark_swallows_no_rows(tmp_path):
    (tmp_path / "list").write_text('path\tsentence\na\t"Well, no\nb\t"Yes," she said\nc\t\n')
    assert [each.sentence for each in read_manifest(tmp_path / "list")] == ['"Well, no', '"Yes," she said', ""]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "first line"),
        (b"a.wav\thi", "first line"),
        (b"path\tsentence\na.wav hi", "line 2"),
        (b"path\t\0", "UTF-8"),
    ],
)
def test_it_says_what_is_wrong(tmp_path, content, cause):
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(ConfigError, match=cause):
        read_manifest(tmp_path / "list")


@given(st.lists(st.text("ab \t,;\"'\\é", max_size=8), min_size=1, max_size=5))
def test_no_row_is_lost(tmp_path_factory, sentences):
    path = tmp_path_factory.getbasetemp() / "rows.tsv"
    path.write_text("path\tsentence\n" + "".join(f"{n}.wav\t{each}\n" for n, each in enumerate(sentences)), "utf-8")
    assert [entry.path.stem for entry in read_manifest(path)] == [str(n) for n in range(len(sentences))]
