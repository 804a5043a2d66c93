"""One call of an ATen operator, with its arguments under the names of its schema."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch


@dataclass(frozen=True)
class Call:
    operator: Any
    arguments: Mapping[str, Any]

    @classmethod
    def bind(cls, operator: Any, args: tuple[Any, ...], options: Mapping[str, Any]) -> Call:
        schema = operator._schema.arguments
        given = dict(zip((each.name for each in schema), args, strict=False)) | dict(options)
        return cls(
            operator, {each.name: given.get(each.name, each.default_value) for each in schema}
        )

    @property
    def name(self) -> str:
        """The same for an operator and its form in place."""
        return str(self.operator.overloadpacket.__name__).removesuffix("_")

    @property
    def tensors(self) -> list[Any]:
        return [*tensors_in([*self.arguments.values()])]

    @property
    def written(self) -> list[Any]:
        schema = self.operator._schema.arguments
        return [*tensors_in([self.arguments[each.name] for each in schema if each.is_write])]

    @property
    def is_view(self) -> bool:
        is_tagged = torch.Tag.inplace_view in self.operator.tags and self.name != "set"
        return bool(self.operator.is_view or is_tagged or self.name == "_unsafe_view")

    def run(self, /, **changes: Any) -> Any:
        arguments, schema = {**self.arguments, **changes}, self.operator._schema.arguments
        return self.operator(
            *(arguments[each.name] for each in schema if not each.kwarg_only),
            **{each.name: arguments[each.name] for each in schema if each.kwarg_only},
        )

    def with_tensors(self, change: Callable[[Any], Any]) -> dict[str, Any]:
        return {name: changed(value, change) for name, value in self.arguments.items()}


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for each in value:
            yield from tensors_in(each)
    elif isinstance(value, torch.Tensor):
        yield value


def changed(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return [changed(each, change) for each in value]
    return change(value) if isinstance(value, torch.Tensor) else value
