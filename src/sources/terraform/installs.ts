// What in a Terraform value installs Ray or a component.
import type { Component } from "../../model/releases.js";
import type { WrittenText } from "../../repo/node.js";
import type { ChartCatalog } from "../catalog.js";
import { knownText, nameOrUnknown } from "../declarations.js";
import { type HelmRelease, plainRelease } from "../deployers.js";
import { rewritesOf } from "../gitops/rewrites.js";
import { withoutComments } from "../pins/flags.js";
import type { PinCandidate } from "../pins/settle.js";
import { upstreamUrl, versionOf } from "../pins/upstream.js";
import { combineExtractions, type Extraction } from "../source.js";
import { childOfTerm, childrenOf, placeOf, type Term, textOfTerm, valueOf } from "../terms/term.js";
import { manifestOf } from "./manifests.js";
import type { ModuleScope } from "./scope.js";
import { valuesFilesOf, valuesOfRelease } from "./values.js";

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

const keyOf = (value: Term): string => JSON.stringify(value.place());

/** A block of a run, as Terraform addresses it. */
export interface Site {
  scope: ModuleScope;
  /** The file of the root module that leads to it. */
  root: string;
  address: string;
  /** The files that it is evaluated from. */
  inputs: string[];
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

  /** @param variableFiles Those that the run is given, beyond the ones that are always loaded. */
  constructor(
    private readonly charts: ChartCatalog,
    private readonly folder: string,
    private readonly variableFiles: readonly string[],
  ) {}

  private namesOf({ root, address }: Site): { id: string; root: string; label: string } {
    const name = [address, ...this.variableFiles].join(" ");
    return { id: `${root}#${name}`, root, label: `${root} (${name})` };
  }

  addManifest(block: Term, site: Site): void {
    const manifest = manifestOf(block);
    if (!manifest) return;
    const { template } = manifest;
    const own = template !== undefined && { root: template, replaces: template };
    this.found.targets.push({
      ...this.namesOf(site),
      ...own,
      inputs: site.inputs,
      load: () => Promise.resolve(manifest.load()),
    });
  }

  /**
   * A map that names a chart, or whose own name is a component's.
   * @param site Only a scope where it is a definition that nothing is seen to install.
   * @param isModule Its `version` is then the module's own.
   */
  addRelease(release: Term, site: Site | Pick<Site, "scope">, named?: Component, isModule = false): boolean {
    // `terraform-module/release/helm` keeps the chart apart from its values.
    const app = childOfTerm(release, "app");
    const holder = childOfTerm(app, "chart") ? app : release;
    const first = (keys: string[]): Term | undefined => keys.map((key) => childOfTerm(holder, key)).find(Boolean);
    const chart = first(CHART_KEYS);
    const version = first(isModule && holder === release ? CHART_VERSION_KEYS : [...CHART_VERSION_KEYS, "version"]);
    const add = (own: HelmRelease["chart"] | undefined): true => {
      if (!own) return true;
      const name = first(["name", "release_name"]);
      const deployed = "address" in site && !("component" in own) ? site : undefined;
      this.found.releases.push({
        ...plainRelease(placeOf(chart ?? release), own),
        ...(deployed ? this.namesOf(deployed) : { pinsOnly: true }),
        name: nameOrUnknown(textOfTerm(name)),
        namePlace: name && placeOf(name),
        namespace: knownText(textOfTerm(first(["namespace", "kubernetes_namespace"]))),
        inputs: deployed?.inputs ?? valuesFilesOf(release),
        valuesFiles: [...valuesFilesOf(release), ...this.variableFiles],
        rewrites: rewritesOf(undefined, childOfTerm(release, "postrender") !== undefined),
        values: (tree) => valuesOfRelease(release, tree),
        evidence: this.evidence,
      });
      return true;
    };
    const name = textOfTerm(chart);
    if (chart && name !== undefined) {
      if (version) this.chartVersions.add(keyOf(version));
      return add(
        this.charts.local(site.scope.resolve(name)) ??
          this.charts.published(written(chart), version && written(version), textOfTerm(first(["repository"]))),
      );
    }
    if (!named || chart || (!version && !childOfTerm(release, "values"))) return false;
    return add({ component: named, version: textOfTerm(version), place: written(version ?? release).place });
  }

  /** Looks through a value for releases, upstream's URLs, and versions under a component's name. */
  addValue(name: string, value: Term, site: Site | Pick<Site, "scope">): void {
    const own = ownName(name);
    if (this.seen.has(value)) return;
    if (own && value.type === "string" && (VERSION_SUFFIX.test(own.suffix) || own.suffix === ""))
      this.namedVersions.push({ component: own.component, value });
    if (value.type === "string") return this.addUrls(value);
    this.seen.add(value);
    if (value.type !== "map") {
      for (const item of childrenOf(value)) this.addValue("", item, site);
    } else if (!this.addRelease(value, site, own && CONFIG_SUFFIX.test(own.suffix) ? own.component : undefined))
      this.addEntries(value.entries, site);
  }

  /** A module's arguments, in which `enable_kueue = false` disables the others of that name. */
  addEntries(entries: ReadonlyMap<string, Term>, site: Site | Pick<Site, "scope">): void {
    const disabled = new Set<Component>();
    for (const [name, value] of entries) {
      const own = name.startsWith("enable_") ? ownName(name.slice("enable_".length)) : undefined;
      if (own?.suffix === "" && valueOf(value) === false && !site.scope.isDefault(value)) disabled.add(own.component);
    }
    for (const [name, value] of entries) {
      const component = ownName(name)?.component;
      if (component && disabled.has(component)) this.seen.add(value);
      else this.addValue(name, value, "address" in site ? { ...site, address: `${site.address}.${name}` } : site);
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
        if (value) this.addValue(name.slice(name.indexOf(".") + 1), value, { scope });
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
    return { group: [this.folder, ...this.variableFiles].join(), rank: this.rank };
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
