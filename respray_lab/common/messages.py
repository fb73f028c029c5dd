"""The messages between respray and this package.

.ci/generate writes this file from harness/messages, which says what each field means.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypedDict, Union

AT_FILE = r"^((?:-[el]|--[a-z-]+=)?@)(.+)$"
PASSWORD_FILE = r"^(--vault-pass(?:word)?-file)(?:=(.+))?$"


class Request(NamedTuple):
    args: list[str]
    files: dict[str, str]
    sources: list[str]
    scenario: str
    sample_vars: bool
    without: list[str]
    until: str | None
    tree: str
    notes_reads: bool
    collection: bool
    os: Os
    stock: bool
    mitogen: bool
    speedups_off: list[str]
    source: Source | None
    real: bool
    kube_versions: list[str]
    overrides: str


class Survey(TypedDict):
    hosts: list[Host]
    everyone: list[str]
    groups: list[str]
    limit: str | None
    digest: str
    overrides: str
    variables: dict[str, Any]
    objection: str | None
    needs: Needs | None
    wants: Wants


class Host(TypedDict):
    name: str
    groups: list[str]
    ansible_host: str | None
    ip: str | None
    access_ip: str | None
    ip6: str | None
    access_ip6: str | None
    user: str | None
    port: str | None
    password: str | None
    connection: str | None
    http_proxy: str | None
    https_proxy: str | None
    kube_apiserver_port: str | None
    apiserver_loadbalancer_domain_name: str | None
    balancer_address: str | None
    balancer_port: str | None
    kube_vip_address: str | None


class Needs(TypedDict):
    kube_version: str
    known_versions: list[str]
    files: dict[str, str]
    images: list[str]
    pause: str
    pods_subnet: str | None
    kubectl: list[str]


class Wants(TypedDict):
    programs: list[tuple[str, str, str]]
    subnets: list[str]
    feature_gates: list[str]
    sources: Sources
    limits: list[Limit]


class Sources(TypedDict):
    files: list[NamedFile]
    charts: list[NamedChart]
    docker: list[DockerRepository]
    mirrors: list[Mirror]


class NamedFile(TypedDict):
    url: str
    origin: str
    is_the_commits: bool
    checksum: str
    enabled: bool


class NamedChart(TypedDict):
    repository: str
    name: str
    version: str
    is_the_commits: bool


class DockerRepository(TypedDict):
    url: str
    key_url: str
    packages: list[tuple[str, str]]


class Mirror(TypedDict):
    url: str
    lacks: list[str]


class Limit(TypedDict):
    variable: str
    reason: str
    way_out: str
    task: str
    is_certain: bool


class Versions(TypedDict):
    ansible: str
    python: str
    speedups: list[str]
    unused_speedups: list[str]


class TaskResult(TypedDict):
    task: str
    host: str
    status: Status
    message: str
    source: str
    targets: list[str]
    on_node: bool
    ignored: bool


class Reading(TypedDict):
    sights: list[Sight]


class Sight(TypedDict):
    path: str
    way: Way
    digest: str
    idle: dict[str, str]
    outline: str | None


class RealPrograms(TypedDict):
    programs: list[RealProgram]
    python_path: list[str]


class RealProgram(TypedDict):
    name: str
    version: str
    asked: str
    source: str
    command: list[str]
    pod_args: list[str]


class DepotContents(TypedDict):
    index: DepotIndex
    parts: list[str]
    stand_ins: list[str]


class DepotIndex(TypedDict):
    files: dict[str, str]
    images: dict[str, str]


class GatewayConfig(TypedDict):
    nodes: list[Node]
    services: list[str]
    service_names: list[str]
    proxy_ports: list[int]
    balancer_ports: list[int]
    floating: dict[str, list[str]]
    depot: DepotIndex | None
    pods_subnet: str | None
    cluster_subnets: list[str]
    feature_gates: list[str]
    sources: list[Sources]
    asks_upstream: bool
    programs: list[RealProgram]
    python_path: list[str]


class Node(TypedDict):
    index: int
    name: str
    hostname: str
    mac: str
    names: list[str]
    addresses: list[str]
    users: dict[str, str | None]
    ports: list[int]
    api_ports: list[int]


class LabSettings(TypedDict):
    depot: DepotIndex | None
    pods_subnet: str | None
    cluster_subnets: list[str]
    feature_gates: list[str]
    sources: list[Sources]
    asks_upstream: bool
    programs: list[RealProgram]
    python_path: list[str]


class GatewayReady(TypedDict):
    ca: str
    private_key: str
    public_key: str
    errands: list[str]


class GatewayState(TypedDict):
    refusals: list[Refusal]
    real: list[str]
    stand_ins: list[str]
    placeholders: list[str]


class Refusal(TypedDict):
    address: str
    port: int
    workload: bool
    age: float


class NodeConfig(TypedDict):
    node: Node
    ca: str
    public_key: str
    real: bool
    pods_subnet: str | None


class NodeState(TypedDict):
    ran: dict[str, float]
    down: list[Down]


class Down(TypedDict):
    unit: str
    pod: bool
    age: float
    lines: list[str]


class NodeSnapshot(TypedDict):
    files: dict[str, str]
    untouched: dict[str, str]
    services: dict[str, str]
    pods: dict[str, str]
    packages: dict[str, str]
    objects: dict[str, str] | None


class Inspection(TypedDict):
    kubectl: list[str]
    image: str
    hosts: dict[str, str]
    stopped: list[str]
    versions: dict[str, str]
    pods_on: list[str]
    patience: int


class SurveyAnswerRead(TypedDict):
    Read: Survey


class SurveyAnswerRefused(TypedDict):
    Refused: str


class MessageStart(Versions):
    event: Literal["start"]


class MessageLoaded(TypedDict):
    event: Literal["loaded"]


class MessageTask(TypedDict):
    event: Literal["task"]
    name: str


class MessageResult(TaskResult):
    event: Literal["result"]


class MessageError(TypedDict):
    event: Literal["error"]
    message: str


class MessageTaskPrompts(TypedDict):
    event: Literal["task-prompts"]
    task: str


class MessagePlayPrompts(TypedDict):
    event: Literal["play-prompts"]
    variable: str


class MessageTaskCrashed(TypedDict):
    event: Literal["task-crashed"]
    task: str
    detail: str


class MessageUntil(TypedDict):
    event: Literal["until"]


class MessageRecap(TypedDict):
    event: Literal["recap"]
    hosts: dict[str, dict[str, int]]


class ReadingAnswerKnown(TypedDict):
    Known: Reading


class ReadingAnswerUnknown(TypedDict):
    Unknown: str


class OrderSimulated(TypedDict):
    tier: Literal["simulated"]
    name: str
    sources: list[Source]
    programs: list[tuple[str, str, str]]


class OrderReal(TypedDict):
    tier: Literal["real"]
    source: Source
    needs: list[Needs]


class RealProgramsDeliveryFilled(TypedDict):
    Filled: RealPrograms


class RealProgramsDeliveryLacking(TypedDict):
    Lacking: str


class RealProgramsDeliveryOutOfReach(TypedDict):
    OutOfReach: str


class DepotContentsDeliveryFilled(TypedDict):
    Filled: DepotContents


class DepotContentsDeliveryLacking(TypedDict):
    Lacking: str


class DepotContentsDeliveryOutOfReach(TypedDict):
    OutOfReach: str


Os = Literal[
    "debian-11",
    "debian-12",
    "debian-13",
    "ubuntu-22.04",
    "ubuntu-24.04",
    "rocky-9",
    "almalinux-9",
]
Source = Literal[
    "upstream",
    "packages",
]
SurveyAnswer = Union[
    SurveyAnswerRead,
    SurveyAnswerRefused,
]
Message = Union[
    MessageStart,
    MessageLoaded,
    MessageTask,
    MessageResult,
    MessageError,
    MessageTaskPrompts,
    MessagePlayPrompts,
    MessageTaskCrashed,
    MessageUntil,
    MessageRecap,
]
Status = Literal[
    "ok",
    "changed",
    "skipped",
    "failed",
    "ignored",
    "rescued",
    "unreachable",
]
ReadingAnswer = Union[
    ReadingAnswerKnown,
    ReadingAnswerUnknown,
]
Way = Literal[
    "content",
    "kind",
    "names",
    "yaml",
]
Order = Union[
    OrderSimulated,
    OrderReal,
]
RealProgramsDelivery = Union[
    RealProgramsDeliveryFilled,
    RealProgramsDeliveryLacking,
    RealProgramsDeliveryOutOfReach,
]
DepotContentsDelivery = Union[
    DepotContentsDeliveryFilled,
    DepotContentsDeliveryLacking,
    DepotContentsDeliveryOutOfReach,
]
InspectionAnswer = list[dict[str, str]]
