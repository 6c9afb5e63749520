// The releases that a sentence names, as in "tested with KubeRay v1.2.2".
import type { Pin } from "../../data/pin.js";
import { Version } from "../../model/formats/version.js";
import { COMPONENTS, newestOf } from "../../model/releases.js";
import type { ScriptFile } from "./variables.js";

const NAMED_RELEASE = /\b(kuberay|kueue|yunikorn)(?:[ -]operator)?(?: version)?[\s*`:(|]{1,8}v?(\d\.\d+(?:\.\d+)?)/gi;

/** A number past the known releases is more often Ray's own version than the operator's. */
export function namedReleases(file: ScriptFile): Pin[] {
  return file.lines.flatMap((row, index) =>
    [...row.matchAll(NAMED_RELEASE)].flatMap(([, name = "", version = ""]) => {
      const component = COMPONENTS.find((own) => own === name.toLowerCase());
      const isKnown = component && (Version.parse(version)?.compare(Version.of(newestOf(component))) ?? 1) <= 0;
      return isKnown ? { component, version, place: file.placeOf(index + 1) } : [];
    }),
  );
}
