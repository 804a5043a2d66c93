import bz2
import gzip
import lzma
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from kernproof.cli import main
from kernproof.errors import InputError
from kernproof.files.matrix_reader import read_matrix
from kernproof.files.matrix_writer import write_matrix
from kernproof.files.printed import printed_precision
from kernproof.files.table import Layout

MATRIX = np.array([[2, 0.5, -0.25], [0.5, 3, 0.1], [-0.25, 0.1, 4]])
ABC = ["a", "b", "c"]
PLAIN = "2,0.5,-0.25\n0.5,3,0.1\n-0.25,0.1,4\n"
LOWER = "2\n0.5\n-0.25\n3\n0.1\n4\n"
NAMED = ",a,b,c\na,2,0.5,-0.25\nb,0.5,3,0.1\nc,-0.25,0.1,4\n"


@pytest.fixture
def read(tmp_path):
    def read(content, *layout):
        path = tmp_path / "matrix"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_matrix(path, *layout)

    return read


def european(text, delimiter=";"):
    return text.replace(",", delimiter).replace(".", ",")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        *[(PLAIN.replace(",", d), None) for d in (",", "\t", ";", " ", ", ", "   ", " \t", "|")],
        *[(NAMED.replace(",", d), ABC) for d in (",", "\t", ";", " ")],
        *[(european(PLAIN, d), None) for d in ";\t "],
        ("sep=;\n" + european(NAMED), ABC),
        ('"2","0,5","-0,25"\n"0,5","3","0,1"\n"-0,25","0,1","4"', None),
        (NAMED.encode("utf-16"), ABC),
        (NAMED.replace("\n", "\r\n").encode("utf-8-sig"), ABC),
        (gzip.compress(NAMED.encode(), mtime=0), ABC),
        *[(packer.compress(NAMED.encode()), ABC) for packer in (bz2, lzma)],
        *[
            (start + "MatrixMarket matrix array real symmetric\n3 3\n" + LOWER, None)
            for start in ("%%", "%", "% ", "% by hand\n%%")
        ],
        ("# by hand\n\n" + PLAIN.replace("\n", " # a row\n,,\n"), None),
        ("Table 1\nKernel values,,\n\n" + PLAIN + "\nSource: our own work", None),
        ("Similarity of a, b and c\nVersion,2\n" + NAMED, ABC),
        ("3\n" + PLAIN.replace(",", " "), None),
        ("a,b,c\n" + PLAIN, ABC),
        ("0,1,2\n" + PLAIN, ["0", "1", "2"]),
        ("id" + NAMED, ABC),
        (NAMED.partition("\n")[2], ABC),
        (NAMED.replace("\n", ",\n"), ABC),
        ("".join(f",{line}\n" for line in NAMED.splitlines()), ABC),
        ('"a" "b" "c"\n"a" 2 0.5 -0.25\n"b" 0.5 3 0.1\n"c" -0.25 0.1 4', ABC),
        ("7 5 6\n7 2 0.5 -0.25\n5 0.5 3 0.1\n6 -0.25 0.1 4", ["7", "5", "6"]),
        (NAMED.replace("a", "10").replace("b", "2.5").replace("c", "30"), ["10", "2.5", "30"]),
        (NAMED.replace("a", "#1"), ["#1", "b", "c"]),
        (NAMED.replace("a", "NA").replace("b", "1_2"), ["NA", "1_2", "c"]),
        (NAMED.replace("c", "NA"), ["a", "b", "NA"]),
        (NAMED.replace("a", '"x, ""y"""'), ['x, "y"', "b", "c"]),
        (NAMED.replace(",", "\t").replace("a", "item 1"), ["item 1", "b", "c"]),
        ("2\n0.5,3\n-0.25,0.1,4", None),
        ("2,,\n0.5,3,\n-0.25,0.1,4", None),
        ("2 0.5 -0.25\n3 0.1\n4", None),
        ("2,0.5,-0.25\n,3,0.1\n,,4", None),
        ("2,NA,NA\n0.5,3,NA\n-0.25,0.1,4", None),
        (",a,b,c\na,2\nb,0.5,3\nc,-0.25,0.1,4", ABC),
        (",a,b,c\na,2,0.5,-0.25\nb,,3,0.1\nc,,,4", ABC),
        ("a b c\na 2 0.5 -0.25\nb 3 0.1\nc 4", ABC),
        (",1,2,3\n1,2,,\n2,0.5,3,\n3,-0.25,0.1,4", ["1", "2", "3"]),
        ("2,1/2,−1/4\n5e-1,+3,.1\n-2.5D-01,0.1,4.", None),
        (PLAIN.replace("-0.25", "(0.25)").replace("0.5", "50%"), None),
        ("a,b,c,id\n2,0.5,-0.25,a\n0.5,3,0.1,b\n-0.25,0.1,4,c", ABC),
        (str(MATRIX), None),
        (str(MATRIX.tolist()), None),
        ("| | a | b | c |\n|-|-|-|-|\n|a|2|0.5|-0.25|\n|b|0.5|3|0.1|\n|c|-0.25|0.1|4|", ABC),
        ("1 0:1 1:2 2:0.5 3:-0.25\n1 0:2 1:0.5 2:3 3:0.1\n-1 0:3 1:-0.25 2:0.1 3:4", None),
    ],
)
def test_text_as_people_save_it(read, text, labels):
    table = read(text)
    assert table.values.tolist() == [[Fraction(str(v)) for v in row] for row in MATRIX]
    assert (table.rows or table.columns) == labels


