import numpy as np
import pytest

from kernproof.claim import parse_claim
from tests.witness_search import find_witness

GLOBE = "[-90,90] x [-180,180]"
ANGLE = (
    "2*asin(sqrt(sin((x[0]-z[0])*pi/360)^2"
    " + cos(x[0]*pi/180)*cos(z[0]*pi/180)*sin((x[1]-z[1])*pi/360)^2))"
)


def refute(formula, domain, *assume):
    return find_witness(parse_claim(formula, domain, assume), stages=5)


@pytest.mark.parametrize("radius", [6371, 6371000])
def test_the_gaussian_of_the_haversine_distance_fails_in_any_unit(radius):
    witness = refute(f"exp(-({radius}*{ANGLE})^2/(2*l^2))", GLOBE, "l > 0").witness
    lat, lon = np.radians(np.array(witness.points, dtype=float)).T
    units = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=1)
    distances = radius * np.arccos(np.clip(units @ units.T, -1, 1))
    gram = np.exp(-((distances / float(witness.parameters["l"])) ** 2) / 2)
    assert np.linalg.eigvalsh(gram)[0] < -1e-6


@pytest.mark.parametrize(
    ("formula", "domain", "assume"),
    [
        ("exp(-g*min(abs(x-z), 31536000-abs(x-z))^2)", "[0,31536000]", ["g > 0"]),
        ("exp(-(1e25*abs(x-z)/l)^3)", "R", ["l > 0"]),
        ("max(0, 1 - ((x-z)/l)^2) + delta(x,z)/100", "[0,1e-24]", ["l > 0"]),
        (f"v*exp(-(6371*{ANGLE}/l)^2) + c*delta(x,z)", GLOBE, ["v > 0", "l > 0", "c > 0"]),
    ],
    ids=["rate", "unbounded", "tiny", "noise"],
)
def test_a_scale_is_fitted_to_the_domain(formula, domain, assume):
    assert refute(formula, domain, *assume).witness.kind == "negative"
