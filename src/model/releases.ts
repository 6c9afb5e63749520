export type Component = "kuberay" | "kueue" | "yunikorn";

interface Releases {
  title: "KubeRay" | "Kueue" | "YuniKorn";
  /** Oldest first: each minor at its newest patch, and each earlier patch that behaves differently. */
  known: readonly [string, ...string[]];
  /** A team that states no version is taken to run this one or a later one. */
  assumedFrom: string;
}

export const RELEASES: Record<Component, Releases> = {
  kuberay: {
    title: "KubeRay",
    known: ["1.1", "1.2.1", "1.2", "1.3.0", "1.3", "1.4", "1.5.0", "1.5", "1.6", "1.7", "1.8"],
    assumedFrom: "1.4",
  },
  kueue: {
    title: "Kueue",
    known: [
      "0.6",
      "0.7",
      "0.8.0",
      "0.8",
      "0.9",
      "0.10.0",
      "0.10",
      "0.11.0",
      "0.11",
      "0.12",
      "0.13.0",
      "0.13",
      "0.14.0",
      "0.14.2",
      "0.14",
      "0.15.0",
      "0.15.2",
      "0.15",
      "0.16.0",
      "0.16",
      "0.17.0",
      "0.17",
      "0.18.0",
      "0.18.5",
      "0.18",
      "0.19.0",
      "0.19.1",
      "0.19",
      "0.20",
    ],
    assumedFrom: "0.14",
  },
  yunikorn: { title: "YuniKorn", known: ["1.4", "1.5.0", "1.5", "1.6", "1.7", "1.8", "1.9"], assumedFrom: "1.4" },
};

export const COMPONENTS = Object.keys(RELEASES) as Component[];

export function newestOf(component: Component): string {
  const { known } = RELEASES[component];
  return known.at(-1) ?? known[0];
}

export const versionAdvice = (component: Component): string =>
  `Set your version as \`${component}.version\` in \`.github/ray-review.yml\`.`;
