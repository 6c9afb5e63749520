// What one command installs of Ray and of the operators.
import type { Place } from "../../data/place.js";
import type { WrittenText } from "../../repo/node.js";
import { inexactOrigin } from "../../repo/origin.js";
import { folderOf } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { Tree } from "../../repo/tree.js";
import type { ChartCatalog } from "../catalog.js";
import { knownText, nameOrUnknown } from "../declarations.js";
import { type HelmRelease, plainRelease, type Values } from "../deployers.js";
import { rewritesOf } from "../gitops/rewrites.js";
import { CHART_FILE } from "../helm/charts.js";
import type { PinCandidate } from "../pins/settle.js";
import { publishedChart, upstreamUrl, versionOf } from "../pins/upstream.js";
import { scalarTerm, type Term, unknownTerm } from "../terms/term.js";
import { withGivenTerms } from "../terms/values.js";
import { combineValues, fileValues, hiddenValues, unknownValues } from "../values/layers.js";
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

const MAX_CHOICES = 30;

const patchesGates = ({ lines }: ScriptFile): boolean => lines.some((line) => line.includes("feature-gates"));

const flagsNamed = ({ flags }: Arguments, pattern: RegExp): Arguments["flags"] =>
  flags.filter(({ name }) => pattern.test(name));

/** An entry of `--values`, with the files that it may stand for. */
interface ValuesFlag {
  place: Place;
  paths: string[];
  isChosen: boolean;
}

function valuesFlagsOf(parsed: Arguments, file: ScriptFile, line: number, tree: Tree): ValuesFlag[] {
  return flagsNamed(parsed, /^(?:-f|--values)$/).flatMap(({ text = "", place }) =>
    text.split(",").map((own) => ({ place, paths: file.matches(own, line, tree), isChosen: own.includes("$") })),
  );
}

/** One list of files for each way to run it. A variable that is not known takes the same value in each path. */
function choicesOf(flags: readonly ValuesFlag[]): (string | undefined)[][] {
  const fixed = flags.flatMap(({ paths, isChosen }) => (isChosen ? [] : paths));
  const open = flags.findLast(({ paths }) => paths.length > 1);
  const candidates = open?.paths.filter((path) => !fixed.includes(path)).slice(0, MAX_CHOICES) ?? [];
  return (candidates.length > 0 ? candidates : [undefined]).map((chosen) =>
    flags.map((flag) => (flag === open ? chosen : flag.paths.length === 1 ? flag.paths[0] : undefined)),
  );
}

function parametersOf(parsed: Arguments, file: ScriptFile): { name?: string; value: Term; isString: boolean }[] {
  // Helm applies them kind by kind, whatever their order.
  return ["--set-json", "--set", "--set-string", "--set-literal", "--set-file"].flatMap((kind) =>
    flagsNamed(parsed, new RegExp(`^${kind}$`)).flatMap(({ text = "", place }) =>
      text.split(/,(?=[\w.[\]\\/"-]+=)/).map((pair) => {
        const [, name, value = ""] = /^([^=]*)=([^]*)$/.exec(pair) ?? [];
        const isKnown = !/[$`]/.test(value) && !/json|file/.test(kind) && (value !== "" || file.shows(place, pair));
        const set: Term["set"] = (to) => file.replacing(place, value, String(to));
        return {
          name: name?.includes("$") ? undefined : name,
          value: isKnown ? scalarTerm(value, () => place, set) : unknownTerm(() => place),
          isString: kind !== "--set",
        };
      }),
    ),
  );
}

async function valuesOf(
  parsed: Arguments,
  files: readonly { place: Place; path?: string }[],
  file: ScriptFile,
  tree: Tree,
): Promise<Values> {
  const unknown = (place: Place, why: string): Values =>
    unknownValues(
      inexactOrigin(() => place),
      why,
    );
  const layers = await Promise.all(
    files.map(async ({ place, path }) =>
      path === undefined ? unknown(place, "the repository does not show this values file") : fileValues(tree, path),
    ),
  );
  const earlier = flagsNamed(parsed, /reuse-values$/).map(({ place }) =>
    unknown(place, "this keeps the values of the running release"),
  );
  // A variable after the release's name and chart may hold any flags.
  const mayHideValues =
    flagsNamed(parsed, /^--(?:set-(?:json|file)|post-renderer)$/).length > 0 ||
    parsed.positional.slice(3).some(({ text = "" }) => text.includes("$")) ||
    patchesGates(file);
  return withGivenTerms(
    combineValues([...earlier, ...layers, ...(mayHideValues ? [hiddenValues()] : [])]),
    parametersOf(parsed, file),
  );
}

/** A chart that is given no values is left out: it is checked with its defaults anyway, or is upstream's own. */
export function releasesOf(
  { words, line }: Invocation,
  file: ScriptFile,
  charts: ChartCatalog,
  tree: Tree,
): HelmRelease[] {
  const parsed = argumentsOf(words);
  const [verb, ...names] = parsed.positional;
  const reference = names.slice(0, 2).at(-1);
  if (!/^(?:install|upgrade|template)$/.test(verb?.text ?? "") || !reference) return [];
  const option = (pattern: RegExp): WrittenText | undefined => flagsNamed(parsed, pattern).at(-1);
  const [local, ...rivals] = file.matches(`${reference.text ?? ""}/${CHART_FILE}`, line, tree);
  const chart =
    local === undefined
      ? charts.published(reference, option(/^--version$/), option(/^--repo$/)?.text)
      : { folder: folderOf(local) };
  const flags = valuesFlagsOf(parsed, file, line, tree);
  if (!chart || rivals.length > 0 || (!("component" in chart) && flags.length === 0 && !option(/^--set/))) return [];
  const name = names.length > 1 ? names[0] : undefined;
  const known = (text: string | undefined): string | undefined => (text?.includes("$") ? undefined : knownText(text));
  const choices = choicesOf(flags);
  return choices.map((paths) => {
    const read = paths.filter((path) => path !== undefined);
    const files = flags.map(({ place }, index) => ({ place, path: paths[index] }));
    return {
      ...plainRelease(reference.place, chart),
      id: `${file.path}#${[name?.text, ...paths.filter((_path, index) => flags[index]?.isChosen)].join(" ")}`,
      root: file.path,
      label: `${file.path} (${(choices.length > 1 ? undefined : known(name?.text)) ?? read.at(-1) ?? `line ${line}`})`,
      name: nameOrUnknown(known(name?.text)),
      namePlace: name?.place,
      namespace: known(option(/^(?:-n|--namespace)$/)?.text),
      inputs: [...file.files, ...read],
      rewrites: rewritesOf(undefined, option(/^--post-renderer$/) !== undefined),
      values: (current) => valuesOf(parsed, files, file, current),
      isScripted: true,
    };
  });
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
