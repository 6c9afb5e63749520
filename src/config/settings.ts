import { getOrCreate, indexBy } from "../data/collections.js";
import type { Place } from "../data/place.js";
import type { Severity } from "../data/result.js";
import type { Path } from "../data/value.js";
import type { Policy } from "../model/policy.js";
import type { Component } from "../model/releases.js";
import { matcher, rootsOf } from "../repo/globs.js";
import { foldersAbove } from "../repo/paths.js";
import type { SettingsValues } from "./definition.js";

export const SETTINGS_PATH = ".github/ray-review.yml";
/** Stands in a list for a glob that was rejected, and matches nothing. */
export const DROPPED_GLOB = "\0";

/** One file of settings, or what stands in for one. */
export interface SettingsFile {
  values: SettingsValues;
  source: "settings" | "option";
  /** Undefined where the settings are not a file of the tree. */
  placeOf?: (path: Path) => Place;
  /** The valid entries of its `policies` lists, compiled. */
  policies?: ReadonlyMap<object, Policy>;
}

export interface Stated<Type> {
  value: Type;
  source: "settings" | "option" | "pin";
  place?: Place;
}

export const FAIL_ON_LEVELS = ["error", "warning", "never"] as const;

export interface Enforcement {
  failOn: (typeof FAIL_ON_LEVELS)[number];
  comments: "all" | "errors" | "none";
  summaryComment: boolean;
  policies: readonly Policy[];
  /** By rule id or family. */
  severities: Readonly<Record<string, Severity | "off">>;
  isIgnored: (path: string) => boolean;
  inlineIgnores: boolean;
  overrideLabel?: string;
}

/** A file, or a target's root and the values files that only it reads. A glob that matches any of them applies. */
export type Paths = string | readonly string[];

const listOf = (paths: Paths): readonly string[] => (typeof paths === "string" ? [paths] : paths);

interface Layer extends SettingsFile {
  covers: (path: string) => boolean;
  prefix: Path;
  /** Every path that it covers is one of these, or lies in one. */
  roots: string[];
}

const policiesOf = ({ values, policies }: Layer): Policy[] =>
  (values.policies ?? []).flatMap((entry) => policies?.get(entry) ?? []);

/** The settings in effect: several files, of which later ones win key by key, and the overrides of the last that has any. */
export class Settings {
  private readonly layers: Layer[];
  /** A repository may have an override for each of its deployments, so a path is not tested against them all. */
  private readonly byRoot: Map<string, number[]>;
  private readonly indexesOfPath = new Map<string, number[]>();
  private readonly enforcements = new Map<string, Enforcement>();

  constructor(files: readonly SettingsFile[]) {
    const whole = (file: SettingsFile): Layer => ({ ...file, covers: () => true, prefix: [], roots: [""] });
    const overriding = files.findLast(({ values }) => values.overrides);
    const overrides = (overriding?.values.overrides ?? []).map((values, index): Layer => ({
      source: "settings",
      placeOf: overriding?.placeOf,
      policies: overriding?.policies,
      values,
      covers: matcher(values.files),
      roots: rootsOf(values.files),
      prefix: ["overrides", index],
    }));
    const from = (source: SettingsFile["source"]): Layer[] => files.filter((file) => file.source === source).map(whole);
    this.layers = [...from("settings"), ...overrides, ...from("option")];
    this.byRoot = indexBy(this.layers.keys(), (index) => this.layers[index]?.roots ?? []);
  }

  /** Targets with the same key have the same settings. */
  keyOf(paths: Paths): string {
    return this.indexesFor(paths).join();
  }

  private indexesFor(paths: Paths): number[] {
    const ofPath = (path: string): number[] =>
      getOrCreate(this.indexesOfPath, path, () =>
        [path, ...foldersAbove(path)]
          .flatMap((root) => this.byRoot.get(root) ?? [])
          .filter((index) => this.layers[index]?.covers(path)),
      );
    return [...new Set(listOf(paths).flatMap(ofPath))].sort((a, b) => a - b);
  }

