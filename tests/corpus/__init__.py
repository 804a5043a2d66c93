import json
import re
from pathlib import Path

# The entries of literature.jsonl and catalogues.jsonl that get no answer.
UNDECIDED = set(
    """rf-kolmogorov hb-dab-positive nt-gelu nt-gabor
    rf-br2bg rf-coxisham-2d rf-stein-st rf-bicauchy rf-intrinsic gm-genwend-integral gm-bi-wend
    gst-superspherical-twin hb-bohman-3d hb-buhmann hb-kuttner rf-fractdiff-negative
    rf-fractdiff-product rf-gengneiting3-twin rf-bistable gm-kummer-sphere lsq-ar2-double lsq-color2
    gl-gcspline-2d sob-mixture""".split()
)


def read_claims(name):
    lines = (Path(__file__).parent / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def fingerprint(record):
    """The same for claims that differ only in spacing, their assumptions or the names in them."""
    names = {}

    def renamed(match):
        is_own = match[0] in ("x", "z", "pi", "e", "inf")
        return match[0] if is_own else names.setdefault(match[0], f"#{len(names)}")

    formula = re.sub(r"\b[A-Za-z_]\w*\b(?!\()", renamed, record["formula"].replace("**", "^"))
    question = [record.get(key) or False for key in ("conditional", "variogram", "strict")]
    return "".join(formula.split()), "".join((record.get("domain") or "").split()), *question
