// The HelmChart of k3s and RKE2.
import { isMap } from "../../data/value.js";
import { chartPins, withParameters, writtenValues } from "./release.js";
import { objectsLike, type PinCandidate, type Search } from "./search.js";

export async function k3sPins(search: Search): Promise<PinCandidate[]> {
  const pins: PinCandidate[] = [];
  for (const object of objectsLike(search, /helm\.cattle\.io\/v/)) {
    const spec = object.at("spec");
    const set = spec.at("set").value;
    const parameters = Object.entries(isMap(set) ? set : {}).map(([name, value]) => ({
      name,
      value,
      origin: spec.at("set", name).origin,
    }));
    const values = () => withParameters(writtenValues(spec.at("valuesContent")), parameters);
    pins.push(...(await chartPins(spec.at("chart"), spec.at("version"), values)));
  }
  return pins;
}
