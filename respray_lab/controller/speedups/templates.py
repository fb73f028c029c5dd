"""Compiles each Jinja template once."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from respray_lab.controller.speedups import purity

CHECKED = (12, 14, 15, 16, 17, 18, 19, 20)

# Compiling depends on only these settings of a Jinja environment.
syntax = operator.attrgetter(
    *("__class__", "block_start_string", "block_end_string", "variable_start_string"),
    *("variable_end_string", "comment_start_string", "comment_end_string", "line_statement_prefix"),
    *("line_comment_prefix", "trim_blocks", "lstrip_blocks", "newline_sequence"),
    *("keep_trailing_newline", "autoescape"),
)
# Each is told of every template that is about to be rendered.
watchers: list[Callable[[purity.Traits], None]] = []


def escaping() -> Callable[[], object]:
    """From 2.19, Ansible's lexer reads backslashes in one of two ways, as the caller has chosen."""
    try:
        from ansible._internal._templating._jinja_bits import _TemplateCompileContext as Context
    except ImportError:
        return lambda: None
    return lambda: getattr(Context.current(optional=True), "escape_backslashes", None)


def install() -> None:
    from jinja2 import Environment, nodes
    from jinja2.environment import TemplateExpression

    compile_anew, compile_expression = Environment.compile, Environment.compile_expression
    known: dict[Any, tuple[purity.Traits, Any]] = {}
    escapes = escaping()
    # Jinja compiles an expression from a tree, so its text comes this way.
    expressions: list[Any] = []

    def kept(key: Any) -> Any:
        traits, code = known.get(key, (None, None))
        for watcher in watchers if traits and code else ():
            watcher(known[key][0])
        return code

    def compile_once(self: Any, source: Any, *args: Any, **options: Any) -> Any:
        is_expression = isinstance(source, nodes.Template) and bool(expressions)
        if args or options or not (is_expression or isinstance(source, str)):
            return compile_anew(self, source, *args, **options)
        key = expressions.pop() if is_expression else (source, syntax(self), escapes())
        code = kept(key)
        if code is None:
            tree = source if is_expression else self.parse(source)
            traits = known[key][0] if key in known else purity.traits(tree)
            code = compile_anew(self, tree)
            known[key] = traits, code if traits.has_pure_filters else None
            for watcher in watchers:
                watcher(traits)
        return code

    def compile_expression_once(self: Any, source: str, undefined_to_none: bool = True) -> Any:
        key = (source, syntax(self), escapes(), "expression")
        if code := kept(key):
            template = self.template_class.from_code(self, code, self.make_globals(None))
            return TemplateExpression(template, undefined_to_none)
        expressions[:] = [key]
        try:
            return compile_expression(self, source, undefined_to_none)
        finally:
            expressions.clear()

    Environment.compile, Environment.compile_expression = compile_once, compile_expression_once
