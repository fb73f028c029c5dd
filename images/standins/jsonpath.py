"""kubectl's JSONPath: fields, indexes, `[*]`, `==` filters, `range` and quoted text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from standins.call import Refusal, Unmodelled

STEP = re.compile(r"\.((?:\\.|[^.\[\s])+)|\[(\*|-?\d+)\]|\[\?\(@(\S+?)\s*(==|!=)\s*(.+?)\)\]")


def select(path: str, start: Any) -> list[Any]:
    found, rest = [start], path.strip().lstrip("@$")
    while rest not in ("", "."):
        step = STEP.match(rest)
        if not step:
            raise Unmodelled(f"the JSONPath {path}")
        rest = rest[step.end() :]
        field, index, tested, operator, literal = step.groups()
        lists = [value for value in found if isinstance(value, list)]
        if field:
            key = field.replace("\\", "")
            found = [value[key] for value in found if isinstance(value, dict) and key in value]
        elif index == "*":
            found = [item for value in lists for item in value]
        elif index:
            if any(not -len(value) <= int(index) < len(value) for value in lists):
                raise Refusal(
                    f"error: error executing jsonpath: array index out of bounds: index {index}"
                )
            found = [value[int(index)] for value in lists]
        else:
            wanted = json.loads(literal.replace("'", '"'))
            items = (item for value in lists for item in value)
            found = [
                item
                for item in items
                if any((value == wanted) == (operator == "==") for value in select(tested, item))
            ]
    return found


def show(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def run(parts: list[str], value: Any) -> Iterator[str]:
    while parts:
        part, parts = parts[0], parts[1:]
        action = part[1:-1].strip()
        if not part.startswith("{"):
            yield part
        elif action.startswith("range "):
            depth, length = 1, 0
            for length, inner in enumerate(parts):  # noqa: B007
                depth += bool(re.match(r"\{\s*range ", inner)) - bool(
                    re.match(r"\{\s*end\s*\}", inner)
                )
                if depth == 0:
                    break
            for item in select(action.removeprefix("range "), value):
                yield from run(parts[:length], item)
            parts = parts[length + 1 :]
        elif action.startswith(('"', "'")):
            yield json.loads(f'"{action[1:-1]}"')
        else:
            yield " ".join(map(show, select(action, value)))


def render(template: str, value: Any) -> str:
    if template.count("{") != template.count("}"):
        raise Refusal(f"error: error parsing jsonpath {template}, unclosed action")
    return "".join(run(re.findall(r"\{[^}]*\}|[^{]+", template), value))


def render_go(template: str, value: Any) -> str:
    """A Go template that has only fields, text and `range` says the same as a JSONPath."""
    template = re.sub(r"\{\{\s*range\s+(\S+?)\s*\}\}", r"{range \1[*]}", template)
    return render(template.replace("{{", "{").replace("}}", "}"), value)
