// What in a Terraform value installs a component.
import type { Place } from "../../data/place.js";
import type { Path } from "../../data/value.js";
import type { Component } from "../../model/releases.js";
import type { WrittenOrigin } from "../../repo/origin.js";
import { YamlDocument } from "../../yaml/document.js";
import type { Values } from "../deployers.js";
import { isLocalChart, localChartPins } from "../pins/chart.js";
import { withoutComments } from "../pins/flags.js";
import {
  chartPins,
  hiddenValues,
  releasePins,
  valuesFile,
  withParameters,
  type WrittenVersion,
} from "../pins/release.js";
import type { PinCandidate, Search } from "../pins/search.js";
import { upstreamUrl, versionOf } from "../pins/upstream.js";
import { combineValues, inlineValues } from "../values/index.js";
import type { ModuleScope } from "./scope.js";
import { childOfTerm, childrenOf, placeAlong, placeOf, type Term, textOfTerm, valueOf } from "./term.js";

const CHART_KEYS = ["chart", "chart_name", "helm_chart", "helm_chart_name"];
const CHART_VERSION_KEYS = ["chart_version", "helm_chart_version", "helm_version", "operator_version"];
const OWN_NAME = /^(?:(kuberay(?:[-_]operator)?|ray[-_]operator)|(kueue)|(?:apache[-_])?yunikorn)(?:[-_](.+))?$/i;
const CONFIG_SUFFIX = /^(?:|helm|(?:helm[-_])?config)$/;
const VERSION_SUFFIX = /^(?:helm[-_])?(?:chart[-_]|release[-_])?version$/;
const MAX_PARAMETERS = 500;

/** Splits a name such as `kuberay_operator_chart_version` into the component and the rest. */
export function ownName(name: string): { component: Component; suffix: string } | undefined {
  const match = OWN_NAME.exec(name);
  if (!match) return undefined;
  return { component: match[1] ? "kuberay" : match[2] ? "kueue" : "yunikorn", suffix: match[3]?.toLowerCase() ?? "" };
}

/** A version lies where its number is written, which in `"v${var.version}"` is the variable. */
function written(value: Term): WrittenVersion {
  const text = textOfTerm(value);
  const isOnePiece = value.type !== "string" || value.pieces.length === 1;
  return {
    text,
    get place() {
      return placeOf(value, isOnePiece ? 0 : Math.max(0, text?.search(/\d\.\d/) ?? 0));
    },
  };
}

const keyOf = ({ source }: Term): string => `${source.start} ${source.file.path}`;

function originOf(locate: (path: Path) => Place): WrittenOrigin {
  return { locate: (path) => ({ place: locate(path), exact: false }), edit: () => undefined };
}

function placeInYaml(value: Term, text: string, path: Path): Place {
  const { line, column } = new YamlDocument(text).locate(path).span;
  const above = text.split("\n").slice(0, line - 1);
  return placeOf(
    value,
    above.reduce((offset, row) => offset + row.length + 1, column - 1),
  );
}

async function layerOf(search: Search, value: Term): Promise<Values> {
  const text = textOfTerm(value);
  if (value.type === "file") return valuesFile(search, value.path);
  if (value.type === "map")
    return inlineValues(
      valueOf(value),
      originOf((path) => placeAlong(value, path)),
    );
  return text === undefined
    ? hiddenValues()
    : inlineValues(
        text,
        originOf((path) => placeInYaml(value, text, path)),
      );
}

async function valuesOf(search: Search, release: Term): Promise<Values> {
  const listed = (key: string): Term[] => {
    const value = childOfTerm(release, key);
    return value?.type === "list" ? value.items : !value || value.type === "scalar" ? [] : [value];
  };
  const layers = childOfTerm(release, "dynamic") ? [hiddenValues()] : [];
  for (const value of listed("values").slice(0, MAX_PARAMETERS)) layers.push(await layerOf(search, value));
  const parameters = ["set", "set_list", "set_sensitive"]
    .flatMap(listed)
    .slice(0, MAX_PARAMETERS)
    .map((entry) => {
      const value = childOfTerm(entry, "value");
      return {
        name: textOfTerm(childOfTerm(entry, "name")),
        value: value && valueOf(value),
        origin: originOf(() => placeOf(value ?? entry)),
      };
    });
  return withParameters(combineValues(layers), parameters);
}

/** Collects the installs of one run of Terraform. */
export class Installs {
  private readonly pins: PinCandidate[] = [];
  private readonly scopes: ModuleScope[] = [];
  /** Where the versions of all charts are written, also of those that are no component's. */
  private readonly chartVersions = new Set<string>();
  private readonly namedVersions: { component: Component; value: Term }[] = [];
  private readonly seen = new Set<Term>();

