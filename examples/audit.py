"""Runs `kernproof audit` on the stock kernels of ten libraries, and writes the manual's page.

    python examples/audit.py > docs/audit.md      # all of them: a quarter of an hour
    python examples/audit.py scikit-learn         # one library

Each refutation is run again in a process that has only the library itself.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from fractions import Fraction
from importlib.metadata import version
from pathlib import Path

TIMEOUT = "30"
SKIPPED = {"ODE_UY", "ODE_UYC", "ODE_st", "ODE_t", "EQ_ODE1", "EQ_ODE2"}  # see the end of the page
AT_PRESENT_VALUES = "it fails at the present values of its parameters"
X64 = "import jax\njax.config.update('jax_enable_x64', True)\n"

# For each library: how its kernels get the name K, and those that need arguments or a domain.
LIBRARIES = {
    "scikit-learn": (
        "from sklearn.gaussian_process import kernels as K\nfrom sklearn.metrics import pairwise",
        {
            **{f"pairwise.{name}_kernel": None for name in ("laplacian", "polynomial", "sigmoid")},
            **{f"pairwise.{name}_kernel": "[0,inf)^d" for name in ("chi2", "additive_chi2")},
        },
    ),
    "gpytorch": (
        "import torch\nfrom gpytorch import kernels as K\ntorch.manual_seed(0)",
        {
            "K.ArcKernel(K.MaternKernel())": None,
            "K.CylindricalKernel(3, K.RBFKernel())": "[-0.5,0.5]^d",
            "K.IndexKernel(3)": "{0,1,2}",
            "K.LCMKernel([K.RBFKernel(), K.MaternKernel()], 2)": None,
            "K.MultitaskKernel(K.RBFKernel(), 2)": None,
            "K.PolynomialKernel(2)": None,
            "K.RFFKernel(4, 2)": "R^2",
            "K.SpectralMixtureKernel(2, 2)": "R^2",
        },
    ),
    "botorch": (
        "from botorch.models import kernels as K",
        {
            "K.DownsamplingKernel()": "[0,1]^d",
            "K.ExponentialDecayKernel()": "[0,1]^d",
            "K.LinearTruncatedFidelityKernel(fidelity_dims=[2], dimension=3)": "[0,1]^3",
        },
    ),
    "gpjax": (X64 + "from gpjax import kernels as K", {}),
    "tinygp": (
        X64 + "from tinygp import kernels as K",
        {
            "K.ExpSineSquared(gamma=1.0)": None,
            "K.Polynomial(2)": None,
            "K.RationalQuadratic(alpha=1.0)": None,
            **{
                f"K.quasisep.{name}(1.0)": "R" for name in ("Cosine", "Exp", "Matern32", "Matern52")
            },
            "K.quasisep.Celerite(1.0, 0.5, 1.0, 1.0)": "R",
            "K.quasisep.SHO(1.0, 2.0)": "R",
        },
    ),
    "gpflow": (
        "from gpflow import kernels as K",
        {
            "K.ChangePoints([K.RBF(), K.Matern32()], [0.0])": "R",
            "K.Coregion(3, 1)": "{0,1,2}",
            "K.LinearCoregionalization([K.RBF(), K.Matern32()], [[1, 0.5], [0.2, 1]])": None,
            "K.Periodic(K.Matern32())": None,
            "K.Periodic(K.RBF())": None,
        },
    ),
    "pymc": (
        "from pymc.gp import cov as K",
        {
            **{
                f"K.{name}(2, ls=1.0)": "R^2"
                for name in ("ExpQuad", "Exponential", "Matern12", "Matern32", "Matern52", "Cosine")
            },
            "K.Circular(1, period=2.0)": "R",
            "K.Periodic(2, period=1.0, ls=1.0)": "R^2",
            "K.Polynomial(2, c=0.0, d=3, offset=1.0)": "R^2",
            "K.RatQuad(2, alpha=1.0, ls=1.0)": "R^2",
        },
    ),
    "gstools": ("from gstools import covmodel as K", {}),
    "GPy": ("from GPy import kern as K", {"K.Brownian()": "[0,inf)"}),
    "george": (
        "from george import kernels as K",
        {
            **{f"K.{name}Kernel(1.0, ndim=2)": "R^2" for name in ("Exp", "ExpSquared", "Matern32")},
            "K.CosineKernel(log_period=0.0, ndim=2)": "R^2",
            "K.ExpSine2Kernel(gamma=1.0, log_period=0.0)": "R",
        },
    ),
}

INTRODUCTION = f"""# An audit of ten libraries

