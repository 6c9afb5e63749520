// What an image's name tells of the Ray inside it. Only the Ray project's own tags follow a scheme: the `2.1.0` of a
// custom image may be the team's own release number, unless the settings say otherwise.
import { memoized } from "../../data/collections.js";
import { Version } from "../formats/version.js";
import { type Cluster, type Group, rayContainerOf } from "../kuberay/views.js";
import { known } from "../kubernetes/unknown.js";
import { isRayIn, RAY_FACTS } from "./releases.js";

export interface RayImage {
  /** Without registry or tag, such as `rayproject/ray-ml`. */
  repository: string;
  /** Undefined for tags that move, such as `latest` and `nightly`, and where a digest decides. */
  ray?: Version;
  /** Such as `3.11`, where the tag specifies it. */
  python?: string;
  /** What follows the Ray version in the tag, such as `py311`, `gpu` and `aarch64`. */
  variants: string[];
}

const LONGEST_IMAGE = 400;
/** Docker Hub under any of its names, or a mirror of it, which keeps the repository's path. */
const OFFICIAL = /(?:^|\/)(rayproject\/ray(?:-ml|-llm)?|anyscale\/ray(?:-ml|-llm)?)(?::([\w.-]+))?(@.*)?$/;
const RELEASE = /^([12]\.\d{1,3}\.\d{1,3})(?:\.(?:[\da-f]{6}|deprecated))?$/;
const VARIANT = /^(?:py3\d{1,2}|cpu|gpu|tpu|cu\d{2,4}|aarch64|slim|extra)$/;

const readImage = memoized((image): RayImage | undefined => {
  const [, repository, tag = "latest", digest] = (image.length <= LONGEST_IMAGE && OFFICIAL.exec(image)) || [];
  if (!repository) return undefined;
  const [first = "", ...variants] = tag.split("-");
  // A mirror may contain the team's own builds next to the copies, under tags such as `2.46.0-patched`.
  if (!variants.every((variant) => VARIANT.test(variant))) return undefined;
  if (digest) return { repository, variants: [] };
  const release = RELEASE.exec(first)?.[1];
  const python = variants.find((variant) => variant.startsWith("py3"));
  return {
    repository,
    ray: release ? Version.parse(release) : undefined,
    python: python && `3.${python.slice("py3".length)}`,
    variants,
  };
});

/** Undefined for a custom image. */
export function officialImage(image: string | undefined): Readonly<RayImage> | undefined {
  return image ? readImage(image) : undefined;
}

/** The official image of a group's Ray container. Undefined where it is custom or unknown. */
export function imageOf(group: Group | undefined): RayImage | undefined {
  return group && known(() => officialImage(rayContainerOf(group.spec)?.image));
}

/** An image's name and tag. A digest decides in place of the tag, so there is then none. */
export function partsOfImage(image: string): { repository: string; tag?: string } {
  const [name = "", digest] = image.split("@");
  const colon = name.lastIndexOf(":");
  const hasTag = colon > name.lastIndexOf("/");
  return {
    repository: hasTag ? name.slice(0, colon) : name,
    tag: digest ? undefined : hasTag ? name.slice(colon + 1) : "latest",
  };
}

/** Any image, read as if its tag started with a Ray version. Undefined where it doesn't start with such a number. */
export function asRayImage(image: string): RayImage | undefined {
  const { repository, tag = "" } = partsOfImage(image);
  const release = /^v?([12]\.\d{1,3}\.\d{1,3})(?:[-_.]|$)/.exec(tag)?.[1];
  const [, ...variants] = tag.split("-");
  const python = variants.find((variant) => /^py3\d{1,2}$/.test(variant))?.replace("py3", "3.");
  return release ? { repository, ray: Version.parse(release), python, variants } : undefined;
}

/** An image whose tag shows what is in it: an official one, or one of the team's that the settings list. */
export function versionedImage(image: string | undefined, { rayImages }: Cluster): RayImage | undefined {
  const isListed = image !== undefined && rayImages?.includes(partsOfImage(image).repository);
  return officialImage(image) ?? (isListed ? asRayImage(image) : undefined);
}

export function versionedImageOf(group: Group | undefined): RayImage | undefined {
  return group && known(() => versionedImage(rayContainerOf(group.spec)?.image, group.cluster));
}

/** The Ray release that the cluster's images show: the head's, else a worker's, since all must run the same. */
export function imageRayVersion(cluster: Cluster | undefined): Version | undefined {
  return cluster?.groups.map((group) => versionedImageOf(group)?.ray).find(Boolean);
}

export interface RayVersion {
  /** An image shows it. Only this can prove an error. */
  certain?: Version;
  /** The same, or else `rayVersion`, which installs nothing and is often stale. */
  likely?: Version;
}

export const statedRayVersion = ({ spec }: Cluster): Version | undefined => Version.parse(spec.rayVersion ?? "");

export function rayVersionOf(cluster: Cluster | undefined, certain: Version | undefined): RayVersion {
  return { certain, likely: certain ?? known(() => cluster && statedRayVersion(cluster)) };
}

/** The release that reads a Serve config or a runtime environment. Anyscale's builds accept more there than Ray does. */
export function configRayVersion(cluster: Cluster | undefined): RayVersion {
  const ray = rayVersionOf(cluster, imageRayVersion(cluster));
  return imageOf(cluster?.head)?.repository.startsWith("anyscale/") ? { likely: ray.likely } : ray;
}

/** The Python that a tag specifies, or else its release's default, where that is known. */
export function pythonOf({ repository, ray, python }: RayImage): string | undefined {
  if (python || !/^rayproject\/ray(?:-ml)?$/.test(repository)) return python;
  if (isRayIn(ray, RAY_FACTS.defaultPython39)) return "3.9";
  return isRayIn(ray, RAY_FACTS.defaultPython310) ? "3.10" : undefined;
}

/** The Ray project's own images have a known layout, and no entry point. */
export const isStockImage = (image: RayImage | undefined): boolean =>
  image?.repository.startsWith("rayproject/") === true;
