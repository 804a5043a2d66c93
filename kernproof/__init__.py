"""Tells whether a kernel k(x, z) is valid, and shows why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kernproof import moved
from kernproof.errors import CertificateError, InputError

if TYPE_CHECKING:
    from kernproof.api.check import check
    from kernproof.api.feature_maps import feature_map
    from kernproof.api.matrices import check_gram, mercer_map, repair
    from kernproof.api.verify import verify
    from kernproof.engine.verdict import Verdict
    from kernproof.features.density import SpectralDensity, spectral_density
    from kernproof.features.feature_map import FeatureMap
    from kernproof.features.search import NoFeatureMapError
    from kernproof.matrices.mercer import MercerMap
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
    "SpectralDensity",
    "Verdict",
    "check",
    "check_gram",
    "feature_map",
    "mercer_map",
    "repair",
    "spectral_density",
    "verify",
]

# Each name is imported on first use, so that `import kernproof` loads nothing heavy.
_HOMES = {
    "check": "api.check",
    "verify": "api.verify",
    "Verdict": "engine.verdict",
    "feature_map": "api.feature_maps",
    "FeatureMap": "features.feature_map",
    "NoFeatureMapError": "features.search",
    "spectral_density": "features.density",
    "SpectralDensity": "features.density",
    "check_gram": "api.matrices",
    "mercer_map": "api.matrices",
    "repair": "api.matrices",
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
