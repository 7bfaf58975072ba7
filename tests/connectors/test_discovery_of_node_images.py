"""A node image that is pinned in Terraform, eksctl, Karpenter or Packer."""

import pytest

from connectors.discovery.pins import named_in, pins_in
from connectors.discovery.sites import is_floating
from connectors.discovery.subjects import subjects_of
from pipelines.home.settings import load_settings

SETTINGS = load_settings(None)
SUBJECTS = subjects_of(SETTINGS.engines, SETTINGS.carriers, {})
AMI = "amazon-eks-node-al2023-x86_64-standard"
DEFAULT = 'variable "{}" {{\n  type = string\n  default = "{}"\n}}\n'.format


def shipped(path, text):
    pins = [each for each in pins_in(path, text, named_in(path, text.encode(), SUBJECTS)) if each.role == "shipped"]
    return [f"{each.subject} {'floats' if is_floating(each.value) else each.value}" for each in pins]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("eks.tf", 'release_version = "1.33.5-20251029"', "eks 1.33.5-20251029"),
        ("prod.tfvars", 'node_ami_release_version      = "1.29.15-20250519"', "eks 1.29.15-20250519"),
        ("variables.tf", DEFAULT("ami_release_version", "1.33.5-20251029"), "eks 1.33.5-20251029"),
        ("cluster.yaml", "managedNodeGroups:\n- name: a\n  releaseVersion: 1.33.5-20251029", "eks 1.33.5-20251029"),
        ("class.yaml", "amiSelectorTerms:\n  - alias: al2023@v20251029", "eks al2023@v20251029"),
        ("class.yaml", "- alias: al2@v20240807", "eks al2@v20240807"),
        ("class.yaml", "- alias: al2023@latest", "eks floats"),
        ("class.yaml", "- alias: al2023@{{ .Values.ami }}", "eks floats"),
        ("class.tf", DEFAULT("ami", "v20251029") + 'alias = "al2023@${var.ami}"', "eks v20251029"),
        ("node.pkr.hcl", f'name = "{AMI}-1.33-v20251029"', f"eks {AMI}-1.33-v20251029"),
        ("ami.tf", 'values = ["amazon-eks-gpu-node-1.29-v20240807*"]', "eks amazon-eks-gpu-node-1.29-v20240807"),
        ("ami.tf", 'values = ["amazon-eks-node-${var.cluster_version}-v20240807"]', "eks v20240807"),
        ("node.json", '"name": "amazon-eks-node-{{user `k8s`}}-v20240807"', "eks v20240807"),
        ("ami.tf", 'values = ["amazon-eks-node-*-v20240807"]', "eks v20240807"),
        ("ami.tf", DEFAULT("ami", "20240807") + 'name = "amazon-eks-node-1.29-v${var.ami}"', "eks v20240807"),
        ("ami.tf", 'name = "amazon-eks-node-1.29-${var.ami_version}"', "eks floats"),
        ("ami.tf", f'values = [format("{AMI}-%s-v*", var.cluster_version)]', "eks floats"),
        ("ami.tf", 'values = ["amazon-eks-node-${var.cluster_version}-*"]', "eks floats"),
        ("ami.tf", 'name = "/aws/service/eks/optimized-ami/${v}/amazon-linux-2/recommended/image_id"', "eks floats"),
        ("class.yaml", "- alias: bottlerocket@v1.49.0", "bottlerocket v1.49.0"),
        ("class.yaml", "- alias: bottlerocket@latest", "bottlerocket floats"),
        ("eks.tf", 'ami_type = "BOTTLEROCKET_x86_64"\nami_release_version = "1.49.0-713f44ce"', "bottlerocket 1.49.0"),
        ("ami.tf", 'values = ["bottlerocket-aws-k8s-1.31-x86_64-v1.49.0-713f44ce"]', "bottlerocket v1.49.0"),
        ("ami.tf", 'name = "/aws/service/bottlerocket/aws-k8s-1.31/arm64/1.49.0/image_id"', "bottlerocket 1.49.0"),
        ("ami.tf", 'name = "/aws/service/bottlerocket/aws-k8s-1.31/arm64/latest/image_id"', "bottlerocket floats"),
        ("pool.bicep", "nodeImageVersion: 'AKSAzureLinux-V3gen2-202510.03.0'", "aks AKSAzureLinux-V3gen2-202510.03.0"),
    ],
)
def test_it_is_found_once(path, text, expected):
    assert shipped(path, text) == [expected]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("eks.tf", 'module "eks" {\n  source = "terraform-aws-modules/eks/aws"\n  version = "20.8.5"\n}'),
        ("eks/variables.tf", 'eks_version = "1.33.5"\naks_version = "1.33.5"\naddon_version = "v1.19.0-eksbuild.1"'),
        ("eks.tf", '# release_version = "1.33.5-20251029"'),
        ("app.yaml", "releaseVersion: 2.4.1-20251029"),
        ("iam.tf", 'name = "amazon-eks-node-role"'),
        ("README.md", "- alias: al2023@v20251029"),
    ],
)
def test_what_only_stands_near_a_cloud_s_name_is_not(path, text):
    assert shipped(path, text) == []
