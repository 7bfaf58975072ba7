import json
from datetime import date

import pytest

from connectors.inventory.files import InventoryOptions, read_hosts
from models.errors import InputError
from pipelines.home.settings import load_settings
from tests.support.nodes import listed, node

SETTINGS = load_settings(None)
BARE = {key: value for key, value in node().items() if key not in ("apiVersion", "kind")}


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8", **options):
        text = content if isinstance(content, str) else json.dumps(content, indent=4)
        (path := tmp_path / "nodes.json").write_text(text, encoding, newline="\r\n")
        return read_hosts(path, SETTINGS, InventoryOptions(**options), date(2026, 1, 1), read.notes.append)

    read.notes = []
    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        listed(node()),
        {"kind": "NodeList", "apiVersion": "v1", "metadata": {"continue": ""}, "items": [BARE]},
        node(annotations={"applied": '{"items": [], "kind": "PodList"}'}),
        [node()],
        f"{json.dumps(node())}\n" * 2,
    ],
    ids=["kubectl", "api", "one node", "bare list", "lines"],
)
def test_each_form_of_the_output_reads_alike(read, content, encoding):
    (host,) = read(content, encoding)
    assert (host.name, host.engine, host.version, host.since) == ("n1", "rke2", "v1.33.5+rke2r1", date(2025, 10, 1))


K3S = "v1.33.5+k3s1"
UNTOLD = {"kubernetes": K3S}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (node(kubelet=K3S), {"k3s": K3S}),
        (node(kubelet=K3S, osImage="Talos (v1.9.5)"), {"k3s": K3S, "talos": "v1.9.5"}),
        (node(kubelet="v1.34.1", osImage="Talos Enterprise (v1.11.5)"), {"talos": "v1.11.5"}),
        (node(kubelet=K3S, containerRuntimeVersion="docker://28.1.1"), UNTOLD),
        (node(kubelet=K3S, containerRuntimeVersion="cri-o://1.33.0"), UNTOLD),
        (node(kubelet=K3S, containerRuntimeVersion="containerd://2.2.4+unknown"), UNTOLD),
        (node(kubelet=K3S, annotations={"k3s.io/node-args": '["agent","--container-runtime-endpoint","/c"]'}), UNTOLD),
        (node(kubelet=K3S, annotations={"k3s.io/node-args": '["agent","--default-runtime","crun"]'}), UNTOLD),
        (node(kubelet=K3S, annotations={"k3s.io/node-args": '["agent"]'}), {"k3s": K3S}),
        (node(kubelet=K3S, labels={"type": "virtual-kubelet"}), UNTOLD),
        (node(kubelet="v1.34.1", osImage="Bottlerocket (EKS Auto, Standard) 2025.12.5"), {"kubernetes": "v1.34.1"}),
        (node() | {"status": {}}, {"kubernetes": "unknown"}),
        (node() | {"status": None}, {"kubernetes": "unknown"}),
    ],
)
def test_a_node_is_a_carrier_s_only_if_it_runs_that_carrier_s_engine(read, given, expected):
    assert {host.engine: host.version for host in read(listed(given))} == expected


@pytest.mark.parametrize(
    ("given", "seen"),
    [
        (node(kubelet="v1.34.1", containerRuntimeVersion="cri-o://1.33.0"), "cri-o=1.33.0"),
        (node(kubelet="v1.34.1", containerRuntimeVersion="docker://28.1.1"), None),
        (node(labels={"nvidia.com/gpu.present": "false"}), "containerd=2.1.4-k3s2"),
        (node(labels={"nvidia.com/gpu.present": "true"}), "containerd=2.1.4-k3s2 nvidia-container-toolkit=unknown"),
        (node() | {"status": {"capacity": {"nvidia.com/gpu": "8"}}}, "nvidia-container-toolkit=unknown"),
        (node() | {"status": {"capacity": {"nvidia.com/gpu": "0"}}}, None),
    ],
)
def test_a_node_shows_its_runtime_and_its_gpu(read, given, seen):
    assert [host.seen_with for host in read(listed(given))] == [seen]


def test_windows_nodes_are_named_and_not_judged(read):
    hosts = read(listed(node(), node("win-1", operatingSystem="windows")))
    assert [host.name for host in hosts] == ["n1"]
    assert "win-1" in read.notes[0]


def test_labels_give_the_owner_and_the_pool(read):
    nodes = listed(
        node("a", labels={"team": "pay", "tier": "gpu", "agentpool": "one"}),
        node("b", labels={"karpenter.sh/nodepool": "spot"}),
    )
    assert [(host.owner, host.pool) for host in read(nodes)] == [(None, "one"), (None, "spot")]
    hosts = read(nodes, owner_label="team", pool_label="tier")
    assert [(host.owner, host.pool) for host in hosts] == [("pay", "gpu"), (None, "spot")]
    assert "'team' is missing on 1 of" in read.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("apiVersion: v1\nitems:\n- kind: Node\n", "YAML or text.*-o json"),
        ("NAME  STATUS  ROLES  AGE  VERSION\nn1  Ready  <none>  3d  v1.33.5\n", "YAML or text.*-o json"),
        (listed(), "no Linux node"),
        (listed(node() | {"kind": "Pod"}), "record 1: not a node"),
        ({"kind": "PodList", "apiVersion": "v1", "items": [BARE]}, "record 1: not a node"),
        ({"kind": "NodeList", "metadata": {"continue": "abc"}, "items": [BARE]}, "one page"),
        (json.dumps(listed(node(), node("n2")))[:-150], "not JSON"),
        (listed(node(), node(created="soon")), "record 2: metadata.creationTimestamp"),
        (listed(node(), node(kubelet="v1.33.6+rke2r1")), "two nodes are named 'n1'"),
    ],
)
def test_what_is_not_a_whole_list_of_nodes_is_refused(read, content, message):
    with pytest.raises(InputError, match=f"nodes.json.*{message}"):
        read(content)
