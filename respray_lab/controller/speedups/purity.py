"""Tells a template that depends only on its variables from one that may differ each time."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

# Filters and tests that read only their arguments. Any other may use a file, a clock or chance.
PURE_NAMES = """
abs all any b64decode b64encode basename batch bool boolean capitalize changed combine comment
contains count d default defined dict2items dictsort difference dirname divisibleby eq equalto
even extract failed failure false falsy first flatten float format from_json from_yaml
from_yaml_all ge groupby gt hash in indent int integer intersect ipaddr ipmath ipv4 ipv6 ipwrap
items items2dict iterable join json_query last le length list lower lt mandatory map mapping match
max min ne none number odd path_join product quote regex regex_escape regex_findall regex_replace
regex_search reject rejectattr replace reverse round safe sameas search select selectattr sequence
skipped slice sort split splitext string subelements subset succeeded success sum superset
symmetric_difference ternary title to_json to_nice_json to_nice_yaml to_yaml tojson trim true
truthy type_debug undefined union unique upper urlsplit version version_compare zip == != > >= <
<=
"""
PURE = frozenset(PURE_NAMES.split())
# The position of the argument that names another filter or test.
INDIRECT = {"map": 0, "select": 0, "reject": 0, "selectattr": 1, "rejectattr": 1}
OPEN_ENDED = frozenset(("lookup", "query", "q", "now", "lipsum", "hostvars", "vars"))


class Traits(NamedTuple):
    names: frozenset[str]
    # Jinja runs a filter on constants as it compiles, so only then can the code be kept.
    has_pure_filters: bool
    is_pure: bool


def is_pure(name: object) -> bool:
    return re.sub(r"^(ansible\.(builtin|utils)|community\.general)\.", "", str(name)) in PURE


def traits(tree: Any) -> Traits:
    from jinja2 import nodes

    names, pure_filters, self_contained = set(), True, True
    for node in tree.find_all(nodes.Node):
        if isinstance(node, nodes.Name):
            names.add(node.name)
        elif isinstance(node, (nodes.Filter, nodes.Test)):
            named = node.args[INDIRECT[node.name] :][:1] if node.name in INDIRECT else []
            called = [node.name, *(getattr(argument, "value", None) for argument in named)]
            pure_filters = pure_filters and node.dyn_args is None and all(map(is_pure, called))
        elif isinstance(node, (nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
            self_contained = False
    return Traits(
        frozenset(names), pure_filters, pure_filters and self_contained and not names & OPEN_ENDED
    )