  constructor(private readonly search: Search) {}

  /**
   * A map that names a chart, or whose own name is a component's.
   * @param isModule Its `version` is then the module's own.
   */
  async addRelease(release: Term, scope: ModuleScope, named?: Component, isModule = false): Promise<boolean> {
    const first = (keys: string[]): Term | undefined => keys.map((key) => childOfTerm(release, key)).find(Boolean);
    const chart = first(CHART_KEYS);
    const version = first(isModule ? CHART_VERSION_KEYS : [...CHART_VERSION_KEYS, "version"]);
    const values = (): Promise<Values> => valuesOf(this.search, release);
    const name = textOfTerm(chart);
    if (chart && name !== undefined) {
      if (version) this.chartVersions.add(keyOf(version));
      const folder = scope.resolve(name);
      const pins = isLocalChart(this.search, folder)
        ? await localChartPins(this.search, folder, await values())
        : await chartPins(written(chart), version && written(version), values);
      this.pins.push(...pins);
      return true;
    }
    if (!named || chart || (!version && !childOfTerm(release, "values"))) return false;
    this.pins.push(
      ...releasePins(named, version ? written(version) : { text: undefined, place: placeOf(release) }, await values()),
    );
    return true;
  }

  /** Looks through a value for releases, upstream's URLs, and versions under a component's name. */
  async addValue(name: string, value: Term, scope: ModuleScope): Promise<void> {
    const own = ownName(name);
    if (this.seen.has(value)) return;
    if (own && value.type === "string" && (VERSION_SUFFIX.test(own.suffix) || own.suffix === ""))
      this.namedVersions.push({ component: own.component, value });
    if (value.type === "string") return this.addUrls(value);
    this.seen.add(value);
    if (value.type !== "map") {
      for (const item of childrenOf(value)) await this.addValue("", item, scope);
    } else if (
      !(await this.addRelease(value, scope, own && CONFIG_SUFFIX.test(own.suffix) ? own.component : undefined))
    )
      await this.addEntries(value.entries, scope);
  }

  /** A module's arguments, in which `enable_kueue = false` switches off the others of that name. */
  async addEntries(entries: ReadonlyMap<string, Term>, scope: ModuleScope): Promise<void> {
    const switchedOff = new Set<Component>();
    for (const [name, value] of entries) {
      const own = name.startsWith("enable_") ? ownName(name.slice("enable_".length)) : undefined;
      if (own?.suffix === "" && valueOf(value) === false && !scope.isDefault(value)) switchedOff.add(own.component);
    }
    for (const [name, value] of entries) {
      const component = ownName(name)?.component;
      if (component && switchedOff.has(component)) this.seen.add(value);
      else await this.addValue(name, value, scope);
    }
  }

  /** Notes a module's variables and locals, for `finish`. */
  addDefinitions(scope: ModuleScope): void {
    this.scopes.push(scope);
  }

  /** The installs. For a component without one, what only a name or a definition ties to it. */
  async finish(): Promise<PinCandidate[]> {
    const direct = this.pins.splice(0);
    const versioned = (pins: PinCandidate[]): Set<Component> =>
      new Set(pins.filter(({ version }) => version).map(({ component }) => component));
    const installed = versioned(direct);
    for (const scope of this.scopes) {
      for (const name of scope.names) {
        const value = scope.named(name);
        if (value) await this.addValue(name.slice(name.indexOf(".") + 1), value, scope);
      }
    }
    const defined = this.pins.filter(({ component, version }) => version && !installed.has(component));
    const covered = versioned([...direct, ...defined]);
    const byName = this.namedVersions
      .filter(({ component, value }) => !covered.has(component) && !this.chartVersions.has(keyOf(value)))
      .flatMap(({ component, value }): PinCandidate[] => {
        const version = versionOf(textOfTerm(value));
        return version ? [{ component, version, place: written(value).place }] : [];
      });
    return [...direct, ...[...defined, ...byName].map((pin) => ({ ...pin, incomplete: true }))];
  }

  private addUrls(value: Term): void {
    const text = textOfTerm(value) ?? "";
    if (!/\/ku(?:beray|eue)/.test(text)) return;
    for (const { 0: url, index } of withoutComments(text).matchAll(/[^\s"'\\]+/g)) {
      const upstream = upstreamUrl(url);
      if (!upstream || this.pins.length >= MAX_PARAMETERS) continue;
      const { component, holds, revision = "" } = upstream;
      const place = placeOf(value, index + Math.max(0, url.lastIndexOf(revision) + revision.length - 1));
      this.pins.push({
        component,
        version: versionOf(revision),
        place,
        ...(holds === "crds" ? { role: "crds" } : { incomplete: true }),
      });
    }
  }
}
