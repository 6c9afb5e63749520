// The names under which the components are published, and how their versions are written.
import type { Path } from "../../data/value.js";
import { minorOfRange } from "../../model/formats/version-range.js";
import type { Component } from "../../model/releases.js";

export const NAMES_A_COMPONENT = /kuberay|kueue|yunikorn/i;

/** Whether a file names an operator or a scheduler other than in a label, and so may pin its version. */
export const mayPin = (text: string): boolean =>
  /kuberay|kueue(?!\.x-k8s\.io\/)|yunikorn(?!\.apache\.org\/)/i.test(text);

const LONGEST_REFERENCE = 500;
const CHARTS = new Map<string, Component>([
  ["kuberay-operator", "kuberay"],
  ["kueue", "kueue"],
  ["yunikorn", "yunikorn"],
]);

/** A chart by its name, path, URL or archive, which may contain the version. */
export function publishedChart(reference = ""): { component: Component; version?: string } | undefined {
  const last = reference.length > LONGEST_REFERENCE ? "" : (reference.trim().split("/").findLast(Boolean) ?? "");
  const [, name = "", archived, tagged] =
    /^(.*?)(?:(?:-chart)?-(v?\d[\w.-]*)\.tgz|:([\w.-]+)(?:@.*)?)?$/.exec(last) ?? [];
  const component = CHARTS.get(name);
  return component && { component, version: archived ?? tagged };
}

const IMAGES: [Component, RegExp][] = [
  ["kuberay", /(?:^|\/)kuberay[/-]operator$/],
  ["kueue", /(?:^|[/-])kueue\/kueue$/],
  ["yunikorn", /(?:^|\/)yunikorn$/],
];

/** Where each chart's values hold the image's `repository` and `tag`. */
export const IMAGE_PATHS: Record<Component, Path> = {
  kuberay: ["image"],
  kueue: ["controllerManager", "manager", "image"],
  yunikorn: ["image"],
};

/** For an image's name without its tag. */
export function componentOfImage(name = ""): Component | undefined {
  return IMAGES.find(([, pattern]) => pattern.test(name))?.[0];
}

const FLOATING_TAG = /^(?:scheduler-)?(nightly|latest|master|main)$/;
/** Not a commit, a release's branch, a wildcard or a name to be filled in. */
const BRANCH = /^(?![\da-f]{7,40}$|v?\d|release-\d|x$)(?:HEAD|[a-z][\w./-]*)$/;

/** Only tags in upstream's form count: a team's own build may be numbered in any way. */
export function versionOfTag(component: Component, tag = ""): string | undefined {
  const pattern = component === "yunikorn" ? /^scheduler-(?:[a-z]\w*-)?(\d+\.\d+\.\d+)/ : /^v(\d+\.\d+\.\d+)/;
  return pattern.exec(tag)?.[1] ?? FLOATING_TAG.exec(tag)?.[1];
}

/** The release or the branch that a version or Git revision names, or the minor that a range stays within. */
export function versionOf(written = ""): string | undefined {
  const text = written.length > LONGEST_REFERENCE ? "" : written.trim().replace(/^refs\/(?:tags|heads)\//, "");
  const exact = /^=? ?v?(\d{1,3}\.\d{1,3}\.\d{1,3})(?:[-+][\w.+-]*)?$/.exec(text)?.[1];
  if (BRANCH.test(text)) return text;
  // A date, or a branch such as `1.4-hotfix`, reads as a range too.
  return exact ?? (/^v?(?:\d{4}|[\d.]+[-+])/.test(text) ? undefined : minorOfRange(text.replace(/^release-/, "")));
}

export interface UpstreamFolder {
  component: Component;
  contains: "chart" | "manifests" | "crds";
}

const FOLDERS: [repository: string, folder: RegExp, Component, UpstreamFolder["contains"]][] = [
  ["kuberay", /^(?:helm-chart\/kuberay-operator\/crds|ray-operator\/config\/crd)\b/, "kuberay", "crds"],
  ["kuberay", /^manifests\/cluster-scope-resources$/, "kuberay", "crds"],
  ["kuberay", /^helm-chart\/kuberay-operator$/, "kuberay", "chart"],
  ["kuberay-helm", /^helm-chart\/kuberay-operator$/, "kuberay", "chart"],
  ["kuberay", /^(?:ray-operator\/config\/(?:default|manager|overlays)|manifests\/base)\b/, "kuberay", "manifests"],
  ["kueue", /^charts\/kueue$/, "kueue", "chart"],
  ["kueue", /^(?:config\/(?:default|alpha-enabled)|manifests(?:-alpha-enabled)?\.yaml)$/, "kueue", "manifests"],
  ["yunikorn-release", /^helm-charts\/yunikorn$/, "yunikorn", "chart"],
];

/** What a folder of a component's own repository, or of a fork, installs. Its samples and other charts install none. */
export function upstreamFolder(repositoryUrl = "", path = ""): UpstreamFolder | undefined {
  const repository = repositoryUrl
    .split("/")
    .findLast(Boolean)
    ?.replace(/\.git$/, "");
  const folder = path
    .split("/")
    .filter((part) => part !== "" && part !== ".")
    .join("/");
  const found = FOLDERS.find(([name, pattern]) => name === repository && pattern.test(folder));
  return found && { component: found[2], contains: found[3] };
}

const REPOSITORY_IN_URL = /\/(kuberay|kueue)(?:\.git)?\/(.*)$/;
const REVISION_FIRST =
  /^(?:releases\/download\/|releases\/(?=latest\/download)|raw\/|refs\/tags\/)?([^/]+)(?:\/download)?\/(.*)$/;

/** Reads a remote Kustomize base, a release's download or a raw file. */
export function upstreamUrl(url: string): (UpstreamFolder & { revision?: string }) | undefined {
  const [location = "", query] = url.length > LONGEST_REFERENCE ? [] : url.split("?");
  const [, repository, rest = ""] = /^(?:[\w+:]+:\/\/|git@|[\w-]+\.\w+)/.test(location)
    ? (REPOSITORY_IN_URL.exec(location) ?? [])
    : [];
  const asBase = upstreamFolder(repository, rest);
  if (asBase) {
    const parameters = new URLSearchParams(query);
    return { ...asBase, revision: parameters.get("ref") ?? parameters.get("version") ?? undefined };
  }
  const [, revision, path] = REVISION_FIRST.exec(rest) ?? [];
  const asDownload = upstreamFolder(repository, path);
  return asDownload && { ...asDownload, revision };
}
