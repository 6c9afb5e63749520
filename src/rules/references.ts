/** Each upstream project's repository on GitHub, and the release that the rules were checked against. */
const UPSTREAM = {
  kuberay: ["ray-project/kuberay", "v1.7.0"],
  ray: ["ray-project/ray", "ray-2.54.0"],
  kubernetes: ["kubernetes/kubernetes", "v1.34.2"],
  kueue: ["kubernetes-sigs/kueue", "v0.19.2"],
  karpenter: ["kubernetes-sigs/karpenter", "v1.14.1"],
  yunikorn: ["apache/yunikorn-k8shim", "v1.9.0"],
  apimachinery: ["kubernetes/apimachinery", "v0.34.2"],
  apiextensions: ["kubernetes/apiextensions-apiserver", "v0.34.2"],
  "argo-cd": ["argoproj/argo-cd", "v3.5.1"],
  kustomize: ["kubernetes-sigs/kustomize", "kustomize/v5.8.1"],
  cron: ["robfig/cron", "v3.0.1"],
  helm: ["helm/helm", "v4.2.4"],
  pip: ["pypa/pip", "26.2.1"],
  "yunikorn-core": ["apache/yunikorn-core", "v1.8.0"],
  kubectl: ["kubernetes/kubectl", "v0.34.2"],
  "k8s-device-plugin": ["NVIDIA/k8s-device-plugin", "v0.20.0"],
  "kuberay-tpu-webhook": ["ai-on-gke/kuberay-tpu-webhook", "kuberay-tpu-webhook/v1.3.5"],
  "kustomize-controller": ["fluxcd/kustomize-controller", "v1.9.4"],
} as const;

/** An upstream file, as `project:path`, or as `project@release:path` where only another release has the behaviour. */
export type UpstreamFile = `${keyof typeof UPSTREAM}${"" | `@${string}`}:${string}`;

export function linkOf(reference: UpstreamFile): { label: string; url: string } {
  const [source = "", path = ""] = reference.split(":");
  const [project, other] = source.split("@");
  const [repository, usual] = UPSTREAM[project as keyof typeof UPSTREAM];
  const release = other ?? usual;
  return {
    label: `${repository} ${release}: ${path}`,
    url: `https://github.com/${repository}/blob/${release}/${path}`,
  };
}
