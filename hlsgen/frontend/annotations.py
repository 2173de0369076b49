"""What annotations mean, whether or not Python has evaluated them."""

from __future__ import annotations

import functools
import typing
from collections import ChainMap
from types import CodeType
from typing import Any

from hlsgen import ir
from hlsgen.frontend import promotion
from hlsgen.frontend.context import Context
from hlsgen.frontend.source import Located
from hlsgen.frontend.values import describe
from hlsgen.lang.types import Array, scalar_type


def resolve(cx: Context, node: Located, annotation: Any) -> Any:
    """The object that an annotation names. It is text if Python has not evaluated it."""
    with cx.at(node):
        for _ in range(2):  # it may be both quoted and postponed
            if isinstance(annotation, str):
                annotation = _evaluate(cx, annotation)
    return annotation


@functools.cache
def _compiled(text: str) -> CodeType:
    return compile(text.strip(), "<annotation>", "eval")


def _evaluate(cx: Context, text: str) -> Any:
    names = ChainMap(cx.variables, cx.frame.definition.constants)
    try:
        return eval(_compiled(text), {"__builtins__": {}}, names)
    except NameError as error:
        raise cx.error(
            f"`{error.name}` is not defined where this annotation is read",
            "import it at run time; if it is a template's parameter, cast with it in the body too",
        ) from None
    except Exception as error:
        raise cx.error(f"this annotation raised {error!r}", "name a type, such as `i32`") from None


def element_type(annotation: Any) -> ir.Type | None:
    """`T`, for `Global[T]` or `Array[T]`."""
    origin = typing.get_origin(annotation)
    if isinstance(origin, type) and issubclass(origin, Array):
        return scalar_type(typing.get_args(annotation)[0])
    return None


def conform(cx: Context, value: Any, annotation: Any) -> Any:
    """`value` as a helper's annotation asks. One that names no type of ours asks nothing."""
    if type := scalar_type(annotation):
        known_bool = type == ir.BOOL and isinstance(value, bool)
        return value if known_bool else promotion.convert(cx, value, type)
    element = element_type(annotation)
    if element and isinstance(value, ir.Array) and value.element != element:
        raise cx.error(
            f"expected an array of {element}, but {describe(value)} holds {value.element}",
            "leave the annotation out, and the helper takes any array",
        )
    parts = typing.get_args(annotation)
    if typing.get_origin(annotation) is tuple and isinstance(value, tuple):
        if parts[-1:] == (...,):
            parts = parts[:1] * len(value)
        if len(parts) != len(value):
            raise cx.error(
                f"expected a tuple of {len(parts)}, not {describe(value)}", "mend the annotation"
            )
        return tuple(conform(cx, *pair) for pair in zip(value, parts, strict=True))
    return value
