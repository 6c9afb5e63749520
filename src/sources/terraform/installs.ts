// What in a Terraform value installs a component.
import type { Place } from "../../data/place.js";
import type { Path } from "../../data/value.js";
import type { Component } from "../../model/releases.js";
import type { WrittenText } from "../../repo/node.js";
import { inexactOrigin } from "../../repo/origin.js";
import type { Tree } from "../../repo/tree.js";
import { YamlDocument } from "../../yaml/document.js";
import type { ChartCatalog } from "../catalog.js";
import { type HelmRelease, plainRelease, type Values } from "../deployers.js";
import { withoutComments } from "../pins/flags.js";
import type { PinCandidate } from "../pins/settle.js";
import { upstreamUrl, versionOf } from "../pins/upstream.js";
import { combineExtractions, type Extraction } from "../source.js";
import { withParameters } from "../values/assignments.js";
import { combineValues, fileValues, hiddenValues, inlineValues } from "../values/layers.js";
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
function written(value: Term): WrittenText {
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

function placeInYaml(value: Term, text: string, path: Path): Place {
  const { line, column } = new YamlDocument(text).locate(path).span;
  const above = text.split("\n").slice(0, line - 1);
  const offset = above.reduce((sum, row) => sum + row.length + 1, column - 1);
  return placeOf(value, offset);
}

async function layerOf(value: Term, tree: Tree): Promise<Values> {
  const text = textOfTerm(value);
  if (value.type === "file") return fileValues(tree, value.path, placeOf(value));
  if (value.type !== "map" && text === undefined) return hiddenValues();
  const origin = inexactOrigin((path) =>
    text === undefined ? placeAlong(value, path) : placeInYaml(value, text, path),
  );
  return inlineValues(valueOf(value), origin);
}

function listed(release: Term, ...keys: string[]): Term[] {
  const values = keys.flatMap((key) => childOfTerm(release, key) ?? []);
  return values
    .flatMap((value) => (value.type === "list" ? value.items : value.type === "scalar" ? [] : [value]))
    .slice(0, MAX_PARAMETERS);
}

async function valuesOf(release: Term, tree: Tree): Promise<Values> {
  const layers = childOfTerm(release, "dynamic") ? [hiddenValues()] : [];
  for (const value of listed(release, "values")) layers.push(await layerOf(value, tree));
  const parameters = listed(release, "set", "set_list", "set_sensitive").map((entry) => {
    const value = childOfTerm(entry, "value");
    const given = { value: value ? valueOf(value) : null, origin: inexactOrigin(() => placeOf(value ?? entry)) };
    return [textOfTerm(childOfTerm(entry, "name")), given] as const;
  });
  return withParameters(combineValues(layers), parameters);
}

/** Collects the installs of one run of Terraform. */
export class Installs {
  private readonly found = combineExtractions([]);
  /** Rises once only definitions are left, which nothing is seen to install. */
  private rank = 0;
  private readonly scopes: ModuleScope[] = [];
  /** Where the versions of all charts are written, also of those that are no component's. */
  private readonly chartVersions = new Set<string>();
  private readonly namedVersions: { component: Component; value: Term }[] = [];
  private readonly seen = new Set<Term>();

  /** @param group Names the run. */
  constructor(
    private readonly charts: ChartCatalog,
    private readonly group: string,
  ) {}

  /**
   * A map that names a chart, or whose own name is a component's.
   * @param isModule Its `version` is then the module's own.
   */
  addRelease(release: Term, scope: ModuleScope, named?: Component, isModule = false): boolean {
    const first = (keys: string[]): Term | undefined => keys.map((key) => childOfTerm(release, key)).find(Boolean);
    const chart = first(CHART_KEYS);
    const version = first(isModule ? CHART_VERSION_KEYS : [...CHART_VERSION_KEYS, "version"]);
    const add = (own: HelmRelease["chart"] | undefined): true => {
      if (own)
        this.found.releases.push({
          ...plainRelease(placeOf(chart ?? release), own),
          inputs: listed(release, "values").flatMap((value) => (value.type === "file" ? value.path : [])),
          values: (tree) => valuesOf(release, tree),
          evidence: this.evidence,
          pinsOnly: true,
        });
      return true;
    };
    const name = textOfTerm(chart);
    if (chart && name !== undefined) {
      if (version) this.chartVersions.add(keyOf(version));
      return add(
        this.charts.local(scope.resolve(name)) ?? this.charts.published(written(chart), version && written(version)),
      );
    }
    if (!named || chart || (!version && !childOfTerm(release, "values"))) return false;
    return add({ component: named, version: textOfTerm(version), place: written(version ?? release).place });
  }

  /** Looks through a value for releases, upstream's URLs, and versions under a component's name. */
  addValue(name: string, value: Term, scope: ModuleScope): void {
    const own = ownName(name);
    if (this.seen.has(value)) return;
    if (own && value.type === "string" && (VERSION_SUFFIX.test(own.suffix) || own.suffix === ""))
      this.namedVersions.push({ component: own.component, value });
    if (value.type === "string") return this.addUrls(value);
    this.seen.add(value);
    if (value.type !== "map") {
      for (const item of childrenOf(value)) this.addValue("", item, scope);
    } else if (!this.addRelease(value, scope, own && CONFIG_SUFFIX.test(own.suffix) ? own.component : undefined))
      this.addEntries(value.entries, scope);
  }

  /** A module's arguments, in which `enable_kueue = false` disables the others of that name. */
  addEntries(entries: ReadonlyMap<string, Term>, scope: ModuleScope): void {
    const disabled = new Set<Component>();
    for (const [name, value] of entries) {
      const own = name.startsWith("enable_") ? ownName(name.slice("enable_".length)) : undefined;
      if (own?.suffix === "" && valueOf(value) === false && !scope.isDefault(value)) disabled.add(own.component);
    }
    for (const [name, value] of entries) {
      const component = ownName(name)?.component;
      if (component && disabled.has(component)) this.seen.add(value);
      else this.addValue(name, value, scope);
    }
  }

  /** Notes a module's variables and locals, for `finish`. */
  addDefinitions(scope: ModuleScope): void {
    this.scopes.push(scope);
  }

  /** The installs, and as guesses what only a definition or a name ties to a component. */
  finish(): Extraction {
    this.rank++;
    for (const scope of this.scopes) {
      for (const name of scope.names) {
        const value = scope.named(name);
        if (value) this.addValue(name.slice(name.indexOf(".") + 1), value, scope);
      }
    }
    this.rank++;
    for (const { component, value } of this.namedVersions.filter((own) => !this.chartVersions.has(keyOf(own.value)))) {
      const { text, place } = written(value);
      this.found.pins.push({ component, version: versionOf(text), place, evidence: this.evidence });
    }
    return this.found;
  }

  private get evidence(): PinCandidate["evidence"] {
    return { group: this.group, rank: this.rank };
  }

  private addUrls(value: Term): void {
    const text = textOfTerm(value) ?? "";
    if (!/\/ku(?:beray|eue)/.test(text)) return;
    for (const { 0: url, index } of withoutComments(text).matchAll(/[^\s"'\\]+/g)) {
      const upstream = upstreamUrl(url);
      if (!upstream || this.found.pins.length >= MAX_PARAMETERS) continue;
      const { component, contains, revision = "" } = upstream;
      const place = placeOf(value, index + Math.max(0, url.lastIndexOf(revision) + revision.length - 1));
      this.found.pins.push({
        component,
        version: versionOf(revision),
        place,
        evidence: this.evidence,
        ...(contains === "crds" ? { role: "crds" } : { incomplete: true }),
      });
    }
  }
}