@pytest.mark.parametrize("labels", [None, ABC, [10, 20, 30], ["a b", "=c", "é"]])
@pytest.mark.parametrize(
    "options", [{}, {"sep": ";", "decimal": ","}, {"sep": " "}, {"index_label": "id"}]
)
def test_what_pandas_writes(read, labels, options):
    frame = pd.DataFrame(MATRIX / 3, labels, labels)
    table = read(frame.to_csv(**options))
    np.testing.assert_array_equal(table.values, MATRIX / 3)
    assert table.rows == table.columns == list(map(str, frame.index))


def test_a_guess_about_labels_is_told(read):
    assert read(PLAIN.replace("2,0.5", "time,0.5")).notes == (
        "the numbers of the first row and column were read as labels",
    )


def test_thousands_are_read_only_when_that_is_clear(read):
    for text in ("1,200.5\t3\n3\t4,000", "1.200,5;3\n3;4.000", "1 200,5;3\n3;4 000"):
        assert read(text).values.tolist() == [[1200.5, 3], [3, 4000]]
    with pytest.raises(InputError, match="line 1: the comma in '1,200' could mark"):
        read("1,200;3\n3;4,000")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("only words\nhere", "no rows of numbers"),
        ("1,2,3\n4,5,6", "it is 2x3"),
        ("1,2\n3,4\n5,6", "it is 3x2"),
        ("1,0\n0,1\n1,1", "it is 3x2"),
        ("1\n2\n3", "it is 3x1"),
        ("1,2", "it is 1x2"),
        (NAMED.rsplit("c,", 1)[0], "it is 2x3"),
        (NAMED + "Total,1,2,3", "it is 4x3"),
        (PLAIN.replace("3,0.1", "3"), "line 2 has 2 numbers, where others have 3"),
        (PLAIN.replace("3", "oops"), "line 2, cell 2: 'oops' is not a number"),
        (NAMED.replace("4", "#DIV/0!"), "line 4, cell 4: '#DIV/0!' is not a number"),
        (PLAIN.replace("2,0.5", "#REF!,0.5"), "line 1, cell 1: '#REF!'"),
        (PLAIN.replace("2,0.5", "about 2,0.5"), "line 1, cell 1: 'about 2' is not a number"),
        (PLAIN.replace("3", ""), "line 2, cell 2: the cell is empty"),
        (",a,b,c\na,2\nb,0.5,3", "line 2 has 1|line 3 has 2"),
        ("25 0:3 1:1 2:0 3:1\n45 0:2 1:6 2:18 3:0", "it is 2x3"),
        ("1 1:0.5 2:1\n1 1:1 2:3", "precomputed form"),
        ("1 0:1 1:1 2:0\n1 0:1 1:0 2:1", "serial numbers"),
        ("%%MatrixMarket matrix coordinate real general\n99999999 99999999 1\n1 1 1", "limit"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 999999999\n1 1 1", "announces"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n5 1 1", "damaged"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1", "damaged"),
        ("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1,5", "not an entry"),
        ("%%MatrixMarket matrix coordinate integer general\n1 1 1\n1 1 1.5", "not an entry"),
        ("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1", "both triangles"),
        (b"\x93NUMPY\x01\x00garbage", "damaged"),
        (b"PK\x03\x04garbage", "damaged"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-12], "damaged"),
        (pickle.dumps([[1]]), "pickle"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


def test_nothing_is_unpickled(tmp_path):
    trap = np.array([[Trap()]])
    np.save(tmp_path / "a.npy", trap)
    np.savez(tmp_path / "a.npz", trap)
    for name in ("a.npy", "a.npz"):
        with pytest.raises(InputError, match="pickled"):
            read_matrix(tmp_path / name)


def test_binary_and_sparse_files(tmp_path):
    np.savez(tmp_path / "named.npz", K=MATRIX, y=np.ones(3), X=np.ones((3, 2)))
    np.save(tmp_path / "swapped.npy", MATRIX.astype(">f8"))
    scipy.sparse.save_npz(tmp_path / "sparse.npz", scipy.sparse.csr_array(MATRIX))
    scipy.io.mmwrite(tmp_path / "sparse.mtx", scipy.sparse.coo_array(MATRIX), symmetry="symmetric")
    scipy.io.mmwrite(tmp_path / "dense.mtx", MATRIX)
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(read_matrix(path).values.astype(float), MATRIX)
    np.savez(tmp_path / "two.npz", K=MATRIX, L=MATRIX)
    with pytest.raises(InputError, match=r"found 2 \(arrays: K, L"):
        read_matrix(tmp_path / "two.npz")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "npz", "npy", "mtx", "libsvm"])
