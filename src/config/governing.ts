// Which pins speak for a target.
import { nearestTo, type Pin } from "../data/pin.js";

const UP_TO_SAMPLES = /^(?:[^/]+\/)*(?:examples?|samples?|tutorials?|testdata|fixtures)\//;

/** What a sample installs says nothing about the cluster of anything outside the samples. */
function reaches({ place }: Pin, root: string): boolean {
  return root.startsWith(UP_TO_SAMPLES.exec(place.file)?.[0] ?? "");
}

/** Of `clusters/dev/a.yaml` and `clusters/prod/a.yaml`, the first is for `apps/dev/ray.yaml`. */
function ofSameEnvironment(root: string, pins: readonly Pin[]): Pin[] | undefined {
  const paths = pins.map(({ place }) => place.file.split("/"));
  const [first = []] = paths;
  const differing = [...first.keys()].filter((depth) => paths.some((path) => path[depth] !== first[depth]));
  const [depth] = differing;
  if (depth === undefined || differing.length > 1 || paths.some(({ length }) => length !== first.length))
    return undefined;
  const folders = root.split("/").slice(0, -1);
  const own = pins.filter((_pin, index) => folders.includes(paths[index]?.[depth] ?? ""));
  return own.length > 0 ? own : undefined;
}

/** @param pins Those of one component. */
export function governingPins(root: string, pins: readonly Pin[]): Pin[] {
  const nearest = nearestTo(
    root,
    pins.filter((pin) => reaches(pin, root)),
    ({ place }) => place.file,
  );
  return ofSameEnvironment(root, nearest) ?? nearest;
}
