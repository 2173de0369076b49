"""`print` and f-strings."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any

from hlsgen.frontend import arrays, promotion
from hlsgen.frontend.context import Context
from hlsgen.frontend.values import Range, Shape, Text, describe, is_number, python_value
from hlsgen.ir import Array, const, opcodes


def f_string(cx: Context, node: ast.JoinedStr) -> Text | str:
    pieces = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            spec = cx.evaluate(part.format_spec) if part.format_spec else ""
            if not isinstance(spec, str):
                raise cx.error("a format must be a constant", "write it out, as in `{x:8.3f}`")
            value = cx.evaluate(part.value)
            if isinstance(value, str) and part.conversion == ord("r"):
                value = repr(value)
            pieces.append(_shown(cx, value, spec))
        else:
            pieces.append(_shown(cx, cx.evaluate(part)))
    text = _joined(pieces)
    return text if text.values else text.template.format()


def print_values(
    cx: Context, *values: Any, sep: Any = " ", end: Any = "\n", flush: Any = False
) -> None:
    if not isinstance(sep, str) or not isinstance(end, str):
        raise cx.error("`sep` and `end` must be constant strings", "write them in quotes")
    text = _joined([_joined((_shown(cx, value) for value in values), sep), _literal(end)])
    cx.append(opcodes.PRINT, text.values, attr=text.template)


def _literal(text: str) -> Text:
    return Text(text.replace("{", "{{").replace("}", "}}"), ())


def _joined(pieces: Iterable[Text], separator: str = "") -> Text:
    pieces = list(pieces)
    template = _literal(separator).template.join(piece.template for piece in pieces)
    return Text(template, tuple(value for piece in pieces for value in piece.values))


def _shown(cx: Context, value: Any, spec: str = "") -> Text:
    if isinstance(value, Shape):
        value = arrays.extents(cx, value.array)
    if isinstance(value, Text) and not spec:
        return value
    if isinstance(value, tuple) and not spec:
        items = _joined((_shown(cx, item) for item in value), ", ")
        return _joined([_literal("("), items, _literal(",)" if len(value) == 1 else ")")])
    if isinstance(value, Array | Range | Text | tuple):
        raise cx.error(f"cannot print {describe(value)} like this", "print one number at a time")
    try:
        if not is_number(value) or isinstance(value, int | float):
            return _literal(format(value, spec))
        number = promotion.typed(cx, value)
        template = f"{{:{spec}}}" if spec else "{}"
        template.format(python_value(const(number.type, 0)))
        return Text(template, (number,))
    except (ValueError, TypeError, LookupError):
        raise cx.error(
            f"`{spec}` is not a format for {describe(value)}", "try `d`, `x` or `.3f`"
        ) from None