  private layersFor(paths: Paths): Layer[] {
    return this.indexesFor(paths).flatMap((index) => this.layers[index] ?? []);
  }

  /** Every statement of a setting for a target, weakest first. */
  all<Type>(paths: Paths, path: Path, read: (values: SettingsValues) => Type | undefined): Stated<Type>[] {
    return this.layersFor(paths).flatMap(({ values, source, prefix, placeOf }) => {
      const value = read(values);
      return value !== undefined
        ? [
            {
              value,
              source,
              get place() {
                return placeOf?.([...prefix, ...path]);
              },
            },
          ]
        : [];
    });
  }

  /** The `helm` entries of the strongest file that has any, and those of the overrides. */
  get helm(): (NonNullable<SettingsValues["helm"]>[number] & { place?: Place })[] {
    return this.stating((values) => values.helm)
      .flatMap(({ values, prefix, placeOf }) =>
        (values.helm ?? []).map((entry, index) => ({ ...entry, place: placeOf?.([...prefix, "helm", index]) })),
      )
      .filter(({ values }) => values.length > 0);
  }

  /** Every statement of `kuberay.crds` that is in effect for some path. */
  get crds(): { value: string[]; placeOf: (index: number) => Place | undefined }[] {
    return this.stating((values) => values.kuberay?.crds).map(({ values, prefix, placeOf }) => ({
      value: values.kuberay?.crds ?? [],
      placeOf: (index) => placeOf?.([...prefix, "kuberay", "crds", index]),
    }));
  }

  /** Every version of a component that is in effect for some path. */
  versionsOf(component: Component): string[] {
    const read = (values: SettingsValues): string | undefined => values[component]?.version;
    return this.stating(read).flatMap(({ values }) => read(values) ?? []);
  }

  /** The globs that say which deployments a setting is for, where they are lines of the tree. */
  get globs(): { glob: string; key: "ignore" | "files"; place: () => Place }[] {
    return this.layers.flatMap(({ values, prefix, placeOf }) =>
      (["ignore", "files"] as const).flatMap((key) => {
        const own = (values as Partial<Record<typeof key, string[]>>)[key] ?? [];
        return placeOf ? own.map((glob, index) => ({ glob, key, place: () => placeOf([...prefix, key, index]) })) : [];
      }),
    );
  }

  /** Every policy that is stated, weakest first. `files` are the globs of the override that has it. */
  get policies(): { policy: Policy; files?: string[] }[] {
    return this.layers.flatMap((layer) =>
      policiesOf(layer).map((policy) => ({ policy, files: (layer.values as { files?: string[] }).files })),
    );
  }

  isIgnored(paths: Paths): boolean {
    return listOf(paths).some(this.enforcementFor(paths).isIgnored);
  }

  /** The strongest file that has a setting, and the overrides that have it. */
  private stating(read: (values: SettingsValues) => unknown): Layer[] {
    const strongest = this.layers.findLast(({ values, prefix }) => read(values) && prefix.length === 0);
    return this.layers.filter((layer) => layer === strongest || (layer.prefix.length > 0 && read(layer.values)));
  }

  /** `""` gives the policy of the repository as a whole. */
  enforcementFor(paths: Paths): Enforcement {
    return getOrCreate(this.enforcements, this.keyOf(paths), () => {
      const covering = this.layersFor(paths);
      const last = <Key extends keyof SettingsValues>(name: Key): SettingsValues[Key] | undefined =>
        covering.findLast(({ values }) => values[name] !== undefined)?.values[name];
      const ignore = last("ignore");
      return {
        failOn: last("failOn") ?? "error",
        comments: last("comments") ?? "all",
        summaryComment: last("summaryComment") ?? false,
        policies: [...new Map(covering.flatMap(policiesOf).map((policy) => [policy.id, policy])).values()],
        severities: Object.fromEntries(covering.flatMap(({ values }) => Object.entries(values.rules ?? {}))),
        isIgnored: ignore ? matcher(ignore) : () => false,
        inlineIgnores: last("inlineIgnores") ?? true,
        overrideLabel: last("overrideLabel"),
      };
    });
  }
}