def test_what_is_written_reads_back(tmp_path, suffix):
    path, labels = tmp_path / f"out.{suffix}", ["=1+1", "'@a", '# "b", c']
    matrix = MATRIX / 7 + np.tri(3)
    write_matrix(path, matrix, rows=labels, columns=labels)
    table = read_matrix(path)
    np.testing.assert_array_equal(table.values, matrix)
    assert table.rows == (labels if suffix in ("csv", "tsv", "npz") else None)


def test_labels_stay_text_in_a_spreadsheet(tmp_path):
    labels = ["=cmd()", "+a", "-a", "@a", " =a", "-1", "a"]
    write_matrix(tmp_path / "out.csv", np.eye(7), rows=labels, columns=labels)
    frame = pd.read_csv(tmp_path / "out.csv", index_col=0)
    expected = ["'=cmd()", "'+a", "'-a", "'@a", "' =a", "-1", "a"]
    assert list(frame.index) == list(frame.columns) == expected


@pytest.mark.parametrize("style", ["%.6f", "%.6g", "%.5e", "%.9f", "%.15g", "%.3f", "%.3g"])
@pytest.mark.parametrize("size", [1, 300])
def test_the_printed_precision_covers_the_rounding_and_little_more(style, size):
    values = size * np.random.default_rng(0).uniform(0, 1, 400) ** 3
    texts = [style % value for value in values]
    printed = printed_precision(texts)
    read = np.array(texts, dtype=float)
    errors = abs(read - values) / (printed.absolute + (printed.relative + 2e-16) * read)
    assert 0.2 < errors.max() <= 1
    assert printed.exact == (style == "%.3g" or (style, size) == ("%.3f", 1))
    assert not printed.float32


