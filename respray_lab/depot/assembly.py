"""What upstream would serve, made from packages. The URL or the image's name says what that is."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from respray_lab.common.download import standin_script
from respray_lab.common.packing import Files, archive
from respray_lab.common.programs import VERSION
from respray_lab.depot import oci
from respray_lab.depot.packages import Package, Packages, numbers
from respray_lab.depot.store import CODE_VERSION, Item, Lacking, Store, say

# The package of each program that is not in kubernetes-server.
KUBERNETES = {
    "kubeadm": "kubernetes-node",
    "kubelet": "kubernetes-node",
    "kube-proxy": "kubernetes-node",
    "kubectl": "kubernetes-client",
}
Recipes = dict[str, Callable[..., Item]]


def origin(package: Package, asked: str) -> str:
    return str(package) + ("" if package.version == asked else f", for {asked}")


class Assembly:
    def __init__(self, store: Store) -> None:
        self.store, self.packages = store, Packages(store)
        self.files: Recipes = {
            rf"/{VERSION}/bin/linux/\w+/(kubeadm|kubectl|kubelet)": self.kubernetes_program,
            rf"/{VERSION}/runc\.\w+": self.runc,
            rf"/etcd-{VERSION}-linux-(\w+)\.tar\.gz": self.etcd,
            rf"/containerd-(?:static-)?{VERSION}-linux-\w+\.tar\.gz": self.containerd,
            rf"/cni-plugins-linux-\w+-{VERSION}\.tgz": self.cni_plugins,
            rf"/(crictl|nerdctl)-{VERSION}-linux-\w+\.tar\.gz": self.client,
        }
        self.images: Recipes = {
            rf"/(kube-(?:apiserver|controller-manager|scheduler|proxy)):{VERSION}": self.component,
            rf"/coreos/etcd:{VERSION}": self.etcd_image,
            rf"/coredns:{VERSION}": self.coredns,
            rf"/library/nginx:{VERSION}.*": self.nginx,
            r"/pause:.*": self.pause,
            r"/cluster-proportional-autoscaler[\w-]*:.*": self.autoscaler,
        }

    def require(self, version: str, known: list[str]) -> None:
        def check() -> Item:
            names = ("kubernetes-server", *KUBERNETES.values())
            built = set.intersection(*map(self.packages.versions, names))
            usable = sorted(built.intersection(known), key=numbers)
            if version not in built:
                advice = f"These can, with --kube-version or kube_version: {', '.join(usable)}"
                raise Lacking(
                    f"Kubernetes {version} cannot be had from conda-forge. "
                    + (
                        advice
                        if usable
                        else "Nor can any other that this commit has a checksum for"
                    )
                )
            return Item("")

        if version:
            self.store.once(("built", version), check)

    def make(self, name: str, recipes: Recipes) -> Item:
        def follow() -> Item:
            for pattern, recipe in recipes.items():
                if found := re.search(f"{pattern}$", name):
                    say(f"assembling {name}")
                    return recipe(*found.groups())
            raise Lacking(f"respray cannot assemble {name} from packages; it needs upstream")

        return self.store.once((CODE_VERSION, name), follow)

    def file(self, url: str, checksum: str) -> Item:
        return self.make(url, self.files)

    def image(self, image: str) -> Item:
        return self.make(image, self.images)

    def take(self, name: str, version: str, source: str = "") -> tuple[Path, Package]:
        package = self.packages.nearest(name, version, source)
        return self.packages.unpack(package), package

    def as_release(self, files: Files, made_of: str) -> Item:
        return Item(self.store.add(archive(files)), made_of)

    def as_image(self, files: Files, made_of: str, **config: Any) -> Item:
        return Item(oci.image(self.store, files, **config), made_of)

    def kubernetes(self, name: str, version: str) -> tuple[Path, str]:
        root, package = self.take(KUBERNETES.get(name, "kubernetes-server"), version)
        if package.version != version:
            raise Lacking(f"conda-forge has no {name} {version}")
        return root / "bin" / name, f"Kubernetes {version} from {package.source}"

    def kubernetes_program(self, version: str, name: str) -> Item:
        path, made_of = self.kubernetes(name, version)
        return Item(self.store.add(path.open("rb")), made_of)

    def runc(self, version: str) -> Item:
        root, package = self.take("runc", version)
        path = next(root.glob("usr/*bin/runc"))
        return Item(self.store.add(path.open("rb")), origin(package, version))

    def etcd_programs(self, version: str, folder: str) -> tuple[Files, str]:
        server, package = self.take("etcd-server", version)
        client, _ = self.take("etcd-client", package.version, package.source)
        paths = [*server.glob("usr/bin/*"), *client.glob("usr/bin/*")]
        return {f"{folder}/{path.name}": path for path in paths}, origin(package, version)

    def etcd(self, version: str, architecture: str) -> Item:
        return self.as_release(
            *self.etcd_programs(version, f"etcd-v{version}-linux-{architecture}")
        )

    def containerd(self, version: str) -> Item:
        root, package = self.take("containerd", version)
        names = ("containerd", "containerd-shim-runc-v2", "ctr")
        files = {f"bin/{name}": root / "usr/bin" / name for name in names}
        return self.as_release(files, origin(package, version))

    def cni_plugins(self, version: str) -> Item:
        root, package = self.take("containernetworking-plugins", version)
        files = {f"./{path.name}": path for path in root.glob("usr/lib*/cni/*") if path.is_file()}
        return self.as_release(files, origin(package, version))

    def client(self, name: str, version: str) -> Item:
        """Neither Debian nor conda-forge builds crictl or nerdctl, so each is a stand-in."""
        content = archive(
            {name: standin_script(name, version, "tools" if name == "crictl" else "clients")}
        )
        return Item(self.store.add(content), name, stand_in=True)

    def component(self, name: str, version: str) -> Item:
        path, made_of = self.kubernetes(name, version)
        files: dict[str, Path | str] = {f"usr/local/bin/{name}": path}
        if name == "kube-proxy":
            tools = [f"/usr/sbin/{tool}" for tool in ("xtables-nft-multi", "conntrack", "nft")]
            files.update(oci.from_this_system(tools + glob.glob("/usr/lib/*/xtables/*")))
            for tool in (f"ip{v}tables{s}" for v in ("", "6") for s in ("", "-save", "-restore")):
                files[f"usr/sbin/{tool}"] = "xtables-nft-multi"
        return self.as_image(files, made_of)

    def etcd_image(self, version: str) -> Item:
        return self.as_image(*self.etcd_programs(version, "usr/local/bin"), Cmd=["etcd"])

    def coredns(self, version: str) -> Item:
        root, package = self.take("coredns", version)
        files = {"coredns": root / "bin/coredns"}
        return self.as_image(files, origin(package, version), Entrypoint=["/coredns"])

    def nginx(self, version: str) -> Item:
        # The image gets this builder's libraries, which are those of bookworm.
        root, package = self.take("nginx", version, "bookworm")
        modules, _ = self.take("libnginx-mod-stream", version, "bookworm")
        files: Files = {
            "usr/sbin/nginx": root / "usr/sbin/nginx",
            "stream.so": next(modules.glob("**/ngx_stream_module.so")),
            "var/lib/nginx/": b"",
            "var/log/nginx/": b"",
        }
        command = ["nginx", "-g", "load_module /stream.so; daemon off;"]
        return self.as_image(files, origin(package, version), Cmd=command, StopSignal="SIGQUIT")

    def pause(self) -> Item:
        root, package = self.take("catatonit", "", "bookworm")
        files = {
            "pause": Path(__file__).with_name("pause.sh"),
            "usr/bin/sh": Path("/usr/bin/sh"),
            "usr/bin/catatonit": root / "usr/bin/catatonit",
        }
        return self.as_image(files, f"{package}, for pause", Entrypoint=["/pause"])

    def autoscaler(self) -> Item:
        """Older commits pull it even with enable_dns_autoscaler off."""
        return Item(oci.image(self.store, {}), "the DNS autoscaler's unused image", stand_in=True)
