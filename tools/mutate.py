"""Mutation testing of the checker: weakens one condition at a time, and lists what no test notices.

    python -m tools.mutate [--list] [FILE ...]

A first run of the tests notes which of them each mutant could affect. Then each mutant runs in a
fork of one warm process, against those tests, until one fails. A survivor needs a new test, or a
line in harmless_mutants.txt under the reason why it cannot accept a false claim. Tests that take
a fixture are not run.
"""

from __future__ import annotations

import argparse
import ast
import copy
import gc
import importlib
import inspect
import math
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import CodeType, FunctionType
from typing import Any

import pytest

from kernproof.checker.failure import insist
from kernproof.checker.judgements import premise_on_any_domain
from tools.mutants import CHANGES, Mutant, called_name, mutants

CHECKER, HARMLESS = Path("kernproof/checker"), Path(__file__).with_name("harmless_mutants.txt")
# These tests check the tables themselves, or are slow and random, so they are of little use here.
LEFT_OUT = "not counterexample and not marks_of_the_table and not random_expressions"
HANG_SECONDS = 6  # of processor time for one test; a test that does not end has noticed the mutant
RECENT_KILLERS = 12  # tests that go first, since neighbouring mutants tend to fail the same ones
# An expression that calls only these can be evaluated beside its mutant, to see if they differ.
# `all` and `any` are not among them, since they would use up an iterator.
_PURE = {"len", "isinstance", "type", "abs", "min", "max", "bool", "get"}
_PURE |= {"sign", "ball", "is_zero", "contains", "height_bits", "is_generic", "shape"}

Test = Callable[[], object]
_LOADED: dict[CodeType, list[FunctionType]] = defaultdict(list)


def install(
    mutant: Mutant, replacements: dict[ast.AST, Callable[[Any], Any]], **names: Any
) -> None:
    """Changes the mutant's statement in the loaded module, also for those who imported from it."""
    module = vars(importlib.import_module(".".join(mutant.path.with_suffix("").parts)))
    module |= {"_any_scope": _any_scope, "_any_domain": premise_on_any_domain, **names}
    body, top = mutant.tree.body, mutant.top

    def compiled(*statements: ast.stmt) -> CodeType:
        tree = ast.fix_missing_locations(ast.Module(list(statements), []))
        return compile(tree, mutant.path, "exec")

    if isinstance(top, ast.FunctionDef | ast.ClassDef):
        imports = [each for each in body if isinstance(each, ast.Import | ast.ImportFrom)]
        before = list(_functions(compiled(*imports, top)))
        after = _functions(compiled(*imports, _Replace(replacements).visit(top)))
        for old, new in zip(before, after, strict=True):
            for function in _LOADED[old] if old != new else ():
                function.__code__ = new
        return
    changed: set[str] = set()
    for statement in (each for each in body if isinstance(each, ast.Assign | ast.AnnAssign)):
        if statement is top or any(getattr(n, "id", "") in changed for n in ast.walk(statement)):
            fresh: dict[str, Any] = {}
            exec(compiled(_Replace(replacements).visit(statement)), module, fresh)
            changed |= fresh.keys()
            for name, value in fresh.items():
                module[name].update(value) if isinstance(value, dict) else module.update(fresh)


@dataclass
class _Replace(ast.NodeTransformer):
    replacements: dict[ast.AST, Callable[[Any], Any]]

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        return self.replacements[node](node) if node in self.replacements else node


def _any_scope(context: object, premise: Any, *kinds: object) -> object:
    """Takes a premise with no regard to its domain or case."""
    insist(not kinds or premise.kind in kinds, "of another kind")
    return premise.expr


def _functions(code: CodeType) -> Iterator[CodeType]:
    """Also the inner ones, since a table may hold a closure that was made on import."""
    for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
        if inner.co_name.isidentifier():
            yield from [inner] if inner.co_flags & inspect.CO_OPTIMIZED else []
            yield from _functions(inner)


def is_set_on_definition(mutant: Mutant) -> bool:
    """Whether it changes a default or a field of a class, which `install` cannot reach."""
    functions = (each for each in ast.walk(mutant.top) if isinstance(each, ast.FunctionDef))
    inside = (node for each in functions for line in each.body for node in ast.walk(line))
    return isinstance(mutant.top, ast.FunctionDef | ast.ClassDef) and mutant.old not in inside


