"""Makes a failing case smaller, for as long as it fails in the same way."""

import itertools
import time
from dataclasses import replace

from .integers import BOOL, Invalid
from .syntax import cast, expr


def shrink(case, failure, check, seconds=60):
    """The smallest case found, and its failure. `check` gives a case's failure, or None."""
    deadline = time.monotonic() + seconds
    tried = set()
    while True:
        before = case
        for variants in (_fewer_statements, _plainer_launches, _simpler_expressions):
            position = 0
            while candidate := next(itertools.islice(variants(case), position, None), None):
                if time.monotonic() > deadline:
                    return case, failure
                outcome = None
                key = repr(_identity(candidate))
                if key not in tried and _identity(candidate) != _identity(case):
                    tried.add(key)
                    outcome = _outcome(candidate, check)
                if outcome and outcome.kind == failure.kind:
                    case, failure = candidate, outcome
                else:
                    position += 1
        if case is before:
            return case, failure


def _identity(case):
    return case.source, case.sizes, case.options, case.memory


def _outcome(case, check):
    try:
        return check(case)
    except (Invalid, SyntaxError):  # a needed definition or loop has gone
        return None


def _plainer_launches(case):
    for field in ("options", "memory"):
        settings = getattr(case, field)
        for name in settings:
            yield replace(case, **{field: {k: v for k, v in settings.items() if k != name}})
    size = case.global_size or ()
    for dimension, extent in enumerate(size):
        group = case.local_size[dimension] if case.local_size else 1
        count = extent // group
        for fewer in sorted({1, count // 2, count - 1} - {0, count}):
            yield replace(case, global_size=_with(size, dimension, fewer * group))


def _with(things, position, *replacements):
    return (*things[:position], *replacements, *things[position + 1 :])


def _rewritten(case, rewrite):
    """The case with one statement, anywhere, replaced by each block that `rewrite` offers."""
    for body in _blocks(case.body, rewrite):
        yield replace(case, body=body)
    for position, definition in enumerate(case.definitions):
        for body in _blocks(definition.body or (), rewrite):
            if body and body[-1].template.startswith("return"):
                changed = _with(case.definitions, position, replace(definition, body=body))
                yield replace(case, definitions=changed)


def _blocks(block, rewrite):
    for position, statement in reversed(list(enumerate(block))):  # uses go before definitions
        for replacement in rewrite(statement):
            yield _with(block, position, *replacement)
        for field in ("body", "orelse"):
            for inner in _blocks(getattr(statement, field) or (), rewrite):
                yield _with(block, position, replace(statement, **{field: inner}))


def _fewer_statements(case):
    def rewrite(statement):
        if not _declares(statement, case):
            yield ()
        yield from filter(None, (statement.body, statement.orelse))

    return _rewritten(case, rewrite)


def _declares(statement, case):
    """Whether it gives its type to a variable that is still in use."""
    name, colon, _ = statement.template.partition(":")
    return bool(colon) and case.mentions(name) > 1


def _simpler_expressions(case):
    return _rewritten(case, lambda statement: ([s] for s in _simpler_parts(statement)))


def _simpler_parts(node):
    for position, part in enumerate(node.parts):
        for simpler in itertools.chain(_stand_ins(part), _simpler_parts(part)):
            yield replace(node, parts=_with(node.parts, position, simpler))


def _stand_ins(value):
    """Smaller expressions of the same type."""
    if value.type is None or not value.parts:
        return
    constants = ("True", "False") if value.type == BOOL else (f"{value.type}({n})" for n in (0, 1))
    yield from (expr(value.type, text) for text in constants)
    for part in value.parts:
        if part.type and len(str(stand_in := cast(value.type, part))) < len(str(value)):
            yield stand_in
