"""Tells whether a kernel k(x, z) is valid, and shows why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernproof import moved
from kernproof.errors import CertificateError, InputError

if TYPE_CHECKING:
    from kernproof.api.check import check
    from kernproof.engine.formulas import verify
    from kernproof.engine.verdict import Verdict
    from kernproof.features.feature_map import FeatureMap, feature_map
    from kernproof.features.search import NoFeatureMapError
    from kernproof.matrices.mercer import MercerMap
    from kernproof.matrices.operations import check_gram, mercer_map, repair
    from kernproof.matrices.report import GramReport, IndefiniteError

__version__ = "0.1.0"
__all__ = [
    "CertificateError",
    "FeatureMap",
    "GramReport",
    "IndefiniteError",
    "InputError",
    "MercerMap",
    "NoFeatureMapError",
    "Verdict",
    "check",
    "check_gram",
    "feature_map",
    "mercer_map",
    "repair",
    "verify",
]

# Each name is imported on first use, so that `import kernproof` loads nothing heavy.
_HOMES = {
    "check": "api.check",
    "verify": "engine.formulas",
    "Verdict": "engine.verdict",
    "feature_map": "features.feature_map",
    "FeatureMap": "features.feature_map",
    "NoFeatureMapError": "features.search",
    "check_gram": "matrices.operations",
    "mercer_map": "matrices.operations",
    "repair": "matrices.operations",
    "GramReport": "matrices.report",
    "IndefiniteError": "matrices.report",
    "MercerMap": "matrices.mercer",
}

moved.install()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kernproof' has no attribute {name!r}")
    return getattr(import_module(f"kernproof.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
