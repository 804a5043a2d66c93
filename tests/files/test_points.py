import numpy as np
import pandas as pd
import pytest

from kernproof.cli import main
from kernproof.errors import InputError
from kernproof.files.points import read_point_table
from kernproof.files.table import Layout

POINTS = [[1.5, 2.25], [0.5, 3.0], [-2.5, 3.5], [4.25, 0.75]]
FRAME = pd.DataFrame(POINTS, columns=["u", "v"])
YEARS = pd.DataFrame(POINTS, list("abcd"), [2019, 2020])
FROM_ONE = FRAME.set_axis(range(1, 5))


@pytest.fixture
def read(tmp_path):
    def read(text, **layout):
        (tmp_path / "points").write_text(text)
        return read_point_table(tmp_path / "points", Layout(**layout))

    return read


@pytest.mark.parametrize("n", [3, 450])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"index": False},
        {"index": False, "header": False},
        {"index": False, "header": False, "sep": " "},
        {"index": False, "sep": ";", "decimal": ","},
        {"sep": "\t"},
    ],
)
@pytest.mark.parametrize("columns", [["u", "v", "w"], None])
def test_points(read, n, options, columns):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(n, 3)), columns=columns)
    points = read(frame.to_csv(**options))
    np.testing.assert_array_equal(points.values, frame)
    assert points.rows == (list(map(str, range(n))) if options.get("index", True) else None)


def test_a_column_of_classes_labels_the_points(read):
    points = read("u,v,kind\n1,2,cat\n3,4,dog\n")
    assert (points.values.tolist(), points.rows) == ([[1, 2], [3, 4]], ["cat", "dog"])


def test_faulty_points_are_named(read):
    with pytest.raises(InputError, match="line 3 is a total"):
        read("a,1,2\nb,3,4\nTotal,4,6\n")
    with pytest.raises(InputError, match="line 1 names 3 columns, and 2 have values"):
        read("u,v,w\n1,2,\n3,4,\n")
    with pytest.raises(InputError, match="line 301, cell 2: 'nan' is not a number"):
        read("1,2\n" * 300 + "1,nan\n1,2\n")
    with pytest.raises(InputError, match="line 2 has 3 cells"):
        read("1,2\n1,2,3\n1,2\n")


@pytest.mark.parametrize(
    "text",
    [
        *[FROM_ONE.to_csv(sep=sep, index_label=False) for sep in ",\t "],
        FRAME.set_axis([7, 3, 11, 5]).to_csv(index_label=False),
        FRAME.to_csv(index_label="Unnamed: 0"),
        str(FRAME),
        str(FRAME.set_axis([7, 3, 11, 5])),
        str(pd.DataFrame(POINTS)),
        *[YEARS.to_csv(index_label=corner) for corner in (None, False, "name", "country")],
        "Yearly output\n" + YEARS.to_csv(),
        YEARS.reset_index(drop=True).to_csv(),
        YEARS.set_axis([400.5, 401.0], axis=1).to_csv(index_label="sample"),
        str(YEARS),
        '"2019","2020"\n' + FRAME.to_csv(index=False, header=False),
        str(np.array(POINTS)),
        "     [,1] [,2]\n" + "\n".join(f"[{i + 1},] {u} {v}" for i, (u, v) in enumerate(POINTS)),
    ],
)
def test_a_header_and_row_numbers_are_not_data(read, text):
    assert read(text).values.tolist() == POINTS


@pytest.mark.parametrize(
    ("text", "option", "shape"),
    [
        (pd.DataFrame(POINTS).to_csv(index=False), "header", (5, 2)),
        (YEARS.to_csv(index=False), "header", (5, 2)),
        (FRAME.to_csv(header=False), "index", (4, 3)),
        (FROM_ONE.to_csv(index_label="id"), "index", (4, 3)),
        (FRAME.set_axis([7, 3, 11, 5]).to_csv(index_label="sample_id"), "index", (4, 3)),
    ],
)
def test_of_two_readings_all_numbers_are_data_unless_an_option_decides(read, text, option, shape):
    table = read(text)
    assert (table.values.shape, f"--{option}" in table.notes[0]) == (shape, True)
    assert (read(text, **{option: True}).values.tolist(), read(text, **{option: True}).notes) == (
        POINTS,
        (),
    )
    assert read(text, **{option: False}).values.shape == shape


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("a,1,2\nb,5,3\nc,2,4", (3, 2)),
        ("My points\n4 1.5 2\n9 0.5 3\n2 2.5 1", (3, 3)),
        ("Points\n1,0.5\n2,0.7\n3,0.1", (3, 2)),
    ],
)
def test_data_are_not_taken_for_labels(read, text, shape):
    assert read(text).values.shape == shape


def test_the_command_shows_the_note_and_takes_the_option(tmp_path, capsys):
    (path := tmp_path / "points.csv").write_text(pd.DataFrame(POINTS).to_csv(index=False))
    main(["gram", str(path), "--kernel", "dot(x,z)"])
    text = capsys.readouterr().out
    assert "5 x 5" in text and "pass --header" in text
    main(["gram", str(path), "--kernel", "dot(x,z)", "--header"])
    assert "4 x 4" in capsys.readouterr().out
