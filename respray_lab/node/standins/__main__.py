"""Prints the modelled calls as a Markdown table, for docs/simulation.md."""

from respray_lab.node.standins import tools


def code(words: list[str]) -> str:
    return " ".join(f"`{word.split('|')[-1].rstrip('=')}`" for word in words)


print("| call | flags |\n| --- | --- |")
for name, tool in tools.by_name().items():
    if tool.common:
        print(f"| any of `{name}` | {code(tool.common.split())} |")
    if tool.for_any_call:
        print(f"| `{name} ...` | any, which the real {name} judges |")
    for path, (flags, _) in tool.commands.items():
        print(f"| `{f'{name} {path}'.strip()}` | {code(flags.split())} |")
