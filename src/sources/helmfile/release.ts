// One entry of a helmfile's `releases`.
import type { ValueMap } from "../../data/value.js";
import type { WrittenText } from "../../repo/node.js";
import { ChartCatalog } from "../catalog.js";
import { knownText, nameOrUnknown } from "../declarations.js";
import { type HelmRelease, plainRelease, type Values } from "../deployers.js";
import { rewritesOf } from "../gitops/rewrites.js";
import { fieldOf, isTruthy } from "../go-template/functions.js";
import { GoTemplates, wholeFile } from "../go-template/render.js";
import { textOfPieces } from "../terms/piece.js";
import {
  childOfTerm,
  isNull,
  listTerm,
  mapTerm,
  piecesOf,
  scalarOf,
  stringTerm,
  type Term,
  textOfTerm,
  unknownTerm,
} from "../terms/term.js";
import { composedValues, withGivenTerms } from "../terms/values.js";
import { combineValues, deployedValues, noValues, uncheckedValues } from "../values/layers.js";
import { HelmfileState, itemsOf, pathsNamed, withoutSecrets } from "./state.js";

const PATCHES = ["jsonPatches", "strategicMergePatches", "transformers", "postRenderer"];
const MAX_INHERITED = 5;

/** A release's own keys win, and its lists follow those of its templates. */
function inherited(entry: Term, state: HelmfileState, depth = 0): Term {
  const templates = itemsOf(entry, "inherit").flatMap((item) => {
    const name = textOfTerm(childOfTerm(item, "template")) ?? "";
    const found = state.parts.map((part) => childOfTerm(childOfTerm(part, "templates"), name)).findLast(Boolean);
    const whole = found && depth < MAX_INHERITED ? inherited(found, state, depth + 1) : undefined;
    const except = itemsOf(item, "except").map(textOfTerm);
    return whole?.type === "map" ? [...whole.entries].filter(([key]) => !except.includes(key)) : [];
  });
  const entries = new Map<string, Term>();
  for (const [key, value] of [...templates, ...(entry.type === "map" ? entry.entries : [])]) {
    const earlier = entries.get(key);
    entries.set(
      key,
      earlier?.type === "list" && value.type === "list"
        ? listTerm([...earlier.items, ...value.items], value.place)
        : value,
    );
  }
  return mapTerm(entries, entry.place);
}

/** With the references to the release itself filled in. */
function filledIn(value: Term, dot: Term): Term {
  if (value.type === "list") return { ...value, items: value.items.map((item) => filledIn(item, dot)) };
  if (value.type === "map")
    return { ...value, entries: new Map([...value.entries].map(([key, item]) => [key, filledIn(item, dot)])) };
  if (!textOfTerm(value)?.includes("{{")) return value;
  const pieces = new GoTemplates(true).render(piecesOf(value), dot);
  return { ...(Array.isArray(pieces) ? stringTerm(pieces, value.place) : unknownTerm(value.place)), key: value.key };
}

export class HelmfileRelease {
  private readonly entry: Term;
  private readonly dot: Term;

  constructor(
    written: Term,
    private readonly state: HelmfileState,
  ) {
    const whole = inherited(written, state);
    const fields = ["Name", "Namespace", "Chart", "Labels"].map(
      (key) => [key, childOfTerm(whole, key.toLowerCase()) ?? unknownTerm(written.place)] as const,
    );
    this.dot = state.dot(mapTerm(fields, written.place));
    this.entry = filledIn(whole, this.dot);
  }

  private at(key: string): Term | undefined {
    return childOfTerm(this.entry, key);
  }

  private written(key: string): WrittenText {
    const value = this.at(key);
    const place = (value ?? this.entry).place;
    return {
      text: value && !isNull(value) ? textOfPieces(piecesOf(value)) : undefined,
      get place() {
        return place();
      },
    };
  }

  private get isOff(): boolean {
    const condition = textOfTerm(this.at("condition"));
    const switched = condition === undefined ? undefined : fieldOf(this.dot, ["Values", ...condition.split(".")]);
    return [this.at("installed"), this.at("installedTemplate"), switched ?? undefined].some(
      (own) => String(scalarOf(own)) === "false",
    );
  }

