import numpy as np
import pandas as pd
import pytest

from kernproof.errors import InputError
from kernproof.files.matrix_reader import read_matrix

N = 11
MATRIX = np.round(np.cov(np.random.default_rng(0).normal(size=(N, 30))), 4)
NAMES = [f"gene{i}" for i in range(N)]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "matrix.txt").write_text(text, encoding="utf-8")
        return read_matrix(tmp_path / "matrix.txt")

    return read


def matlab(width, heading="  Columns {} through {}", factor=""):
    text = f">> K\n\nK =\n\n{factor}\n\n"
    for start in range(0, N, width):
        stop = min(start + width, N)
        if width < N:
            text += heading.format(start + 1, stop) if stop > start + 1 else f"  Column {stop}"
        rows = ("".join(f"{value:10.4f}" for value in row) for row in MATRIX[:, start:stop])
        text += "\n\n" + "\n".join(rows) + "\n\n"
    return text


def r(width, named):
    rows = NAMES if named else [f"[{i + 1},]".rjust(5) for i in range(N)]
    columns = NAMES if named else [f"[,{i + 1}]" for i in range(N)]
    frame = pd.DataFrame(MATRIX, rows, columns)
    return "\n".join(frame.iloc[:, at : at + width].to_string() for at in range(0, N, width))


@pytest.mark.parametrize(
    "text",
    [
        *map(matlab, (N, 4, 5)),
        matlab(6, " Columns {} through {}:") + ">> ",
        *[r(width, named) for width in (N, 4, 5) for named in (False, True)],
        "> K\n" + r(6, named=True) + "\n> ",
        "\n".join("## " + line for line in r(6, named=False).split("\n")),
        pd.DataFrame(MATRIX, NAMES, NAMES).to_string(line_width=50),
        pd.DataFrame(MATRIX).to_string(line_width=50),
        str(MATRIX),
        repr(MATRIX),
        repr([list(row) for row in MATRIX]),
        "Parameter containing:\n" + repr(MATRIX).replace("array", "tensor")[:-1] + ", grad_fn=<A>)",
        f"tf.Tensor(\n{MATRIX}, shape=({N}, {N}), dtype=float64)",
    ],
)
def test_a_display_reads_as_its_array(read, text):
    np.testing.assert_array_equal(read(text).values.astype(float), MATRIX)


@pytest.mark.parametrize("width", [N, 4])
@pytest.mark.parametrize(
    ("line", "factor"), [("   1.0e+03 *", 1e3), ("1.0000e-05  *", 1e-5), ("10³ ×", 1e3)]
)
def test_a_common_factor_multiplies_every_entry(read, width, line, factor):
    values = read(matlab(width, factor=line)).values.astype(float)
    np.testing.assert_allclose(values, MATRIX * factor, rtol=1e-15)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (str(np.eye(40)), "line 1: the display leaves out"),
        (str(pd.DataFrame(np.eye(70))), "the display leaves out"),
        (matlab(4).replace("5 through", "6 through"), "do not continue"),
        (matlab(4).partition("  Columns 9")[0], "it is 11x8"),
        (str(np.ones((2, 2, 2))), "one array"),
        (str(MATRIX)[:-30], "the whole of it"),
    ],
)
def test_a_part_of_an_array_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
