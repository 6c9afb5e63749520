import { isScalar } from "yaml";
import { startOf } from "../data/place.js";
import { formatPath, type Path, type Value } from "../data/value.js";
import { code } from "../data/words.js";
import { duplicateKeys, type SourceDiagnostic, tooLarge } from "../repo/diagnostics.js";
import type { Tree } from "../repo/tree.js";
import { YamlFile } from "../repo/yaml-file.js";
import { walk } from "../yaml/walk.js";
import { type Enforcement, SETTINGS_PATH, type SettingsFile } from "./settings.js";
import type { SettingFault } from "./validate.js";

/** Settings that come from outside the tree. */
export interface GivenSettings {
  /** In place of the tree's settings file: an object, or another file. */
  config?: { object: unknown } | { path: string; text: string };
  /** The text of the same file in the owner's `.github` repository. */
  owner?: string;
  /** A KubeRay version that wins over every other. */
  kuberay?: string;
  /** Likewise. */
  failOn?: Enforcement["failOn"];
}

const MAX_BYTES_READ_AGAIN = 512 * 1024;
export const MISTAKEN_PATHS = [".github/ray-review.yaml", ".ray-review.yml", ".ray-review.yaml"];

export interface ReadSettings {
  files: SettingsFile[];
  /** What is wrong in them, given the rules that exist. */
  check: (ruleIds: readonly string[]) => SourceDiagnostic[];
}

/** The valid settings with their policies compiled, and what is wrong in them given the rules that exist. */
async function validated(
  written: Value,
  spelling?: (path: Path) => string | undefined,
): Promise<{ file: SettingsFile; faultsGiven: (ruleIds: readonly string[]) => SettingFault[] }> {
  // Loaded on demand, because their libraries would slow the start of every run that has no use for them.
  const { validateSettings, unknownNames, layersOf } = await import("./validate.js");
  const { values, faults } = validateSettings(written, spelling);
  const hasPolicies = layersOf(values).some((layer) => layer.values.policies?.length);
  const compiled = hasPolicies ? (await import("./policies.js")).compilePolicies(values) : undefined;
  return {
    file: { values, source: "settings", policies: compiled?.policies },
    faultsGiven: (ruleIds) => [...faults, ...(compiled?.faults ?? []), ...unknownNames(values, ruleIds)],
  };
}

function toDiagnostic({ rule, path, message, offending }: SettingFault): SourceDiagnostic {
  const subject = formatPath(path.filter((key) => typeof key === "string"));
  return { rule, message, offending, subject, place: startOf(SETTINGS_PATH) };
}

function unreadable(place: SourceDiagnostic["place"], cause: string): ReadSettings {
  return {
    files: [],
    check: () => [
      {
        rule: "settings/unreadable",
        place,
        subject: "",
        offending: cause,
        message: `The settings cannot be read: ${cause}. The defaults are used until this is fixed.`,
      },
    ],
  };
}

function misplaced(path: string): SourceDiagnostic {
  return {
    rule: "settings/misplaced",
    place: startOf(path),
    subject: path,
    message: `This file is not read, so its settings have no effect. Rename it to ${code(SETTINGS_PATH)}.`,
  };
}

async function fromFile(file: YamlFile): Promise<ReadSettings> {
  const document = file.first;
  if (!document) return { files: [], check: () => [] };
  const { tree, error } = document;
  if (!tree)
    return unreadable({ ...startOf(file.path), ...error?.span }, error?.message ?? "the file is not valid YAML");

  const spelling = (path: Path): string | undefined => {
    const { node } = walk(tree, path);
    return isScalar(node) ? tree.textOf(node) : undefined;
  };
  const { file: settings, faultsGiven } = await validated(tree.value, spelling);
  const check: ReadSettings["check"] = (ruleIds) => {
    const all = faultsGiven(ruleIds);
    // Each edit reads the file again.
    const fixable = new Set(all.filter(({ meant }) => meant).slice(0, MAX_BYTES_READ_AGAIN / file.text.length));
    const diagnostics = all.map((fault): SourceDiagnostic => {
      const edit =
        fault.meant && fixable.has(fault)
          ? file.origin(document).edit([{ op: "rename", at: fault.path, key: fault.meant }])
          : undefined;
      const fix = edit && { edits: edit.edits, safe: false, title: "Correct the name" };
      return { ...toDiagnostic(fault), place: file.place(document, fault.path), fix };
    });
    return [...diagnostics, ...duplicateKeys(file.path, document)];
  };
  return { files: [{ ...settings, placeOf: (path) => file.place(document, path) }], check };
}

async function readOwn(tree: Tree, config: GivenSettings["config"]): Promise<ReadSettings> {
  if (config && "object" in config) {
    const { file, faultsGiven } = await validated(config.object as Value);
    return { files: [file], check: (ruleIds) => faultsGiven(ruleIds).map(toDiagnostic) };
  }
  const file = config ? new YamlFile(config.path, config.text) : await tree.yaml(SETTINGS_PATH);
  if (file) return fromFile(file);
  return tree.has(SETTINGS_PATH)
    ? unreadable(startOf(SETTINGS_PATH), tooLarge(tree, SETTINGS_PATH).reason)
    : { files: [], check: () => MISTAKEN_PATHS.filter((path) => tree.has(path)).map(misplaced) };
}

/** The owner's file is not the repository's to correct, so its faults are no findings. */
export async function readSettings(
  tree: Tree,
  { config, owner, kuberay, failOn }: GivenSettings,
): Promise<ReadSettings> {
  const own = await readOwn(tree, config);
  const inherited = owner === undefined ? [] : (await fromFile(new YamlFile(SETTINGS_PATH, owner))).files;
  const option: SettingsFile = { values: { kuberay: { version: kuberay }, failOn }, source: "option" };
  return {
    files: [...inherited.map((file) => ({ ...file, placeOf: undefined })), ...own.files, option],
    check: own.check,
  };
}