def forked(work: Callable[[], Any]) -> Any:
    """The result of the work, done in a child; None if a signal ended it."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            with open(writer, "wb") as pipe:
                pickle.dump(work(), pipe)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        data = pipe.read()
    if os.WIFSIGNALED(os.waitpid(child, 0)[1]):
        return None
    return pickle.loads(data)  # fails if the work did: that is a fault of this tool


def passes(test: Test) -> bool:
    try:
        test()
    except (Exception, pytest.fail.Exception):  # whatever a mutant raises, it has been noticed
        return False
    return True


def _probe(number: int, mutant: Mutant) -> ast.expr:
    """Code that takes the number out of `_unseen` where the mutant could make a difference."""
    nodes = list(ast.walk(mutant.old))
    pure = all(called_name(each) in _PURE for each in nodes if isinstance(each, ast.Call))
    pure &= not any(isinstance(each, ast.NamedExpr) for each in nodes)
    differs = "True"
    if pure and mutant.kind in ("comparison", "logic"):
        differs = f"_differ(lambda: ({ast.unparse(mutant.old)}, {ast.unparse(mutant.new)}))"
    return ast.parse(
        f"{number} in _unseen and {differs} and _unseen.discard({number})", mode="eval"
    ).body


def _after(probes: list[ast.expr], node: Any) -> Any:
    if isinstance(node, ast.stmt):
        return [*map(ast.Expr, probes), node]
    return ast.copy_location(ast.BoolOp(ast.Or(), [*probes, node]), node)


def _differ(values: Callable[[], tuple[object, object]]) -> bool:
    try:
        old, new = values()
    except Exception:  # the trial will tell what comes of it
        return True
    return old is not new


def affected(tests: dict[str, Test], chosen: list[Mutant]) -> list[list[str]]:
    """For each mutant, the tests that it could affect: its module's, then the quickest."""
    everyone, probes = set(range(len(chosen))), defaultdict(list)
    for number, mutant in enumerate(chosen):
        probes[mutant.old].append(_probe(number, mutant))
    unseen, replacements = set(everyone), {n: partial(_after, p) for n, p in probes.items()}
    for mutant in {mutant.top: mutant for mutant in chosen}.values():
        install(mutant, replacements, _unseen=unseen, _differ=_differ)
    on_import, runs = everyone - unseen, []
    for name, test in tests.items():
        start = time.process_time()
        unseen |= everyone
        if not passes(test):
            raise RuntimeError(f"{name} fails with no mutant")
        runs.append((time.process_time() - start, name, everyone - unseen))
    runs.sort()
    reached = [[name for _, name, seen in runs if number in seen] for number in sorted(everyone)]
    for number in on_import:  # any test may use a constant, but those of its module are likelier
        near = {n for n in everyone if chosen[n].path == chosen[number].path}
        reached[number] = [run[1] for run in sorted(runs, key=lambda run: near.isdisjoint(run[2]))]
    return [
        sorted(names, key=lambda name: f"test_{mutant.path.stem}.py" not in name)
        for mutant, names in zip(chosen, reached, strict=True)
    ]


def _change(mutant: Mutant) -> dict[ast.AST, Callable[[Any], Any]]:
    return {mutant.old: lambda old: ast.copy_location(copy.copy(mutant.new), old)}


def trial_in_a_copy(mutant: Mutant, arguments: list[str]) -> tuple[str, str]:
    """The slow way: a copy of the package with the mutated file, and a new run of pytest."""
    with TemporaryDirectory() as folder:
        for name in ("kernproof", "tests"):
            shutil.copytree(name, Path(folder, name))
        shutil.copy("pyproject.toml", folder)
        source = ast.unparse(_Replace(_change(mutant)).visit(mutant.tree))
        Path(folder, mutant.path).write_text(source, encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "-x", *arguments]
        run = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    return "killed" if run.returncode else "survived", ""


