"""Stores pickles that a release made, with what they answered, for tests/release/ to load.

Run it once, with that release installed: `python -m tools.pin_release tests/release/NAME.zip`.
"""

import json
import pickle
import sys
import warnings
import zipfile
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

import kernproof as kp
from kernproof import kernels as k
from kernproof.learners import KernelPerceptron, KernelSVM, Perceptron
from tests.release.observations import POINTS, TEXTS, observe

TWO_CLASSES, THREE_CLASSES = [0, 1, 1, 0, 1, 0], list("aabbcc")
WORDS, SIMILARITY = ["shore", "bank", "lender"], [[1, 0.9, 0], [0.9, 1, 0.9], [0, 0.9, 1]]


def on_points() -> Iterator[Any]:
    gaussian, formula = k.Gaussian(0.5), k.Formula("exp(-g*norm(x-z))", g=0.5)
    yield from (k.Linear(), k.Polynomial(3, 2, 0.5), gaussian, k.Constant(2), formula)
    yield k.Formula("prod(min(x,z))", "[0,inf)^2")
    yield k.Formula("where(x[0] > z[0], z[0], x[0]) + xy*besselk(1, 1 + norm(x-z))", xy=0.25)
    yield from (k.Outer(np.sum), k.Bilinear([[2, 1], [1, 2]]), gaussian.function(POINTS, range(6)))
    yield (2 * gaussian + k.Linear() ** 3 + 1).normalized() * (formula / 2).exp()
    yield gaussian.compose(np.sin).weighted(np.sum)

    yield Perceptron().fit(POINTS, POINTS[:, 0] > 1)
    yield KernelPerceptron(gaussian).fit(POINTS, THREE_CLASSES)
    yield KernelPerceptron("exp(-norm(x-z))").fit(POINTS, TWO_CLASSES)
    yield KernelSVM().fit(POINTS, POINTS[:, 0] > 1)
    yield KernelSVM(formula, C=10, loss="squared_hinge").fit(POINTS, THREE_CLASSES)
    yield KernelSVM("tanh(dot(x,z)/4)", C=100, repair="clip").fit(POINTS, TWO_CLASSES)
    yield KernelSVM(np.dot).fit(POINTS, POINTS[:, 0] > 1)

    yield kp.feature_map("(dot(x,z) + c)^2", "R^2", ["c >= 0"]).set_params(c=2.0).fit(POINTS)
    yield kp.feature_map("(dot(x,z) + 1)^3")
    yield kp.feature_map("dot(x,z)^2", ordered=True, names=["stock", "market"])
    yield kp.feature_map("exp(-norm(x-z)^2/2)", "R^2", order=3)
    yield kp.feature_map("cos(x[0] - z[0]) + log(x[1])*log(z[1])", "R x (0,inf)")
    yield kp.FeatureMap(["x0^2", "x1^2", "sin(x0*x1)"], domain="R^2")

    yield from (kp.mercer_map(each, POINTS, rank=4) for each in (gaussian, "exp(-norm(x-z))"))
    yield kp.mercer_map(np.dot, POINTS)
    yield kp.mercer_map("tanh(dot(x,z))", POINTS, repair="flip")
    yield kp.mercer_map(gaussian, np.random.default_rng(0).integers(4, size=(2001, 2)), rank=1)


def on_texts() -> Iterator[Any]:
    subsequence = k.Subsequence(range(1, 4), 0.5, weights=[1, 2, 4], normalize=True)
    yield from (k.BagOfWords(binary=True), k.Spectrum(2), k.Spectrum(1, words=True), subsequence)
    yield k.Subsequence(2, Fraction(1, 3))
    yield k.Lexical(SIMILARITY, WORDS, repair="clip")
    yield k.Lexical.from_vectors({"bank": [1, 0], "shore": [1, 1], "art": [0, 2]})
    yield k.Lexical.from_lsa(TEXTS, rank=3)
    yield k.Spectrum(2) + k.BagOfWords()
    yield KernelSVM(subsequence, C=10).fit(TEXTS, THREE_CLASSES)
    yield KernelPerceptron(k.Spectrum(2)).fit(TEXTS, TWO_CLASSES)
    yield kp.mercer_map(k.Spectrum(2), TEXTS)


def on_rows() -> Iterator[Any]:
    gram = POINTS @ POINTS.T
    yield KernelSVM("precomputed").fit(gram, POINTS[:, 0] > 1)
    yield kp.mercer_map(pd.DataFrame(gram, [*"abcdef"], [*"abcdef"]))
    for method in ("clip", "flip", "shift", "square"):
        yield kp.mercer_map(gram - np.eye(6), repair=method)


def main(path: str) -> None:
    warnings.simplefilter("error")
    with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED) as archive:
        expected = {}
        for takes, made in {"points": on_points(), "texts": on_texts(), "rows": on_rows()}.items():
            for number, each in enumerate(made):
                fresh = pickle.dumps(each)
                observed = observe(each, takes)
                # An object that was used holds caches, which a pickle keeps.
                for state, data in {"fresh": fresh, "used": pickle.dumps(each)}.items():
                    if state == "fresh" or data != fresh:
                        name = f"{takes}-{number}-{type(each).__name__}-{state}"
                        archive.writestr(f"{name}.pickle", data)
                        expected[name] = observed
        archive.writestr("expected.json", json.dumps(expected, indent=1))


if __name__ == "__main__":
    main(sys.argv[1])
