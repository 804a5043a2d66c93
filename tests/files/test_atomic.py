import io

import pytest

from kernproof.errors import InputError
from kernproof.files.atomic import atomic_write
from kernproof.files.decoding import decode, read_text


def write_text(path, text, inputs=()):
    with atomic_write(path, inputs) as stream:
        stream.write(text.encode())


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    write_text(path, "old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_overwritten_by_any_name(tmp_path):
    source, link = tmp_path / "in.csv", tmp_path / "link.csv"
    source.write_text("data")
    link.symlink_to(source)
    for name in (source, link, tmp_path / ".." / tmp_path.name / "in.csv"):
        with pytest.raises(InputError, match="also an input"):
            write_text(name, "other", inputs=[source])
    assert source.read_text() == "data"


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(mode=0o600)
    write_text(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_places_that_cannot_be_used_are_named(tmp_path):
    with pytest.raises(InputError, match="no directory"):
        write_text(tmp_path / "absent" / "out.csv", "")
    with pytest.raises(InputError, match="is a directory"):
        write_text(tmp_path, "")
    with pytest.raises(InputError, match="No such file"):
        read_text(tmp_path / "absent")


@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_text_reads_alike_in_any_encoding(codec):
    assert decode("café,1\r\nx\ry".encode(codec), "file") == "café,1\nx\ny"
    for short in "x*z\n", "x·z", "ab":
        assert decode(short.encode(codec), "file") == short


@pytest.mark.parametrize("text", ["‖x−z‖²", "£5\n€6\n", "“a”,“b”\n", "1/√(1 − x·z)", ""])
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode(), "file") == text


def test_binary_is_not_text():
    with pytest.raises(InputError, match="not text"):
        decode(b"\x89PNG\r\n\x1a\n\0\0\0\r", "file")


def test_the_limit_holds_for_standard_input_too(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"x" * 11)))
    with pytest.raises(InputError, match="standard input has more than the limit of 10"):
        read_text("-", limit=10)
