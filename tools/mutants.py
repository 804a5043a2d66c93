"""The mutants of a module: small changes that could weaken a check, and their names."""

from __future__ import annotations

import ast
import copy
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CONTEXT = 24  # characters on each side of the change in a mutant's name

_GUARD = re.compile(r"insist|_?require\w*|_need|interval_of")
_OTHER_SIGN = {ast.Lt: ast.LtE, ast.Gt: ast.GtE, ast.LtE: ast.Lt, ast.GtE: ast.Gt}
_OTHER_OPERATOR = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Div: ast.Mult}
_WEAKER_RELATION = {">": ">=", "<": "<=", "!=": ">=", "==": ">="}

Change = Callable[[Any], Iterator[ast.AST]]


def called_name(node: ast.AST) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", getattr(function, "id", ""))


def _with(node: Any, **fields: object) -> Any:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _without_one(items: list[Any]) -> Iterator[list[Any]]:
    return (items[:i] + items[i + 1 :] for i in range(len(items)))


def guard(node: Any) -> Iterator[ast.AST]:
    """A check is left out."""
    if isinstance(node, ast.Expr) and _GUARD.fullmatch(called_name(node.value)):
        yield ast.Pass()
    elif isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise):
        yield _with(node, test=ast.Constant(False))
    elif called_name(node) == "require" and len(node.args) > 1:
        yield from (_with(node, args=args) for args in _without_one(node.args))
    elif called_name(node) in ("premise_in_scope", "premise_on_any_domain"):
        yield from [_with(node, args=node.args[:2])] * (len(node.args) > 2)
        weaker = (
            ["_any_scope", "_any_domain"]
            if called_name(node) == "premise_in_scope"
            else ["_any_scope"]
        )
        yield from (_with(node, func=ast.Name(name, ast.Load())) for name in weaker)


def comparison(node: Any) -> Iterator[ast.AST]:
    """Equality is let in or kept out, or a number moves by 1. What a guard asks only loosens."""
    if isinstance(node, ast.Compare):
        asked, signs = getattr(node, "asked", False), list(map(type, node.ops))
        for i, sign in enumerate(signs):
            if sign in ((ast.Lt, ast.Gt) if asked else _OTHER_SIGN):
                yield _with(node, ops=[*node.ops[:i], _OTHER_SIGN[sign](), *node.ops[i + 1 :]])
        stricter = {ast.Lt: -1, ast.LtE: -1, ast.Gt: 1, ast.GtE: 1}.get(signs[-1]) if asked else 0
        for index, part in enumerate(ast.walk(node)):
            for step in (1, -1) * (isinstance(part, ast.Constant) and type(part.value) is int):
                moved = copy.deepcopy(node)
                list(ast.walk(moved))[index].value += step  # type: ignore[attr-defined]
                yield from [moved] * (part is not node.comparators[-1] or step != stricter)
    elif called_name(node) in ("shows", "by_intervals", "call"):
        for i, arg in enumerate(node.args):
            if weaker := _WEAKER_RELATION.get(getattr(arg, "value", None) or ""):
                yield _with(node, args=[*node.args[:i], ast.Constant(weaker), *node.args[i + 1 :]])


def logic(node: Any) -> Iterator[ast.AST]:
    """`and` and `or`, or `all` and `any`, change places; a part of an `and` is left out."""
    if isinstance(node, ast.BoolOp):
        is_and = isinstance(node.op, ast.And)
        yield _with(node, op=ast.Or() if is_and else ast.And())
        for values in _without_one(node.values) if is_and else ():
            yield _with(node, values=values) if len(values) > 1 else values[0]
    elif called_name(node) in ("all", "any"):
        yield _with(node, func=ast.Name("any" if called_name(node) == "all" else "all", ast.Load()))


def table(node: Any) -> Iterator[ast.AST]:
    """A condition of a known function is dropped or loosened."""
    if called_name(node) != "Known":
        return
    others = [each for each in node.keywords if each.arg != "whole"]
    yield from [_with(node, keywords=others)] * (others != node.keywords)
    conditions = ast.literal_eval(node.args[1]) if node.args[1:] else ()
    for i, text in enumerate(conditions):
        looser = ["0 < 1"]
        for sign in re.finditer(r"([<>])(=?)", text):
            before, after = text[: sign.start()], text[sign.end() :]
            looser += [f"{before}{'-' if sign[1] == '<' else '+'} 1 {sign[0]}{after}"]
            looser += [f"{before}{sign[1]}={after}"] * (not sign[2])
        for each in looser:
            changed = ast.Constant((*conditions[:i], each, *conditions[i + 1 :]))  # type: ignore[arg-type]
            yield _with(node, args=[node.args[0], changed])


def arithmetic(node: Any) -> Iterator[ast.AST]:
    """One operator becomes another, or a minus sign is lost."""
    if isinstance(node, ast.BinOp) and type(node.op) in _OTHER_OPERATOR:
        yield _with(node, op=_OTHER_OPERATOR[type(node.op)]())
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        yield node.operand


CHANGES: dict[str, Change] = {c.__name__: c for c in (guard, comparison, logic, table, arithmetic)}


@dataclass(frozen=True)
class Mutant:
    """`new` takes the place of `old`, a node within `top`, which is a statement of `tree`."""

    name: str  # it has no line number, so that it outlives edits elsewhere
    kind: str
    path: Path
    tree: ast.Module
    top: ast.stmt
    old: Any
    new: ast.AST


def mutants(path: Path) -> Iterator[Mutant]:
    tree, seen = ast.parse(path.read_text(encoding="utf-8")), Counter[str]()
    for call in (node for node in ast.walk(tree) if _GUARD.fullmatch(called_name(node))):
        for condition in call.args:  # type: ignore[attr-defined]
            condition.asked = True
    for top in tree.body:
        for owner, node in _owned(top, ""):
            for kind, change in CHANGES.items():
                for new in change(node):
                    name = f"{path.stem}.{owner}: {_difference(node, new)}"
                    seen[name] += 1
                    name += f" ({seen[name]})" * (seen[name] > 1)
                    yield Mutant(name, kind, path, tree, top, node, new)


def _owned(node: Any, owner: str) -> Iterator[tuple[str, Any]]:
    """Each node, with the name of the function or the constant that it belongs to."""
    if not owner and isinstance(node, ast.FunctionDef):
        owner = node.name
    elif not owner and isinstance(node, ast.Assign | ast.AnnAssign):
        owner = re.split(r"\W", ast.unparse(node))[0]
    yield owner, node
    for child in ast.iter_child_nodes(node):
        yield from _owned(child, owner)


def _difference(old: ast.AST, new: ast.AST) -> str:
    """As in `j <= order + {1 -> 2}`."""
    lines = (ast.unparse(each).partition("\n")[0] for each in (old, new))
    before, after = (re.findall(r"\w+|[<>=!]+|.", line) for line in lines)
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    left, right = "".join(before[:start]), "".join(before[len(before) - end :])
    lost, gained = ("".join(words[start : len(words) - end]) for words in (before, after))
    middle = f"{{{lost[: 3 * CONTEXT]} -> {gained[: 3 * CONTEXT]}}}"
    return (left[-CONTEXT:] + middle + right[:CONTEXT]).strip()


def _shared(first: list[str], second: list[str]) -> int:
    """The length of their common beginning."""
    return [*map(str.__eq__, first, second), False].index(False)
