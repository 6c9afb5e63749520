import { isScalar } from "yaml";
import { startOf } from "../data/place.js";
import { formatPath, type Path, type Value } from "../data/value.js";
import { code } from "../data/words.js";
import { duplicateKeys, type SourceDiagnostic, tooLarge } from "../repo/diagnostics.js";
import type { Tree } from "../repo/tree.js";
import { YamlFile } from "../repo/yaml-file.js";
import { walk } from "../yaml/walk.js";
import { SETTINGS_PATH, type SettingsFile } from "./settings.js";
import type { SettingFault } from "./validate.js";

/** Settings that come from outside the tree. */
export interface GivenSettings {
  /** In place of the tree's settings file: an object, or another file. */
  config?: { object: unknown } | { path: string; text: string };
  /** The text of the same file in the owner's `.github` repository. */
  owner?: string;
  /** A KubeRay version that wins over every other. */
  kuberay?: string;
}

const MAX_BYTES_READ_AGAIN = 512 * 1024;
const MISTAKEN_PATHS = [".github/ray-review.yaml", ".ray-review.yml", ".ray-review.yaml"];

export interface ReadSettings {
  files: SettingsFile[];
  /** What is wrong in them, given the rules that exist. */
  check: (ruleIds: readonly string[]) => SourceDiagnostic[];
}

// Loaded on demand, because the schema library would slow the start of every run that has no settings.
const validator = async (): Promise<typeof import("./validate.js")> => import("./validate.js");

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
  const { validateSettings, unknownNames } = await validator();
  const { values, faults } = validateSettings(tree.value, spelling);
  const check: ReadSettings["check"] = (ruleIds) => {
    const all = [...faults, ...unknownNames(values, ruleIds)];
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
  return { files: [{ values, source: "settings", placeOf: (path) => file.place(document, path) }], check };
}

async function readOwn(tree: Tree, config: GivenSettings["config"]): Promise<ReadSettings> {
  if (config && "object" in config) {
    const { validateSettings, unknownNames } = await validator();
    const { values, faults } = validateSettings(config.object as Value);
    return {
      files: [{ values, source: "settings" }],
      check: (ruleIds) => [...faults, ...unknownNames(values, ruleIds)].map(toDiagnostic),
    };
  }
  const file = config ? new YamlFile(config.path, config.text) : await tree.yaml(SETTINGS_PATH);
  if (file) return fromFile(file);
  return tree.has(SETTINGS_PATH)
    ? unreadable(startOf(SETTINGS_PATH), tooLarge(tree, SETTINGS_PATH).reason)
    : { files: [], check: () => MISTAKEN_PATHS.filter((path) => tree.has(path)).map(misplaced) };
}

/** The owner's file is not the repository's to correct, so its faults are no findings. */
export async function readSettings(tree: Tree, { config, owner, kuberay }: GivenSettings): Promise<ReadSettings> {
  const own = await readOwn(tree, config);
  const inherited = owner === undefined ? [] : (await fromFile(new YamlFile(SETTINGS_PATH, owner))).files;
  const option: SettingsFile[] =
    kuberay === undefined ? [] : [{ values: { kuberay: { version: kuberay } }, source: "option" }];
  return {
    files: [...inherited.map(({ values, source }) => ({ values, source })), ...own.files, ...option],
    check: own.check,
  };
}
