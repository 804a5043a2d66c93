"""`verify`: the entry for every kind of certificate."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from kernproof.engine.formulas import DEFAULT_TIMEOUT, replay
from kernproof.engine.verdict import Verdict
from kernproof.files.atomic import PathLike
from kernproof.files.certificates import as_certificate


def verify(
    certificate: Mapping[str, Any] | str | PathLike | Verdict,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Verdict:
    """Replays a certificate (a dict, JSON text or a file) with the checker alone.

    Raises CertificateError unless its proof or its witness holds. The verdict is undecided if the
    certificate is, or if the checker could not tell in time. It repeats nothing that was not
    checked: no hints, no notes and no name of code.
    """
    source = certificate.to_dict(hints=False) if isinstance(certificate, Verdict) else certificate
    return replay(as_certificate(source), timeout)
