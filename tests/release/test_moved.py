from importlib import import_module

import pytest

import kernproof as kp

RELEASED_HOMES = {
    "api.check": ["check"],
    "api.formula": ["verify"],
    "api.verdict": ["Verdict"],
    "api.features.feature_map": ["feature_map", "FeatureMap"],
    "api.features.search": ["NoFeatureMapError"],
    "api.gram.operations": ["check_gram", "mercer_map", "repair"],
    "api.gram.report": ["GramReport", "IndefiniteError"],
    "api.gram.mercer": ["MercerMap"],
    "errors": ["InputError", "CertificateError"],
}


@pytest.mark.parametrize("module", RELEASED_HOMES)
def test_a_public_name_imports_from_its_released_module(module):
    for name in RELEASED_HOMES[module]:
        assert getattr(import_module(f"kernproof.{module}"), name) is getattr(kp, name)
