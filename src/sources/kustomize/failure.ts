// Finds the entry that makes a build fail, by building less and less.
import type { Place } from "../../data/place.js";
import { hiding, secretsIn } from "../../data/secrets.js";
import { isMap } from "../../data/value.js";
import type { Unchecked } from "../../repo/diagnostics.js";
import { quoted } from "../sandbox/run.js";
import type { Builder } from "./build.js";
import { type Layer, type Step, stepsOf } from "./model.js";

const OWN_FILE = /(?:\.\.\/|\.\/)?(?:layer-\d+\/)?(file-\d+\.yaml)/g;

interface Culprit {
  layer: Layer;
  step?: Step;
  error: string;
}

const basesOf = (layer: Layer): Layer[] => [...layer.bases, ...layer.components.flatMap(basesOf)];

async function culpritIn(builder: Builder, layer: Layer, error: string): Promise<Culprit> {
  const errorOf = async (own: Layer, count: number): Promise<string | undefined> => {
    const build = await builder.upTo(own, count);
    return build.type === "failed" ? build.error : undefined;
  };
  const withoutSteps = await errorOf(layer, 0);
  if (withoutSteps !== undefined) {
    for (const base of basesOf(layer)) {
      const own = await errorOf(base, stepsOf(base).length);
      if (own !== undefined) return culpritIn(builder, base, own);
    }
    return { layer, error: withoutSteps };
  }
  const steps = stepsOf(layer);
  let [builds, fails, cause] = [0, steps.length, error];
  while (fails - builds > 1) {
    const middle = (builds + fails) >> 1;
    const own = await errorOf(layer, middle);
    if (own === undefined) builds = middle;
    else [fails, cause] = [middle, own];
  }
  return { layer, step: steps[fails - 1], error: cause };
}

/** kustomize wraps a cause in each thing that it was doing, and quotes whole configurations on the way. */
function causeOf(error: string): string {
  const inner = /accumulation err='([^]*)/.exec(error)?.[1] ?? error;
  const wrapper =
    /^(?:(?:accumulating|merging|recursed|loading|trouble configuring|failed to apply json patch)[^:`]{0,200}(?:: `[^`]*`)?: |MalformedYAMLError: |yaml: )+/;
  return inner
    .slice(0, 5000)
    .replace(wrapper, "")
    .replace(/': must build at directory[^]*| in File: [^]*| in object [^]*/, "");
}

/** The operation of a JSON patch that an error names. */
function placeIn({ patch, entry }: Step, error: string): Place {
  const words = new Set(error.split(/[\s:"]+/));
  const failing = patch?.items.find((operation) => words.has(operation.at("path").string ?? " "));
  if (failing) return failing.at("path").place;
  const missesTarget = patch && isMap(patch.value) && /no (?:resource )?matches/.test(error);
  return (missesTarget ? patch.at("metadata", "name") : entry).place;
}

export async function explainBuildFailure(builder: Builder, wholeError: string): Promise<Unchecked> {
  const { places, root, sources, secrets, isPartial, hasPlaceholders } = builder.plan;
  const { layer, step, error } = await culpritIn(builder, root, wholeError);
  const placeOfFile = (name: string): Place | undefined =>
    [...places].find(([path]) => path.endsWith(`/${name}`))?.[1].place;
  const named = [...error.matchAll(OWN_FILE)].flatMap(([, name = ""]) => placeOfFile(name) ?? []);
  const place = step ? placeIn(step, error) : (named[0] ?? layer.origin.locate(["resources"]).place);
  const cause = causeOf(error)
    .replace(OWN_FILE, (_whole, name: string) => placeOfFile(name)?.file ?? "a file")
    .replace(/(?:\.\.?\/)?layer-\d+/g, "a base");
  const said = quoted(hiding([...secrets, ...sources.flatMap(({ value }) => secretsIn(value))], cause));
  if (isPartial || hasPlaceholders)
    return {
      place,
      reason: `kustomize cannot build the overlay from what is in this repository alone, and says ${said}`,
    };
  return {
    place,
    reason: `the overlay cannot be built, so nothing in it is applied. Kustomize reports ${said}`,
    fault: { rule: "kustomize/build-fails", offending: said.replace(/line \d+/g, "") },
  };
}
