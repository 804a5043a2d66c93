"""The SVM on the published tasks, beside scikit-learn's own."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from benchmarks.measure import DATA, Row, best_time, seconds
from kernproof.kernels import BagOfWords, Subsequence
from kernproof.learners import KernelSVM


def rows() -> Iterator[Row]:
    if DATA.exists():
        yield promoters()
        yield questions()


def promoters() -> Row:
    from strkernels import SubsequenceStringKernel

    lines = (DATA / "dna" / "promoters.data").read_text().strip().splitlines()
    y, _, X = np.array([[cell.strip() for cell in line.split(",")] for line in lines]).T
    X = np.array(X.tolist())
    # strkernels gives only sums over orders.
    sums = [SubsequenceStringKernel(None, maxlen=p, ssk_lambda=0.5)(X, X) for p in (4, 5)]
    norms = np.sqrt((sums[1] - sums[0]).diagonal())
    ours, theirs = (
        int(cross_val_score(model, K, y, cv=LeaveOneOut()).sum())
        for model, K in [
            (KernelSVM("precomputed", C=10), Subsequence(5, 0.5, normalize=True).gram(X)),
            (SVC(kernel="precomputed", C=10), (sums[1] - sums[0]) / np.outer(norms, norms)),
        ]
    )
    return Row(
        f"SVM on {len(y)} promoter sequences, order 5, leaving one out",
        f"{ours} right",
        f"strkernels and SVC {theirs} right",
        "the same" if ours == theirs else f"{ours - theirs:+}",
    )


def questions() -> Row:
    def read(name: str) -> tuple[list[str], list[str]]:
        lines = (DATA / "trec" / name).read_text("latin-1").splitlines()
        return [line.split(" ", 1)[1] for line in lines], [line.split(":")[0] for line in lines]

    train, test = read("train_5500.label"), read("TREC_10.label")
    ours = KernelSVM(BagOfWords())
    theirs = make_pipeline(CountVectorizer(token_pattern=r"\S+"), SVC(kernel="linear"))
    mine, peer = (best_time(lambda m=model: m.fit(*train), repeats=2) for model in (ours, theirs))
    return Row(
        f"SVM on bags of words, {len(train[1]):,} questions, with the test of the Gram matrix",
        f"accuracy {ours.score(*test):.3f}, {seconds(mine)}",
        f"SVC {theirs.score(*test):.3f}, {seconds(peer)}",
        f"{mine / peer:.1f}x the time, KKT violation {ours.kkt_violation_:.0e}",
    )
