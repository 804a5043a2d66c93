"""Lets stored pickles find classes and functions in modules that have since moved."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# A pickle names the module of each class. On the left, a module that released pickles name.
MOVED = {
    "kernproof.api.features": "kernproof.features",
    "kernproof.api.features.feature_map": "kernproof.features.feature_map",
    "kernproof.api.features.transform": "kernproof.features.transform",
    "kernproof.api.gram": "kernproof.matrices",
    "kernproof.api.gram.mercer": "kernproof.matrices.mercer",
    "kernproof.api.gram.sources": "kernproof.matrices.sources",
    "kernproof.checker.lines": "kernproof.report.lines",
    "kernproof.claim.domain": "kernproof.claim.domains",
    "kernproof.report.features": "kernproof.features.listing",
}


class _MovedModules:
    """Imports an old name as a module that holds what the new one does."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        moved = vars(import_module(MOVED[module.__name__]))
        vars(module).update({name: each for name, each in moved.items() if name[:2] != "__"})


def install() -> None:
    sys.meta_path.append(_MovedModules())