def test_printed_float32_and_whole_numbers_are_recognised():
    values = np.random.default_rng(0).uniform(size=100).astype(np.float32)
    assert printed_precision(map(str, values)).float32
    assert printed_precision([f"{value:.18e}" for value in values]).float32
    assert printed_precision(["12345678", "5.0", "0"]).exact
    assert not printed_precision(["1.00000", "0.50000"]).exact


def test_a_stated_layout_overrules_the_guess(read):
    text = "9,7,8\n5,1,2\n3,4,6\n"
    assert read(text).values.shape == (3, 3)
    table = read(text, Layout(header=True, index=True))
    assert (table.values.tolist(), table.rows) == ([[1, 2], [4, 6]], ["5", "3"])
    assert read("8,7\n1,2\n4,6", Layout(header=True)).values.tolist() == [[1, 2], [4, 6]]
    assert read("9,1,2\n3,4,6", Layout(index=True)).values.tolist() == [[1, 2], [4, 6]]
    with pytest.raises(InputError, match="it is 4x3"):
        read("0,1,2\n" + PLAIN, Layout(header=False))


def as_pairs(matrix=MATRIX, names=ABC):
    return pd.DataFrame(matrix, names, names).stack()


@pytest.mark.parametrize("names", [ABC, ["1", "2", "10"], ["a b", "c d", "e"]])
@pytest.mark.parametrize(
    "save",
    [
        lambda pairs: pairs.to_csv(),
        lambda pairs: pairs.to_csv(header=False, sep="\t"),
        lambda pairs: pairs.to_csv(header=False, sep=" "),
        lambda pairs: pairs.reset_index().to_csv(),
        lambda pairs: pairs.reset_index().to_csv(index=False),
        lambda pairs: pairs.rename("K").rename_axis(["i", "j"]).to_csv(sep=";", decimal=","),
        lambda pairs: pairs.iloc[[0, 3, 4, 6, 7, 8]].to_csv(header=False),
    ],
)
def test_a_line_for_each_pair(read, names, save):
    table = read(save(as_pairs(names=names)))
    assert (table.values.astype(float).tolist(), table.rows) == (MATRIX.tolist(), names)


def test_pairs_that_are_missing_repeated_or_asymmetric(read):
    table = read("a a 1\nb b 2\nc c 3\na c 0.5\nc a 0.25")
    assert table.values.tolist() == [[1, 0, 0.5], [0, 2, 0], [0.25, 0, 3]]
    assert "2 of the 3 pairs have no line" in table.notes[-1]
    assert read("a a 1\na b 2\nb b 3").values.tolist() == [[1, 2], [2, 3]]
    assert "could also be `id id value`" in read("1 1 1\n1 2 2\n2 2 3").notes[0]
    for text, message in [
        ("a b 1\na c 2\nb c 3\nc d 1", "no line gives the diagonal entry of a"),
        ("a a 1\nb b 2\na b 3\na b 4", "line 4 gives the pair a, b a second value"),
        ("a a 1\nb b 2\na b 3\nb a oops", "line 4: 'oops' is not a number"),
        ("1 2 0.5\n3 4 0.5\n5 5 0.5\n7 8 0.5", "it is 4x3"),
    ]:
        with pytest.raises(InputError, match=message):
            read(text)


def test_a_repair_keeps_the_serials_of_libsvm(tmp_path):
    source, target = tmp_path / "in.libsvm", tmp_path / "out.libsvm"
    source.write_text("45 0:2 1:6 2:18 3:0\n25 0:3 1:1 2:0 3:1\n15 0:1 1:4 2:6 3:1\n")
    assert main(["repair", str(source), "-o", str(target)]) == 0
    assert target.read_text().replace(".0", "") == source.read_text()
