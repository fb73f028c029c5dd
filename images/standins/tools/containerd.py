from pathlib import Path

from standins import runtime
from standins.call import Call, Refusal, Tool

tool = Tool()


@tool.command("", "-v|--version -c|--config=")
def daemon(call: Call) -> None:
    if call.has("--version"):
        print(f"containerd github.com/containerd/containerd v{call.version}")
        return
    config = Path(call.value("--config", "/etc/containerd/config.toml"))
    if config.exists():
        check_toml(config)
    runtime.serve("/var/lib/containerd", runtime.SOCKETS[0])


def check_toml(config: Path) -> None:
    import importlib.util

    # Debian 11's Python has no TOML parser.
    if importlib.util.find_spec("tomllib"):
        try:
            importlib.import_module("tomllib").loads(config.read_text())
        except ValueError as error:
            raise Refusal(f"containerd: failed to load TOML: {config}: {error}") from None
