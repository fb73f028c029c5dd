"""Compiles each Jinja template once."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from respray_lab.controller.speedups import purity

CHECKED = (12, 14, 15, 16, 17, 18)

# Compiling depends on only these settings of a Jinja environment.
syntax = operator.attrgetter(
    *("__class__", "block_start_string", "block_end_string", "variable_start_string"),
    *("variable_end_string", "comment_start_string", "comment_end_string", "line_statement_prefix"),
    *("line_comment_prefix", "trim_blocks", "lstrip_blocks", "newline_sequence"),
    *("keep_trailing_newline", "autoescape"),
)
# Each is told of every template that is about to be rendered.
watchers: list[Callable[[purity.Traits], None]] = []


def install() -> None:
    from jinja2 import Environment

    compile_anew = Environment.compile
    known: dict[Any, tuple[purity.Traits, Any]] = {}

    def compile_once(self: Any, source: Any, *args: Any, **options: Any) -> Any:
        if args or options or not isinstance(source, str):
            return compile_anew(self, source, *args, **options)
        key = (source, syntax(self))
        traits, code = known.get(key, (None, None))
        if code is None:
            tree = self.parse(source)
            traits = traits or purity.traits(tree)
            code = compile_anew(self, tree)
            known[key] = traits, code if traits.has_pure_filters else None
        assert traits
        for watcher in watchers:
            watcher(traits)
        return code

    Environment.compile = compile_once
