/** Each upstream project's repository on GitHub, and the release that the rules were checked against. */
const UPSTREAM = {
  kuberay: ["ray-project/kuberay", "v1.7.0"],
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
