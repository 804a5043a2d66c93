import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

from kernproof.errors import InputError
from kernproof.files.decoding import read_text
from kernproof.files.matrix_reader import read_matrix
from kernproof.files.points import read_point_table

MATRIX = np.array([[2, 0.5, -0.25], [0.5, 3, 0.125], [-0.25, 0.125, 4]])
NAMES = ["depth", "porosity", "flow rate"]
FRAME = pd.DataFrame(MATRIX, NAMES, NAMES)


def contents(table):
    return table.values.astype(float).tolist(), table.rows


@pytest.mark.parametrize("frame", [FRAME, FRAME.where(np.tri(3) > 0), FRAME.astype(str)])
@pytest.mark.parametrize("place", [{}, {"startrow": 3, "startcol": 2}])
def test_a_workbook(tmp_path, frame, place):
    frame.to_excel(tmp_path / "K.xlsx", **place)
    assert contents(read_matrix(tmp_path / "K.xlsx")) == (MATRIX.tolist(), NAMES)


def test_the_sheet_with_a_matrix_is_found_and_two_are_ambiguous(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "K.xlsx") as book:
        pd.DataFrame(np.ones((7, 2)) / 3).to_excel(book, sheet_name="data")
        FRAME.to_excel(book, sheet_name="K")
    assert contents(read_matrix(path)) == (MATRIX.tolist(), NAMES)
    assert "'K' was read" in read_matrix(path).notes[0]
    with pytest.raises(InputError, match="the sheets 'data', 'K' each"):
        read_point_table(path)
    book = openpyxl.load_workbook(path)
    book["K"]["C3"] = "#DIV/0!"
    book["data"].sheet_state = "hidden"
    book.save(path)
    with pytest.raises(InputError, match="sheet 'K': row 3, cell 3: '#DIV/0!' is not a number"):
        read_matrix(path)


@pytest.mark.parametrize("labels", [NAMES, np.array(NAMES, object)])
@pytest.mark.parametrize(
    "variables",
    [
        {"K": MATRIX},
        {"K": scipy.sparse.csc_array(MATRIX)},
        {"model": {"K": MATRIX, "noise": 0.1}, "X": np.ones((3, 2)), "y": np.ones(3)},
    ],
)
def test_matlab(tmp_path, variables, labels):
    scipy.io.savemat(tmp_path / "K.mat", {**variables, "labels": labels}, do_compression=True)
    assert contents(read_matrix(tmp_path / "K.mat")) == (MATRIX.tolist(), NAMES)


def test_points_and_two_matrices_in_matlab(tmp_path):
    scipy.io.savemat(path := tmp_path / "X.mat", {"X": MATRIX[:, :2], "n": 3, "y": np.ones(3)})
    assert read_point_table(path).values.tolist() == MATRIX[:, :2].tolist()
    scipy.io.savemat(path, {"K": MATRIX, "L": MATRIX})
    with pytest.raises(InputError, match=r"found 2 \(arrays: K, L"):
        read_matrix(path)


def test_gcta(tmp_path):
    np.array([2, 0.5, 3, -0.25, 0.125, 4], "<f4").tofile(path := tmp_path / "herd.grm.bin")
    assert "herd.grm.id" in read_matrix(path).notes[0]
    (tmp_path / "herd.grm.id").write_text("f1\ta\nf1\tb\nf2\tc\n")
    assert contents(read_matrix(path)) == (MATRIX.tolist(), ["a", "b", "c"])
    assert read_matrix(path).values.dtype == np.float32
    lines = [f"{i + 1}\t{j + 1}\t900\t{MATRIX[i, j]:e}\n" for i in range(3) for j in range(i + 1)]
    (tmp_path / "herd.grm.gz").write_bytes(gzip.compress("".join(lines).encode()))
    assert contents(read_matrix(tmp_path / "herd.grm.gz")) == (MATRIX.tolist(), ["a", "b", "c"])
    (tmp_path / "herd.grm.id").write_text("f1\ta\nf1\tb\n")
    with pytest.raises(InputError, match="names 2 individuals, for 3 rows"):
        read_matrix(path)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(InputError, match="not a triangle"):
        read_matrix(path)


def zipped(member):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(member, "1")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
        (b"MATLAB 7.3 MAT-file, Platform: GLNXA64\0", "version 7.3"),
        (b"PAR1\x15\x04\x15\0", "Parquet"),
        (gzip.compress(b"X\n\0\0\0\x03\0\x04", mtime=0), "RDS"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", "xls"),
        (zipped("K/data.pkl"), "PyTorch"),
        (zipped("content.xml"), "OpenDocument"),
        (zipped("K.csv"), "zip archive"),
    ],
)
@pytest.mark.parametrize("reader", [read_matrix, read_point_table, read_text])
def test_a_format_that_is_not_read_is_named(tmp_path, reader, content, name):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=name):
        reader(tmp_path / "file")


@pytest.mark.parametrize("name", ["K.xlsx", "K.mat", "K.csv.xz", "K.csv.bz2"])
def test_a_file_that_was_cut_short_is_damaged(tmp_path, name):
    FRAME.to_excel(tmp_path / "K.xlsx")
    scipy.io.savemat(tmp_path / "K.mat", {"K": MATRIX})
    for suffix in ("xz", "bz2"):
        FRAME.to_csv(tmp_path / f"K.csv.{suffix}")
    path = tmp_path / name
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"):
        read_matrix(path)