def trial(mutant: Mutant, tests: dict[str, Test], seconds: float) -> tuple[str, str]:
    """The outcome, and the test that failed."""
    try:
        install(mutant, _change(mutant))
    except TypeError:  # the mutated module could not be imported
        return "killed", ""
    for name, test in tests.items():
        if time.process_time() > seconds:
            return "unfinished", ""
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        if not passes(test):
            return "killed", name
    return "survived", ""


def read_harmless() -> set[str]:
    lines = HARMLESS.read_text(encoding="utf-8").splitlines()
    return {line for line in lines if line and not line.startswith("#")}


def names_of(mutant: Mutant) -> set[str]:
    """The lines that would explain it: its own, or one for its whole function or module."""
    return {mutant.name, mutant.name.partition(":")[0], mutant.path.stem}


@dataclass
class Run:
    """A pytest plugin that takes the collected tests, and runs them for each mutant."""

    chosen: list[Mutant]
    seconds: float
    arguments: list[str]
    counts: Counter[str]

    def pytest_runtestloop(self, session: Any) -> bool:
        tests: dict[str, Test] = {}
        for item in session.items:
            arguments = item.callspec.params if hasattr(item, "callspec") else {}
            if set(item.fixturenames) <= set(arguments):
                tests[item.nodeid] = partial(item.obj, **arguments)
        importlib.import_module("z3")
        for each in (each for each in gc.get_objects() if type(each) is FunctionType):
            _LOADED[each.__code__].append(each)
        gc.freeze()
        reached, killers = forked(partial(affected, tests, self.chosen)), list[str]()
        for mutant, names in zip(self.chosen, reached, strict=True):
            order = {name: tests[name] for name in (*(k for k in killers if k in names), *names)}
            work = partial(trial, mutant, order, self.seconds)
            if is_set_on_definition(mutant):
                work = partial(trial_in_a_copy, mutant, self.arguments)
            outcome, killer = forked(work) or ("hung", "")
            self.counts[outcome] += 1
            if killer:
                killers = list(dict.fromkeys([killer, *killers]))[:RECENT_KILLERS]
            if outcome != "killed":
                print(f"{outcome} {len(names)} tests, line {mutant.old.lineno}: {mutant.name}")
                sys.stdout.flush()
        return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, default=sorted(CHECKER.rglob("*.py")))
    parser.add_argument("--kinds", nargs="+", choices=CHANGES, default=list(CHANGES))
    parser.add_argument("--tests", nargs="+", default=["tests/checker"])
    parser.add_argument("--only", type=Path, help="an earlier report: try its survivors again")
    parser.add_argument("--seconds", type=float, default=math.inf, help="to spend on one mutant")
    parser.add_argument("--sample", type=int, help="run this many, drawn with a fixed seed")
    parser.add_argument("--list", action="store_true", help="count the mutants, and run none")
    options, harmless = parser.parse_args(), read_harmless()
    every = [mutant for path in options.files for mutant in mutants(path)]
    others = {path.stem for path in CHECKER.rglob("*.py") if path not in options.files}
    unmatched = harmless.difference(*map(names_of, every))
    stale = sorted(line for line in unmatched if line.partition(".")[0] not in others)
    for line in stale:
        print(f"listed as harmless, but not a mutant: {line}")
    every = [mutant for mutant in every if mutant.kind in options.kinds]
    if options.only:
        earlier = options.only.read_text(encoding="utf-8")
        every = [mutant for mutant in every if f": {mutant.name}\n" in earlier]
    if options.sample:
        every = random.Random(0).sample(every, min(options.sample, len(every)))
    chosen = [mutant for mutant in every if not names_of(mutant) & harmless]
    if options.list:
        print(f"{len(every)} mutants, of which {len(every) - len(chosen)} are listed as harmless")
        return int(bool(stale))
    counts = Counter({"listed as harmless": len(every) - len(chosen)})
    arguments = [*options.tests, "-qq", "-s", "--disable-warnings", "-m", "", "-k", LEFT_OUT]
    status = pytest.main(arguments, plugins=[Run(chosen, options.seconds, arguments, counts)])
    print(f"{len(every)} mutants:", ", ".join(f"{n} {outcome}" for outcome, n in counts.items()))
    return int(bool(status or counts["survived"] or counts["unfinished"]))


if __name__ == "__main__":
    sys.exit(main())
