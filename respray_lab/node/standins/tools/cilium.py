from respray_lab.common.download import Download
from respray_lab.node.standins import custom_resources, documents
from respray_lab.node.standins.api import SYSTEM, Api, make, place
from respray_lab.node.standins.call import Call, Refusal, Tool

tool = Tool(download=Download(r"/{version}/cilium-linux-{arch}\.tar\.gz", ["cilium"]))
FLAGS = "--version= -f|--values= --set="
AGENT = ("apps/v1", "DaemonSet", "cilium", SYSTEM)
# Cilium's operator defines these once it runs.
KINDS = """CiliumLoadBalancerIPPool CiliumBGPPeeringPolicy CiliumBGPClusterConfig
    CiliumBGPPeerConfig CiliumBGPAdvertisement CiliumBGPNodeConfigOverride"""


@tool.command("version")
def version(call: Call) -> None:
    agent = Api.of().find(place(*AGENT))
    running = "unknown. Unable to obtain cilium version. Reason: release: not found"
    if agent:
        running = agent["spec"]["template"]["spec"]["containers"][0]["image"].rpartition(":v")[2]
    print(f"cilium-cli: v{call.version}\ncilium image (running): {running}")


def deploy(call: Call, installed: bool, complaint: str) -> None:
    for path in call.values("--values"):
        documents.read(path)
    api = Api.of()
    if bool(api.find(place(*AGENT))) != installed:
        raise Refusal(f"Error: {complaint}")
    image = f"quay.io/cilium/cilium:v{call.value('--version').lstrip('v')}"
    pod = {
        "containers": [{"name": "cilium-agent", "image": image}],
        "hostNetwork": True,
        "tolerations": [{"operator": "Exists"}],
    }
    labels = {"k8s-app": "cilium"}
    template = {"metadata": {"labels": labels}, "spec": pod}
    api.put(make(*AGENT, spec={"selector": {"matchLabels": labels}, "template": template}))
    for kind in KINDS.split():
        api.put(custom_resources.definition(kind, "cilium.io", "v2", "v2alpha1"))


@tool.command("install", FLAGS)
def install(call: Call) -> None:
    deploy(call, False, "Unable to install Cilium: cannot re-use a name that is still in use")


@tool.command("upgrade", FLAGS)
def upgrade(call: Call) -> None:
    deploy(call, True, 'Unable to upgrade Cilium: "cilium" has no deployed releases')
