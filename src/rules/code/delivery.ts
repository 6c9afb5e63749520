// How code reaches the head, where Serve builds its applications and a job's entrypoint runs.
import { posix } from "node:path";
import { type Ref, under } from "../../data/ref.js";
import { isMap } from "../../data/value.js";
import type { PodSpec } from "../../model/kubernetes/generated/kubernetes-types.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { type Code, findIn } from "../../model/neighbours/lookup.js";
import { Field, nameFieldOf } from "../../model/neighbours/neighbour.js";
import { keysOf, mountedConfigMaps } from "../../model/neighbours/references.js";
import { imageOf, isStockImage, officialImage } from "../../model/ray/image.js";
import type { Context } from "../rule.js";
import type { Application } from "../shared/reading/serve-config.js";

export interface Import {
  app: Application;
  module: string;
  attribute: string;
  ref: Ref;
}

export function importOf(app: Application): Import | undefined {
  const [, module, attribute] = /^([\w.]+)[:.](\w+)$/.exec(app.import_path ?? "") ?? [];
  return module && attribute ? { app, module, attribute, ref: under(app.ref, "import_path") } : undefined;
}

/** The files of a mounted ConfigMap, by their paths in the container. */
interface MountedFolder {
  path: string;
  name: string;
  /** Undefined where the keys are unknown. */
  files?: Map<string, Field | undefined>;
  witness?: Field;
  isSingleFile: boolean;
}

export function mountedFoldersOf({ cluster, neighbours }: Context, from = neighbours): MountedFolder[] {
  const pod = cluster?.head?.spec.template.spec;
  const container = pod?.containers[0];
  return (container ? mountedConfigMaps(container, pod) : []).map(({ mount: { mountPath, subPath }, source }) => {
    const object = findIn(from, "ConfigMap", source.name);
    const keys = object && known(() => keysOf(object));
    const listed =
      source.items?.map(({ key, path }) => [path, keys?.get(key)] as const) ?? (keys?.size ? [...keys] : undefined);
    const files = listed?.flatMap(([path, field]) => {
      if (!subPath) return [[posix.join(mountPath, path), field] as const];
      return path === subPath ? [[mountPath, field] as const] : [];
    });
    const folder = { path: mountPath, name: source.name ?? "", isSingleFile: Boolean(subPath) };
    return { ...folder, files: files && new Map(files), witness: object && nameFieldOf(object) };
  });
}

/** An archive of a branch, which is what the repository has once the change is merged. */
const BRANCH_ARCHIVE = /^https:\/\/github\.com\/.*\/archive\/(?:refs\/heads\/)?(?:main|master|HEAD)\.zip$/;

/** The module as it is evidently deployed. */
export function codeOf({ app, module }: Import, context: Context, from = context.neighbours): Code | undefined {
  const { working_dir: archive, py_modules: modules, image_uri: image } = app.runtime_env ?? {};
  if (archive?.includes("://")) return BRANCH_ARCHIVE.test(archive) ? from.code(module, { in: "archive" }) : undefined;
  if (modules?.length || image) return undefined;
  const ending = `/${module.replaceAll(".", "/")}.py`;
  const folders = mountedFoldersOf(context, from);
  const [mounted, other] = folders.flatMap(({ files = [] }) => [...files].filter(([path]) => path.endsWith(ending)));
  if (mounted) return other || !mounted[1] ? undefined : from.code(module, { in: "ConfigMap", file: mounted[1] });
  const isCustom = !isStockImage(imageOf(context.cluster?.head));
  return isCustom && folders.every(({ files }) => files) ? from.code(module, { in: "image" }) : undefined;
}

/** Packages that the Ray project's images have, and in which people find applications. */
const IN_STOCK_IMAGES = /^(?:ray|vllm|sglang|anyscale)(?:\.|$)/;

function mayBringCode(pod: PodSpec): boolean {
  const [ray, ...others] = [...pod.containers, ...(pod.initContainers ?? [])];
  const hasOwnStart = Boolean(ray?.command?.length ?? ray?.args?.length) || has(ray?.lifecycle, "postStart");
  const hasContent = pod.volumes?.some((volume) => others.length > 0 || !has(volume, "emptyDir"));
  return hasOwnStart || hasContent === true || !isStockImage(officialImage(ray?.image));
}

/** Whether every node has nothing but one of the Ray project's own images. */
export function isUndelivered({ app, module }: Import, { cluster, written }: Context): boolean {
  const environment = written(under(app.ref, "runtime_env")) ?? {};
  if (IN_STOCK_IMAGES.test(module) || !cluster?.head || !isMap(environment)) return false;
  const ofReplicas = app.deployments?.map(({ ray_actor_options: options }) => options?.runtime_env ?? {}) ?? [];
  const brings = [environment, ...ofReplicas]
    .flatMap(Object.keys)
    .some((key) => !/^(?:env_vars|config|ref)$/.test(key));
  return !brings && cluster.groups.every(({ spec }) => spec.template.spec && !mayBringCode(spec.template.spec));
}
