"""Lets programs and stored pickles find classes and functions under their released paths."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# On the left, a released module that holds a public name, or a class that pickles refer to.
MOVED = {
    "kernproof.api.features": "kernproof.features",
    "kernproof.api.features.feature_map": "kernproof.api.feature_maps",
    "kernproof.api.features.search": "kernproof.features.search",
    "kernproof.api.formula": "kernproof.api.verify",
    "kernproof.api.features.transform": "kernproof.features.transform",
    "kernproof.api.gram": "kernproof.matrices",
    "kernproof.api.gram.mercer": "kernproof.matrices.mercer",
    "kernproof.api.gram.operations": "kernproof.api.matrices",
    "kernproof.api.gram.report": "kernproof.matrices.report",
    "kernproof.api.gram.sources": "kernproof.matrices.sources",
    "kernproof.api.verdict": "kernproof.engine.verdict",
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
