"""What a stored object must go on answering, as data that JSON can hold."""

import numpy as np
from sklearn.base import clone

import kernproof as kp
from kernproof.kernels import Kernel, KernelFunction

POINTS = np.array([[0.5, 1.0], [1.5, 0.25], [2.0, 2.0], [0.25, 0.5], [1.0, 3.0], [3.0, 0.75]])
NEW_POINTS = np.array([[0.75, 0.5], [2.0, 1.25]])
TEXTS = ["bank rank", "rank tank", "cart part", "part art", "shore bank", "lender bank art"]
NEW_TEXTS = ["tank bank", "art shore cart"]
NEW_INPUTS = {"points": NEW_POINTS, "texts": NEW_TEXTS, "rows": NEW_POINTS @ POINTS.T}


def observe(stored, takes):
    """Numbers, which are compared to within rounding, and other values, which must be equal."""
    new = NEW_INPUTS[takes]
    if isinstance(stored, Kernel):
        numbers = [stored.gram(new), stored.diagonal(new), clone(stored).gram(new, new)]
        return _plain(numbers, [type(stored).__name__, sorted(stored.get_params())])
    if isinstance(stored, KernelFunction):
        return _plain([stored(new[0]), stored.norm()], [])
    if isinstance(stored, kp.FeatureMap):
        features = stored.transform(new)
        described = stored.to_dict()
        facts = [stored.get_params(), str(stored.count), described["claim"], described["basis"]]
        assert stored.describe() and stored.latex()
        return _plain([features], [*facts, described["features"]])
    if isinstance(stored, kp.MercerMap):
        numbers = [stored.features, stored.eigenvalues, stored.transform(new), stored.explained]
        assert str(stored)
        return _plain(numbers, [stored.rank, stored.labels and list(stored.labels)])
    inputs = {"points": POINTS, "texts": TEXTS, "rows": POINTS @ POINTS.T}[takes]
    refitted = clone(stored).fit(inputs, stored.predict(inputs))
    assert repr(stored)
    facts = [stored.predict(new).tolist(), refitted.classes_.tolist()]
    return _plain([stored.decision_function(new), stored.intercept_], facts)


def _plain(numbers, facts):
    flat = np.concatenate([np.asarray(each, dtype=float).ravel() for each in numbers])
    return {"numbers": flat.tolist(), "facts": facts}
