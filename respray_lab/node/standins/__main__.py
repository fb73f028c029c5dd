"""Prints the modelled calls as a Markdown table, for docs/simulation.md."""

import importlib
import pkgutil

from respray_lab.node.standins import tools


def code(words: list[str]) -> str:
    return " ".join(f"`{word.split('|')[-1].rstrip('=')}`" for word in words)


print("| call | flags |\n| --- | --- |")
for module in pkgutil.iter_modules(tools.__path__):
    name, tool = (
        module.name.replace("_", "-"),
        importlib.import_module(f"{tools.__name__}.{module.name}").tool,
    )
    if tool.common:
        print(f"| any of `{name}` | {code(tool.common.split())} |")
    if tool.for_any_call:
        print(f"| `{name} ...` | any, which the real {name} judges |")
    for path, (flags, _) in tool.commands.items():
        print(f"| `{f'{name} {path}'.strip()}` | {code(flags.split())} |")
