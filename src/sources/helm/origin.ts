import { type Change, retarget } from "../../data/change.js";
import { getOrCreate } from "../../data/collections.js";
import { type LineEdit, overlap, type RelatedPlace } from "../../data/place.js";
import { existingPart, isScalar, type Path, samePath, stringAt, valueAt } from "../../data/value.js";
import { isUnknownField, schemaOf } from "../../model/kuberay/schema/fields.js";
import { parseQuantity } from "../../model/kubernetes/quantity.js";
import type { Edit, Location, Origin } from "../../repo/origin.js";
import { DeepReader } from "../../yaml/deep-reader.js";
import { editDocument } from "../../yaml/edit.js";
import type { HelmRelease, ValuesLayer } from "../deployers.js";
import { writerOf } from "../values/merge.js";
import type { RenderedDocument, Request } from "./render.js";
import { editInTemplate, hasActionAsValue, literalEnding, withLiteralChanged, withQuoting } from "./template-edit.js";
import { lineOf, type TemplateLine, type TemplateLines } from "./template-lines.js";
import type { KnownValues } from "./unknowns.js";
import type { ValueSource, ValuesTrace } from "./values-trace.js";

/** What the objects of one rendering share. */
export interface OwnChartRendering {
  release: HelmRelease;
  request: Request;
  values: KnownValues;
  /** The charts' defaults, then the release's values. */
  layers: ValuesLayer[];
  lines: TemplateLines;
  trace: ValuesTrace;
}

interface Source {
  line?: TemplateLine;
  value?: ValueSource;
  /** The template writes the field's key itself. */
  hasOwnKey: boolean;
  /** Set where the value is right and the template's quoting is not: whether it must be quoted. */
  needsQuotes?: boolean;
  /** The value is not what is wrong with the field. */
  isTemplateError: boolean;
}