  private get layers(): Term[] {
    return ["valuesTemplate", "values"].flatMap((key) => itemsOf(this.entry, key));
  }

  /** Undefined where it is not installed, or its chart is not wanted. */
  asRelease(charts: ChartCatalog): HelmRelease | undefined {
    const { path, folder, environment, tree, inputs } = this.state;
    const [reference, name, namespace] = [this.written("chart"), this.written("name"), this.written("namespace").text];
    if (reference.text === undefined || this.isOff) return undefined;
    const alias = reference.text.split("/")[0];
    const repository = this.state.parts
      .flatMap((part) => itemsOf(part, "repositories"))
      .find((own) => textOfTerm(childOfTerm(own, "name")) === alias);
    const chart =
      charts.local(reference.text, folder) ??
      charts.published(reference, this.written("version"), textOfTerm(childOfTerm(repository, "url")));
    if (!chart) return undefined;
    const files = [...this.layers, ...itemsOf(this.entry, "secrets")].flatMap(
      (entry) => pathsNamed(entry, folder, tree) ?? [],
    );
    const shown = [name.text, ...(environment === "default" ? [] : [environment])].join(" in ");
    return {
      ...plainRelease(reference.place, chart),
      id: `${path}#${environment}/${namespace ?? ""}/${name.text ?? ""}`,
      root: path,
      label: `${path} (${shown})`,
      name: nameOrUnknown(name.text),
      namePlace: name.place,
      namespace: knownText(namespace),
      inputs: [...inputs, ...files],
      skipsSchema: scalarOf(this.at("skipSchemaValidation")) === true,
      rewrites: rewritesOf(
        undefined,
        PATCHES.some((key) => isTruthy(this.at(key))),
      ),
      values: () => this.values(),
    };
  }

  private async layerOf(entry: Term, isEncrypted = false): Promise<Values> {
    const { state } = this;
    const paths = entry.type === "string" ? pathsNamed(entry, state.folder, state.tree) : undefined;
    if (!paths) return composedValues(entry.type === "map" ? entry : unknownTerm(entry.place));
    const handlers = [this.entry, ...state.parts].map((own) => textOfTerm(childOfTerm(own, "missingFileHandler")));
    const mayBeMissing = (handlers.find(Boolean) ?? "Error") !== "Error";
    const all: Values[] = [];
    for (const path of paths.filter((own) => !mayBeMissing || state.tree.has(own))) {
      const file = path.endsWith(".gotmpl") || isEncrypted ? await state.read(path) : undefined;
      const pieces = file && (isEncrypted ? wholeFile(file) : new GoTemplates(true).render(wholeFile(file), this.dot));
      if (!pieces)
        all.push(
          isEncrypted
            ? { ...noValues(), incomplete: true }
            : await deployedValues(state.tree, path, entry.place(), false),
        );
      else all.push(Array.isArray(pieces) ? composedValues(stringTerm(pieces, entry.place)) : uncheckedValues(pieces));
    }
    const values = combineValues(all);
    const plain = ({ sops, ...rest }: ValueMap): ValueMap =>
      isEncrypted || sops === undefined ? rest : { sops, ...rest };
    return {
      ...values,
      layers: values.layers.map((layer) => ({
        ...layer,
        value: withoutSecrets(plain(layer.value), isEncrypted) as ValueMap,
      })),
    };
  }

  private async values(): Promise<Values> {
    const all: Values[] = [];
    for (const entry of this.layers) all.push(await this.layerOf(entry));
    for (const entry of itemsOf(this.entry, "secrets")) all.push(await this.layerOf(entry, true));
    const parameters = ["setTemplate", "set", "setString"].flatMap((key) =>
      itemsOf(this.entry, key).map((item) => ({
        name: textOfTerm(childOfTerm(item, "name")),
        value: childOfTerm(item, "value") ?? childOfTerm(item, "values") ?? unknownTerm(item.place),
        isString: key === "setString",
      })),
    );
    return withGivenTerms(combineValues(all), parameters);
  }
}
