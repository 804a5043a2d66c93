"""Adapts a plain PyTorch module: a proof holds its weights, and the fuzzer varies them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from kernproof.tracing.adapted import Adapted, Paths, Source
from kernproof.tracing.from_callable import adapt_callable
from kernproof.tracing.learnable import assignments, stated_dimensions, variations, weights_of
from kernproof.tracing.modules import Refitted, modes_of, private_copy


def adapt_torch(original: Any, parameters: Mapping[str, Any], assumed: Iterable[str]) -> Adapted:
    """It is run in the mode and the precision that it came in, and always as a copy."""
    module = private_copy(original)
    as_callable = partial(adapt_callable, parameters=parameters, assumed=tuple(assumed))
    plain, weights = as_callable(module), weights_of(module)
    learnable = {each.name: each for each in weights if each.is_learnable}

    def split(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        moved = (each for name, each in learnable.items() if name in values)
        raws = {each.key: each.to_raw(values[each.name]) for each in moved}
        return raws, {key: value for key, value in values.items() if key not in learnable}

    def paths(values: Mapping[str, Any]) -> Paths:
        raws, others = split(values)
        if not raws:
            return as_callable(private_copy(module)).paths(others)
        refitted = Refitted(module, raws, modes_of(module))

        def cross(*points: Any) -> Any:
            refitted.ready(lambda: function()(*points))
            return function()(*points)

        def function() -> Any:
            return adapted.paths(others).cross  # with attributes to set, this copies the mode

        adapted = as_callable(refitted.module)

        return Paths(cross)

    def source(values: Mapping[str, Any]) -> Source:
        raws, others = split(values)
        written = plain.source(others)
        copied = ["import copy", "import torch", "kernel = copy.deepcopy(kernel)"] * bool(raws)
        cross = f"torch.as_tensor({written.cross}).detach()"
        setup = dict.fromkeys(["import torch", *copied, *assignments(raws), *written.setup])
        return written._replace(setup=tuple(setup), cross=cross)

    return replace(
        plain,
        paths=paths,
        source=source,
        held={**plain.held, **{each.name: each.present for each in weights}},
        learnable_held=tuple(learnable),
        variations=partial(variations, [*learnable.values()]),
        dimensions=tuple(stated_dimensions(module)),
    )