const PRINTS_WHOLE = /\bto(?:Yaml|Json)\b/;
const PRINTS_VARIABLE = /\{\{-?\s*\$\w+\s*[|}-]/;

/** Whether a name is the release's, with at most something short and valid added to it. */
function isMostlyOf(name: string, release: HelmRelease): boolean {
  if (typeof release.name !== "string" || !name.includes(release.name)) return false;
  const added = name.replace(release.name, "");
  return added.length < release.name.length && /^[a-z\d-]*$/.test(added);
}

/** The origin of the object at `prefix` in a document that helm rendered. */
export class OwnChartOrigin implements Origin {
  private readonly sources = new Map<string, Promise<Source>>();
  private readonly reader = new DeepReader();

  constructor(
    private readonly rendering: OwnChartRendering,
    private readonly rendered: RenderedDocument,
    private readonly prefix: Path,
  ) {}

  async locate(path: Path, isAboutKey = false): Promise<Location> {
    const { release, request, layers } = this.rendering;
    const { line, value, isTemplateError, hasOwnKey } = await this.sourceOf(path);
    const written = value && writerOf(layers, value.path)?.layer.origin.locate(value.path, isAboutKey);
    const template = request.bundle.named.get(this.rendered.source);
    const place = line?.place ?? (template ? lineOf(template, 1).place : release.place);
    if (written && !isTemplateError && !(isAboutKey && hasOwnKey)) {
      const related = [...(written.related ?? []), ...(line ? [{ ...place, message: "Rendered here" }] : [])];
      return { ...written, related };
    }
    const related: RelatedPlace[] = written ? [{ ...written.place, message: "The value comes from here" }] : [];
    const name = samePath(path, ["metadata", "name"])
      ? stringAt(this.rendered.document.value, [...this.prefix, ...path])
      : undefined;
    if (name !== undefined && isMostlyOf(name, release))
      return {
        place: release.namePlace ?? release.place,
        exact: false,
        related: [{ ...place, message: "Rendered here" }],
        note: "The chart builds this name from the release name.",
      };
    if (name?.includes(request.name))
      related.push({ ...(release.namePlace ?? release.place), message: "The release name is part of the name" });
    return { place, exact: line !== undefined && (hasOwnKey || !line.text.includes("{{")), related };
  }

  async edit(changes: readonly Change[]): Promise<Edit | undefined> {
    const [change] = changes;
    if (!change) return undefined;
    const { line, value, needsQuotes, isTemplateError, hasOwnKey } = await this.sourceOf(change.at);
    if (line && needsQuotes !== undefined && changes.length === 1) {
      const edits = withQuoting(line, needsQuotes);
      return (
        edits && { edits, title: needsQuotes ? "Quote the value in the template" : "Print the value without quotes" }
      );
    }
    const isOfKey = hasOwnKey && change.op !== "set" && change.op !== "quote";
    const isInValues = value !== undefined && !isTemplateError && !isOfKey;
    const field = this.reader.at(this.rendered.document.value, [...this.prefix, ...change.at]);
    const text = changes.length === 1 && change.op === "set" ? change.value : undefined;
    if (typeof field === "string" && typeof text === "string") {
      if (isInValues && !value.isVerbatim) return this.editPart(value.path, field, text);
      const edits = !isInValues && line?.text.includes("{{") && withLiteralChanged(line, field, text);
      if (edits) return { edits };
    }
    return isInValues ? this.editValues(changes) : this.editTemplate(changes);
  }

  /** For a value that is a part of the field, where the change leaves the rest alone. */
  private editPart(path: Path, from: string, to: string): Edit | undefined {
    const part = stringAt(this.rendering.values.effective, path);
    const [before = "", after, ...more] = part ? from.split(part) : [];
    if (after === undefined || more.length > 0 || !to.startsWith(before) || !to.endsWith(after)) return undefined;
    const value = to.slice(before.length, to.length - after.length);
    const layer = value === "" ? undefined : writerOf(this.rendering.layers, path)?.layer;
    return layer?.origin.edit([{ op: "set", at: path, value }]);
  }

  private async editValues(changes: readonly Change[]): Promise<Edit | undefined> {
    const paths = new Map<Path, Path>();
    for (const path of changes.flatMap((change) => (change.op === "move" ? [change.at, change.to] : [change.at]))) {
      const { value } = await this.sourceOf(path);
      if (!value?.isVerbatim) return undefined;
      paths.set(path, value.path);
    }
    const [layer, ...others] = new Set([...paths.values()].map((path) => writerOf(this.rendering.layers, path)?.layer));
    return others.length > 0
      ? undefined
      : layer?.origin.edit(changes.map((change) => retarget(change, (path) => paths.get(path) ?? path)));
  }

  private async editTemplate(changes: readonly Change[]): Promise<Edit | undefined> {
    const { document } = this.rendered;
    const rows = document.text.split("\n");
    const edits: LineEdit[] = [];
    const inDocument = changes.map((change) => retarget(change, (path) => [...this.prefix, ...path]));
    for (const { line, endLine, lines } of editDocument(document, inDocument) ?? []) {
      const printed = rows.slice(line - 1, endLine);
      const sources = await Promise.all(
        printed.map((_row, index) => this.rendering.lines.behind(this.rendered, line + index)),
      );
      const edit = sources.every((source) => source !== undefined)
        ? editInTemplate(printed, sources, lines)
        : undefined;
      if (!edit || edits.some((other) => overlap(other, edit))) return undefined;
      edits.push(edit);
    }
    return edits.length > 0 ? { edits } : undefined;
  }

  private sourceOf(path: Path): Promise<Source> {
    return getOrCreate(this.sources, JSON.stringify(path), () => this.findSource(path));
  }

  private async findSource(own: Path): Promise<Source> {
    const { rendered } = this;
    const { lines, trace, values } = this.rendering;
    const path = [...this.prefix, ...own];
    const outputLine = rendered.document.locate(path).span.line;
    const line = await lines.behind(rendered, outputLine);
    const hint = line?.text ?? "";
    const start = /^\s*(?:-\s|[^\s{]*:(?=\s|$))/.exec(hint)?.[0].trim();
    // What `key: {{ toJson … }}` prints stays on the line of its key.
    const key = existingPart(rendered.document.value, path).at(-1);
    const isInFlow = PRINTS_WHOLE.test(hint) && start !== `${String(key)}:`;
    const hasOwnKey =
      start !== undefined &&
      !(isInFlow && start !== "-") &&
      (rendered.document.text.split("\n")[outputLine - 1] ?? "").trim().startsWith(start);
    const field = this.reader.at(rendered.document.value, path);
    const isLeaf = field !== undefined && isScalar(field);
    const isMultiline = typeof field === "string" && field.includes("\n");
    if (line && !hint.includes("{{") && field !== undefined && !isMultiline)
      return { line, hasOwnKey, isTemplateError: true };

    const value =
      (isLeaf ? await trace.behind(rendered, path, hint) : undefined) ??
      (typeof field === "string" && PRINTS_VARIABLE.test(hint) ? trace.keyNamed(field) : undefined) ??
      (await this.enclosingValue(path, hint, hasOwnKey));
    const resource = valueAt(rendered.document.value, this.prefix);
    const schema = schemaOf(resource, own);
    const given = value && valueAt(values.effective, value.path);
    const lacksQuotes = schema?.type === "string" && (typeof field === "number" || typeof field === "boolean");
    const hasNeedlessQuotes =
      typeof field === "string" &&
      typeof given === (schema?.type === "integer" ? "number" : schema?.type) &&
      typeof given !== "string";
    const needsQuotes = line && hasActionAsValue(line) && (lacksQuotes || hasNeedlessQuotes) ? lacksQuotes : undefined;
    const isUnknownKey = hasOwnKey && isLeaf && isUnknownField(resource, own);
    const addsUnit =
      schema?.type === "quantity" &&
      /^[\d.]+$/.test(isScalar(given) ? String(given) : "") &&
      literalEnding(hint) !== "" &&
      parseQuantity(`1${literalEnding(hint)}`) === undefined;
    // A block that is indented too little lands next to the key that it was meant for, and leaves that empty.
    const meantFor = PRINTS_WHOLE.test(hint) ? value?.path.at(-2) : undefined;
    const isOutdented =
      meantFor !== undefined &&
      valueAt(rendered.document.value, [...path.slice(0, -1), meantFor]) === null &&
      isUnknownField(resource, own);
    const isTemplateError = isUnknownKey || isOutdented || addsUnit || needsQuotes !== undefined;
    return { line, value, hasOwnKey, needsQuotes, isTemplateError };
  }

  /** The value that contains the field: a map or list that is printed whole, or a string of YAML. */
  private async enclosingValue(path: Path, hint: string, hasOwnKey: boolean): Promise<ValueSource | undefined> {
    const { rendered } = this;
    const { trace } = this.rendering;
    const outer = existingPart(rendered.document.value, path);
    const isInString = outer.length < path.length && stringAt(rendered.document.value, outer) !== undefined;
    const block = isInString ? await trace.behind(rendered, outer, hint) : undefined;
    if (block?.isVerbatim) return { ...block, path: [...block.path, ...path.slice(outer.length)] };
    // Under a key of the template's own, only a missing field can belong in a value that is printed there.
    const isMissing = this.reader.at(rendered.document.value, path) === undefined;
    if (hasOwnKey && !(isMissing && (await this.isPrintedWhole(outer)))) return undefined;
    return trace.around(rendered, path, hint);
  }

  private async isPrintedWhole(path: Path): Promise<boolean> {
    const { rendered } = this;
    const below = await this.rendering.lines.behind(rendered, rendered.document.locate(path).span.line + 1);
    return below !== undefined && PRINTS_WHOLE.test(below.text);
  }
}
