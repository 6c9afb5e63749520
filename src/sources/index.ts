import { memorySnapshot, type Snapshot } from "../repo/snapshot.js";
import type { Trait } from "../repo/traits.js";
import { argo } from "./argo/index.js";
import { LARGEST_PARSED } from "./declarations.js";
import { fixtures } from "./fixtures/index.js";
import { fleet } from "./fleet/index.js";
import { flux } from "./flux/index.js";
import { helm } from "./helm/index.js";
import { helmfile } from "./helmfile/index.js";
import { k3s } from "./k3s/index.js";
import { kustomize } from "./kustomize/index.js";
import { manifest } from "./manifest/index.js";
import { neighbours } from "./neighbours/index.js";
import { withoutCrds } from "./objects.js";
import { mayPin } from "./pins/upstream.js";
import { python } from "./python/index.js";
import { rayChart } from "./ray-chart/index.js";
import { scripts } from "./scripts/index.js";
import { skaffold } from "./skaffold/index.js";
import type { Source } from "./source.js";
import { terraform } from "./terraform/index.js";

/** Every tool that is read. */
export const SOURCES: readonly Source[] = [
  argo,
  flux,
  helmfile,
  k3s,
  fleet,
  kustomize,
  terraform,
  skaffold,
  scripts,
  helm,
  rayChart,
  manifest,
  neighbours,
  python,
  fixtures,
];

const VENDORED = /(?:^|\/)(?:node_modules|\.git)\//;

const searches = (source: Source, path: string): boolean => (source.searches ?? source.reads)(path);

/** Whether a file's text is tested for traits. */
export const isCandidate = (path: string): boolean =>
  SOURCES.some((source) => searches(source, path)) && !VENDORED.test(path);

/** Whether a change to a file could change what any source finds. */
export const isReadBySource = (path: string): boolean =>
  SOURCES.some((source) => source.reads(path)) && !VENDORED.test(path);

/** A file that no source searches, such as standard input, is put to every test. */
export function traitsOf(path: string, whole: string): Trait[] {
  const text = withoutCrds(whole);
  const own = SOURCES.filter((source) => searches(source, path));
  const found = mayPin(text) ? ["pin"] : [];
  if (found.length > 0 && whole.length - text.length > LARGEST_PARSED) found.push("large-crds");
  for (const { traits } of own.length > 0 ? own : SOURCES)
    for (const trait in traits) if (traits[trait]?.(path, text)) found.push(trait);
  return found;
}

export const isSignOfRay = (trait: Trait): boolean => /^(?:ray|ray-values|ray-release|wrapped-ray|pin)$/.test(trait);

export const snapshotOfTexts = (texts: Readonly<Record<string, string>>): Snapshot =>
  memorySnapshot(texts, (path, text) => (isCandidate(path) ? traitsOf(path, text) : []));
