from pathlib import Path

from respray_lab.common.download import Download
from respray_lab.common.unmodelled import Unmodelled
from respray_lab.node.standins import image_store
from respray_lab.node.standins.call import Call, Refusal, Tool

tool = Tool(download=Download("/{version}/skopeo-linux-{arch}"))


@tool.command("copy ...")
def copy(call: Call) -> None:
    (source, origin), (target, destination) = (word.split(":", 1) for word in call.words)
    if (source, target) == ("containers-storage", "docker-archive"):
        path = Path(destination)
        if path.exists() and path.stat().st_size:
            raise Refusal("docker-archive doesn't support modifying existing images")
        path.write_text(image_store.save(origin))
    elif (source, target) == ("docker-archive", "containers-storage"):
        if not Path(origin).is_file():
            raise Refusal(f"opening file {origin}: no such file or directory")
        image_store.load(Path(origin).read_bytes())
    else:
        raise Unmodelled
