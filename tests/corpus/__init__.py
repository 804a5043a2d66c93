import json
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
