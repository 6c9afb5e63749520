// What one command installs of the operators.
import { inexactOrigin } from "../../repo/origin.js";
import type { WrittenText } from "../../repo/node.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { Tree } from "../../repo/tree.js";
import type { ChartCatalog } from "../catalog.js";
import { type HelmRelease, plainRelease, type Values } from "../deployers.js";
import type { PinCandidate } from "../pins/settle.js";
import { publishedChart, upstreamUrl, versionOf } from "../pins/upstream.js";
import { withParameters } from "../values/assignments.js";
import { combineValues, fileValues, hiddenValues } from "../values/layers.js";
import type { Invocation } from "./commands.js";
import type { ScriptFile } from "./variables.js";

/** Helm's flags that take no value. */
const SWITCH =
  /^-(?:i|g|-(?:install|wait(?:-for-jobs)?|atomic|create-namespace|debug|devel|force|(?:re(?:use|set)|reset-then-reuse)-values|skip-crds|include-crds|generate-name|cleanup-on-fail|dependency-update|dry-run|no-hooks|rollback-on-failure))$/;

interface Arguments {
  positional: WrittenText[];
  flags: (WrittenText & { name: string })[];
}

function argumentsOf(words: readonly WrittenText[]): Arguments {
  const found: Arguments = { positional: [], flags: [] };
  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    const [, name, value] = /^(--?[\w-]+)(?:=([^]*))?$/.exec(word?.text ?? "") ?? [];
    if (!word) break;
    const next = words[index + 1];
    const takesNext = value === undefined && next && !SWITCH.test(name ?? "") && !next.text?.startsWith("--");
    if (name === undefined) found.positional.push(word);
    else if (takesNext && !publishedChart(next.text?.includes("/") ? next.text : "")) {
      found.flags.push({ name, ...next });
      index++;
    } else found.flags.push({ name, text: value, place: word.place });
  }
  return found;
}

async function valuesOf({ positional, flags }: Arguments, file: ScriptFile, tree: Tree): Promise<Values> {
  const named = (pattern: RegExp): WrittenText[] => flags.filter(({ name }) => pattern.test(name));
  const paths = named(/^(?:-f|--values)$/).map(({ text = "" }) => file.find(text.replace(/^.*\}\//, ""), tree));
  const files = await Promise.all(paths.map(async (path) => (path ? fileValues(tree, path) : hiddenValues())));
  // A variable after the release's name and chart may hold any flags.
  const mayHideValues =
    named(/^--(?:set-(?:json|file)|reuse-values|post-renderer)$/).length > 0 ||
    positional.slice(3).some(({ text = "" }) => text.includes("$")) ||
    patchesGates(file);
  const parameters = named(/^--set(?:-string)?$/).flatMap(({ text = "", place }) =>
    text.split(/,(?=[\w.[\]\\-]+=)/).map((pair) => {
      const [, name, value = ""] = /^([^=]*)=([^]*)$/.exec(pair) ?? [];
      return [name, { value, origin: inexactOrigin(() => place) }] as const;
    }),
  );
  return withParameters(combineValues([...files, ...(mayHideValues ? [hiddenValues()] : [])]), parameters);
}

const patchesGates = ({ lines }: ScriptFile): boolean => lines.some((line) => line.includes("feature-gates"));

/** None for a chart in the tree, whose own files give its version. */
export function releaseOf({ words }: Invocation, file: ScriptFile, charts: ChartCatalog, tree: Tree): HelmRelease[] {
  const parsed = argumentsOf(words);
  const [verb, ...names] = parsed.positional;
  if (!/^(?:install|upgrade|template)$/.test(verb?.text ?? "")) return [];
  const reference = names.slice(0, 2).at(-1);
  if (!reference || file.find(`${reference.text ?? ""}/Chart.yaml`, tree)) return [];
  const chart = charts.published(
    reference,
    parsed.flags.findLast(({ name }) => name === "--version"),
  );
  if (!chart || !("component" in chart)) return [];
  const values: HelmRelease["values"] = (current) => valuesOf(parsed, file, current);
  const { inputs, ...release } = plainRelease(reference.place, chart);
  const read = parsed.flags.flatMap(({ text = "" }) => file.find(text.replace(/^.*\}\//, ""), tree) ?? []);
  return [{ ...release, root: file.path, inputs: [...inputs, ...read], values, pinsOnly: true, isScripted: true }];
}

/** What `kubectl apply` installs from an operator's repository or from one of its releases. */
export function manifestPinsOf({ words }: Invocation, file: ScriptFile): PinCandidate[] {
  if (!words.some(({ text = "" }) => /^(?:apply|create)$/.test(text))) return [];
  return words.flatMap(({ text = "", place }): PinCandidate[] => {
    const upstream = upstreamUrl(text.replace(/^--?\w+=/, ""));
    if (!upstream) return [];
    const { component, contains, revision = "" } = upstream;
    const version = isPlaceholder(revision) ? undefined : versionOf(revision);
    const pin = { component, version, place, home: file.path, isScripted: true } as const;
    return [contains === "crds" ? { ...pin, role: "crds" } : { ...pin, incomplete: patchesGates(file) || undefined }];
  });
}
