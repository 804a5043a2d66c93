import numpy as np
import pytest

from kernproof.errors import InputError
from kernproof.kernels import Gaussian, Polynomial, Spectrum
from kernproof.learners import KernelPerceptron, KernelSVM, Perceptron
from kernproof.report.figure import save_figure

X = np.random.default_rng(0).normal(size=(30, 2))


def test_the_drawn_line_is_where_the_decision_is_zero():
    model = KernelSVM(Polynomial(2), C=10).fit(X, np.linalg.norm(X, axis=1) > 1)
    drawn = [each for each in model.plot().axes[0].collections if hasattr(each, "levels")]
    line = next(each for each in drawn if not each.filled and list(each.levels) == [0])
    assert np.abs(model.decision_function(line.get_paths()[0].vertices)).max() < 0.01


@pytest.mark.parametrize("dimension", [1, 2])
def test_several_classes_whose_names_stay_text(dimension, tmp_path):
    names = np.array(["$\\frac$", "_b", "c"])[np.digitize(X[:, 0], [-0.5, 0.5])]
    model = KernelPerceptron(Gaussian(9)).fit(X[:, :dimension], names)
    figure = model.plot(X[:9, :dimension], names[:9])
    shown = [text.get_text() for text in figure.legends[0].texts]
    assert shown == ["\\$\\frac\\$", "_b", "c", "support"]
    save_figure(figure, tmp_path / "boundary.svg")


def test_what_cannot_be_drawn_is_refused():
    for model in (
        Perceptron().fit(np.eye(3), [0, 1, 1]),
        KernelSVM(Spectrum(1)).fit(["a", "b"], [0, 1]),
    ):
        with pytest.raises(InputError, match="1 or 2 dimensions"):
            model.plot()
