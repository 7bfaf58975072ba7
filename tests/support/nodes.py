"""Kubernetes nodes in the shape that kubectl prints, and what their programs print."""

PRINTED = {
    "containerd": f"containerd github.com/containerd/containerd/v2 v2.1.4 {'75cb2b71' * 5}",
    "crio": "crio version 1.31.2\n   GitCommit: 4e0f6aaa\n   GoVersion: go1.22.5",
    "nvidia-ctk": "NVIDIA Container Toolkit CLI version 1.17.4\ncommit: 9b69590c",
    "kata-runtime": "kata-runtime  : 3.24.0\n   commit   : c7d0c270\n   OCI specs: 1.2.1",
}
VERSIONS = {"containerd": "v2.1.4", "cri-o": "1.31.2", "nvidia-container-toolkit": "1.17.4", "kata": "3.24.0"}


def node(name="n1", kubelet="v1.33.5+rke2r1", *, created="2025-10-01T23:30:00Z", labels=None, annotations=None, **info):
    usual = {"containerRuntimeVersion": "containerd://2.1.4-k3s2", "operatingSystem": "linux", "osImage": "Debian 12"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"annotations": annotations, "creationTimestamp": created, "labels": labels, "name": name},
        "status": {"nodeInfo": usual | {"kubeletVersion": kubelet} | info},
    }


def listed(*nodes):
    return {"apiVersion": "v1", "items": list(nodes), "kind": "List", "metadata": {"resourceVersion": ""}}
