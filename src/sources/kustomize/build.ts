import { posix } from "node:path";
import { getOrCreate, groupBy } from "../../data/collections.js";
import { isMap, stringAt, type ValueMap } from "../../data/value.js";
import { splitDocuments, YamlDocument } from "../../yaml/document.js";
import { isUnrelated, objectsIn, otherObjectsIn } from "../objects.js";
import { runTool, type ToolResult } from "../sandbox/run.js";
import { type Layer, mayTouch, type Plan, type ResourceFile, type Step, stepsOf } from "./model.js";

const ORIGIN_ANNOTATION = "config.kubernetes.io/origin";
const MAX_PROBES = 100;
/** An overlay that builds slowly must not hold a review up once for each probe. */
const MAX_PROBING_MS = 20_000;

export type Build = Exclude<ToolResult, { type: "done" }> | { type: "done"; objects: Map<ResourceFile, ValueMap> };

/** Takes the annotation that was asked for out again, and gives the file that it names. */
function takeOrigin(object: ValueMap): string | undefined {
  const { metadata } = object;
  const text = stringAt(metadata, ["annotations", ORIGIN_ANNOTATION]);
  if (!isMap(metadata) || !isMap(metadata.annotations) || text === undefined) return undefined;
  const others = Object.entries(metadata.annotations).filter(([key]) => key !== ORIGIN_ANNOTATION);
  if (others.length > 0) metadata.annotations = Object.fromEntries(others);
  else delete metadata.annotations;
  return /^path: (.*)/m.exec(text)?.[1];
}

/** Among the items of one List, or where a patch has replaced the annotations, only the name tells. */
function likeliest(object: ValueMap, candidates: readonly ResourceFile[]): ResourceFile | undefined {
  const name = stringAt(object, ["metadata", "name"]) ?? "";
  const likeness = ({ value }: ResourceFile): number => {
    const own = stringAt(value, ["metadata", "name"]) ?? "";
    return (value.kind === object.kind ? 1000 : 0) + (name.includes(own) ? own.length : -1);
  };
  return candidates.reduce<ResourceFile | undefined>(
    (best, other) => (best && likeness(best) >= likeness(other) ? best : other),
    undefined,
  );
}

/** Each built object, by what it was built from. */
function matched(
  layer: Layer,
  documents: readonly YamlDocument[],
  all: readonly ResourceFile[],
): Map<ResourceFile, ValueMap> {
  const sources = all.filter(({ chain }) => chain.includes(layer));
  const byFile = groupBy(sources, ({ file }) => file);
  const built = documents.flatMap(({ value }) => (isMap(value) ? [{ value, file: takeOrigin(value) }] : []));
  const objects = new Map<ResourceFile, ValueMap>();
  for (const { value, file } of built.sort((a, b) => Number(a.file === undefined) - Number(b.file === undefined))) {
    const candidates = (file === undefined ? undefined : byFile.get(posix.join(layer.folder, file))) ?? sources;
    const source = likeliest(
      value,
      candidates.filter((candidate) => !objects.has(candidate)),
    );
    if (source) objects.set(source, value);
  }
  return objects;
}

/** Builds an overlay, and for tracing, any of its kustomizations up to any step. */
export class Builder {
  private readonly builds = new Map<string, Promise<Build>>();
  private spentMs = 0;

  constructor(readonly plan: Plan) {}

  whole(): Promise<Build> {
    return this.upTo(this.plan.root, stepsOf(this.plan.root).length);
  }

  /** With the first `count` steps of the layer, and all those of its bases. */
  async upTo(layer: Layer, count: number): Promise<Build> {
    const key = `${layer.folder} ${count}`;
    if (!this.builds.has(key) && (this.builds.size > MAX_PROBES || this.spentMs > MAX_PROBING_MS))
      return { type: "stopped", reason: "tracing it went over its limit" };
    return getOrCreate(this.builds, key, async () => {
      const start = performance.now();
      const outcome = await runTool(
        "kustomize",
        ["build", `./${layer.folder}`],
        this.filesOf(layer, new Set(stepsOf(layer).slice(count))),
      );
      this.spentMs += performance.now() - start;
      if (outcome.type !== "done") return outcome;
      const documents = splitDocuments(outcome.stdout);
      const ray = documents.filter((own) => !isUnrelated(own.text) && objectsIn(own.value).length > 0);
      const others = documents.filter((own) => this.plan.others.length > 0 && otherObjectsIn(own).length > 0);
      const objects = new Map([...matched(layer, ray, this.plan.sources), ...matched(layer, others, this.plan.others)]);
      return { type: "done", objects };
    });
  }

  private filesOf(top: Layer, leftOut: ReadonlySet<Step>): Map<string, string | Uint8Array> {
    const { files, sources, isPartial } = this.plan;
    const kinds = [...new Set(sources.map(({ value }) => value.kind))];
    const layers = [top];
    for (const layer of layers) layers.push(...layer.bases, ...layer.components);
    const folders = new Set(layers.map(({ folder }) => folder));
    const written = new Map([...files].filter(([path]) => folders.has(posix.dirname(path))));
    for (const layer of layers) {
      const kustomization: ValueMap = {
        ...layer.fixed,
        kind: layer.isComponent ? "Component" : "Kustomization",
        resources: layer.resources,
        components: layer.components.map(({ folder }) => `../${folder}`),
        buildMetadata: ["originAnnotations"],
      };
      for (const step of layer.steps) {
        const isNeedless =
          isPartial &&
          step.effect === "replacement" &&
          (step.key === "replicas" || !kinds.some((kind) => mayTouch(step, kind)));
        if (leftOut.has(step) || isNeedless) continue;
        const before = kustomization[step.key];
        const value = (isPartial && step.lenient) || step.value;
        if (Array.isArray(before) && Array.isArray(value)) before.push(...value);
        else kustomization[step.key] = Array.isArray(value) ? [...value] : value;
      }
      written.set(`${layer.folder}/kustomization.yaml`, JSON.stringify(kustomization));
    }
    return written;
  }
}
