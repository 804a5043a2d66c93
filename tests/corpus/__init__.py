import json
import re
from pathlib import Path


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
