"""Counts the first cause named for each family of faulty matrices: `python -m tools.causes`."""

from collections import Counter

import numpy as np

import kernproof as kp
from tests.numeric.gram.families import CAUSED, OTHERS

SEEDS = range(1000, 1100)  # the limits in `numeric/gram` were chosen on seeds below 100


def first_causes(family, counts_singular):
    reports = (kp.check_gram(family(np.random.default_rng(seed))) for seed in SEEDS)
    faulty = (each for each in reports if each.causes and (counts_singular or not each.is_psd))
    return Counter(each.causes[0].kind for each in faulty)


if __name__ == "__main__":
    for kind, families in {**CAUSED, "none of these": OTHERS}.items():
        total = Counter()
        for name, family in families.items():
            counts = first_causes(family, kind == "centring" or name == "low rank")
            print(f"  {name:28} {dict(counts.most_common())}")
            total += counts
        right = (
            total[kind]
            if kind in CAUSED
            else total.total() - sum(map(total.get, CAUSED.keys() & total.keys()))
        )
        print(f"{kind}: {right:,} of {total.total():,}")
