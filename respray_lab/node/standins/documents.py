"""Configuration as the tools read it: YAML into JSON, and TOML."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import yaml

from respray_lab.node.standins.call import Refusal


class Loader(yaml.CSafeLoader):
    """JSON has no dates."""


for tag in ("timestamp", "value"):
    Loader.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)


def parse(text: str, name: str) -> list[dict[str, Any]]:
    try:
        found = [document for document in yaml.load_all(text, Loader) if document is not None]
    except yaml.YAMLError as error:
        raise Refusal(
            f"error: error parsing {name}: error converting YAML to JSON: {error}"
        ) from None
    if not all(isinstance(document, (dict, list)) for document in found):
        raise Refusal(f'error: error validating "{name}": invalid object to validate')
    return [one for item in found for one in (item if isinstance(item, list) else [item])]


def read(name: str | Path) -> list[dict[str, Any]]:
    if name == "-":
        return parse(sys.stdin.read(), "STDIN")
    if not Path(name).is_file():
        raise Refusal(f'error: the path "{name}" does not exist')
    return parse(Path(name).read_text(), str(name))


def check_toml(config: Path, complaint: str) -> None:
    import importlib.util

    # Debian 11's Python has no TOML parser.
    if config.exists() and importlib.util.find_spec("tomllib"):
        try:
            importlib.import_module("tomllib").loads(config.read_text())
        except ValueError as error:
            raise Refusal(f"{complaint}: {config}: {error}") from None


def dig(value: Any, path: str, default: Any = None) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return default if value is None else value


def merge(base: Any, patch: Any) -> Any:
    """A JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(base) if isinstance(base, dict) else {}
    merged.update({key: merge(merged.get(key), value) for key, value in patch.items()})
    return {key: value for key, value in merged.items() if value is not None}