`python examples/audit.py` wrote this page with [`kernproof audit`](commands.md#audit). It checks
the kernel classes that can be built with their defaults, and a list of others, in 1 to 3
dimensions, for {TIMEOUT} seconds each. Learnable parameters range over all that the library
allows.

A refutation is not always a bug. A library may say that a kernel is for one dimension, for part of
the space, or for some values of a parameter that it does not constrain.
"""


def module_source(imports, extra):
    named = {text.partition("(")[0].removeprefix("K.") for text in extra}
    lines = [imports, "KERNELS = {n: c for n, c in vars(K).items() if isinstance(c, type)}"]
    lines.append(
        f"KERNELS = {{f'K.{{n}}': c for n, c in KERNELS.items() if n not in {named | SKIPPED}}}"
    )
    lines += [f"KERNELS[{text!r}] = {text}" for text in extra]
    return "\n".join([*lines, f"DOMAINS = {extra!r}", "__all__ = ['KERNELS']"])


def results_of(library):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "stock.py"
        path.write_text(module_source(*LIBRARIES[library]))
        command = [sys.executable, "-m", "kernproof", "audit", str(path), "--json"]
        run = subprocess.run([*command, "--timeout", TIMEOUT], stdout=subprocess.PIPE, text=True)
    if not run.stdout:
        sys.exit(f"the audit of {library} failed with status {run.returncode}")
    return json.loads(run.stdout)["results"]


def script_for(library, result):
    """It fails, or None if the fault is too fine for floats."""
    imports, extra = LIBRARIES[library]
    name, script = result["kernel"], result["certificate"].get("evidence", {}).get("reproduce")
    built = name if name in extra else f"{name}({result.get('arguments', '')})"
    if not script:
        return None
    script = (
        imports + "\n" + script.replace("# kernel = the kernel under test", f"kernel = {built}")
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    return script if run.returncode and "NameError" not in run.stderr else None


def short(name):
    return f"`{name.replace('K.', '')}`"


def finding_rows(library, results):
    refuted = {}
    for result in results:
        if result["status"] == "refuted":
            refuted.setdefault(result["kernel"], []).append(result)
    for name, found in refuted.items():
        witness = found[0]["certificate"]["witness"]
        kind = {"negative": "w'Kw < 0"}.get(witness["kind"], witness["kind"])
        domains = ", ".join(each["domain"] for each in found)
        script = script_for(library, found[0])
        cells = [library, short(name), domains, kind, setting(found[0]), "yes" if script else "no"]
        yield f"| {' | '.join(cells)} |", script


def setting(result):
    values = result["certificate"]["witness"].get("parameters", {})
    if not values or AT_PRESENT_VALUES in result["certificate"].get("notes", ()):
        return "as built"
    if not all(isinstance(each, str) for each in values.values()):
        return "see the certificate"
    return ", ".join(f"{name} = {float(Fraction(each)):g}" for name, each in values.items())


def page(libraries):
    results = {library: results_of(library) for library in libraries}
    findings = [row for name in libraries for row in finding_rows(name, results[name])]
    yield INTRODUCTION
    yield "## Findings\n"
    yield "| library | kernel | fails on | how | parameters | shown by the library alone |"
    yield "| --- | --- | --- | --- | --- | --- |"
    yield from (row for row, _ in findings)
    yield "\nEach certificate has its script, in `evidence`. Two of them:"
    for row, script in findings:
        if script and ("LinearTruncated" in row or "`Periodic(Matern32" in row):
            yield f"\n```text\n{script}\n```"
    yield "\n## All results\n\nA check is one kernel on one domain.\n"
    yield "| library | proved | refuted | only fuzzed | kernels left out | which were only fuzzed |"
    yield "| --- | --- | --- | --- | --- | --- |"
    for library, own in results.items():
        counts = Counter(each["status"] for each in own)
        cells = [counts[status] for status in ("proved", "refuted", "only fuzzed", "left out")]
        fuzzed = dict.fromkeys(short(r["kernel"]) for r in own if r["status"] == "only fuzzed")
        row = [f"{library} {version(library)}", *map(str, cells), ", ".join(fuzzed)]
        yield f"| {' | '.join(row)} |"
    yield "\nThose left out are base classes, or need an argument. george is compiled code."
    yield "GPy's six ODE kernels were not checked: their points hold indices in special layouts."


if __name__ == "__main__":
    print(*page(sys.argv[1:] or [*LIBRARIES]), sep="\n")
