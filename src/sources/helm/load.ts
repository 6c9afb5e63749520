import type { Place } from "../../data/place.js";
import { isMap, leavesOf, type Path, type Value } from "../../data/value.js";
import { duplicateKey, type SourceDiagnostic, type Unchecked } from "../../repo/diagnostics.js";
import { markPlaceholders } from "../../repo/placeholders.js";
import { decode } from "../../repo/snapshot.js";
import type { Tree } from "../../repo/tree.js";
import type { HelmRelease, ValuesLayer } from "../deployers.js";
import { isUnrelated, objectsIn, otherObjectsIn, otherObjectsOf } from "../objects.js";
import { type Loaded, nothingLoaded } from "../source.js";
import { writerOf } from "../values/merge.js";
import { type Bundle, bundleChart } from "./bundle.js";
import { explainRenderFailure, withoutFailingTemplate } from "./failure.js";
import { OwnChartOrigin, type OwnChartRendering } from "./origin.js";
import { apisAskedFor, documentsOf, RAY_APIS, render, type RenderedDocument, type Request } from "./render.js";
import { alignmentsIn, lineOf, TemplateLines } from "./template-lines.js";
import { mayVary, withOtherTime, withoutRequired } from "./template-text.js";
import {
  type KnownValues,
  knownValues,
  OTHER_STAND_IN,
  STAND_IN,
  type StandIn,
  withAssigned,
  withUnknowns,
} from "./unknowns.js";
import { ValuesTrace } from "./values-trace.js";

const RAY_OBJECT = /^[ \t]*kind: *["']?Ray(?:Cluster|Job|Service|CronJob)\b/m;
const RAY_GROUP = /^apiVersion: *["']?ray\.io\//m;

interface Rendered {
  request: Request;
  stdout: string;
}

const MAX_INTEGERS = 200;
const MAX_TEMPLATES_LEFT_OUT = 5;

function assignedIntegers(layers: readonly ValuesLayer[]): Path[] {
  const assigned = layers.flatMap(({ value, isAssignments }) => (isAssignments ? leavesOf(value) : []));
  return assigned
    .filter(({ leaf }) => Number.isSafeInteger(leaf))
    .slice(0, MAX_INTEGERS)
    .map(({ path }) => path)
    .filter((path) => writerOf(layers, path)?.layer.isAssignments);
}

const filled = (paths: readonly Path[], value: Value): StandIn[] => paths.map((path) => ({ path, value }));

/** The rendering that is checked. Blanks stay empty unless the chart then fails to render. */
async function renderFirst(
  request: Request,
  values: KnownValues,
  place: Place,
  isOpen: boolean,
): Promise<Rendered | Unchecked> {
  let [tried, outcome] = [request, await render(request)];
  const firstError = outcome.type === "failed" ? outcome.error : "";
  if (outcome.type === "failed" && values.blanks.length > 0) {
    tried = { ...request, values: withAssigned(values, filled(values.blanks, STAND_IN)) };
    outcome = await render(tried);
  }
  if (outcome.type === "done") return { request: tried, stdout: outcome.stdout };
  if (outcome.type === "stopped") return { place, reason: outcome.reason, needs: outcome.needs };
  // An error that stays the same with the blanks filled in is not about them.
  const hasStandIns = values.alternatives.length > 0 || outcome.error !== firstError;
  const circumstances = { place, isOpen, hasStandIns, values: values.effective };
  const failure = await explainRenderFailure(tried, outcome.error, circumstances);
  return failure.fault || failure.needs
    ? failure
    : ((await renderTheRest(request, firstError)) ?? (await renderTheRest(tried, outcome.error)) ?? failure);
}

/** A Secret that wants a password, or a Service that wants a remote helper, need not keep Ray from being checked. */
async function renderTheRest(whole: Request, firstError: string): Promise<Rendered | undefined> {
  let [request, error] = [whole, firstError];
  for (let count = 0; count < MAX_TEMPLATES_LEFT_OUT; count++) {
    const bundle = withoutFailingTemplate(request.bundle, error);
    if (!bundle) break;
    request = { ...request, bundle };
    const outcome = await render(request);
    if (outcome.type === "done" && RAY_GROUP.test(outcome.stdout)) return { request, stdout: outcome.stdout };
    if (outcome.type !== "failed") break;
    ({ error } = outcome);
  }
  return undefined;
}

/** A rendering with other values for everything that is uncertain. Undefined where that is needed but fails. */
async function renderSecond(
  request: Request,
  values: KnownValues,
  isOpen: boolean,
  isOtherCluster = false,
): Promise<RenderedDocument[] | undefined> {
  const { templates, otherFiles } = request.bundle;
  const texts = [...templates.values()].map(({ text }) => text);
  const varies = [...texts, JSON.stringify(values.effective), ...[...otherFiles.values()].map(decode)].some(mayVary);
  const hasRequired = isOpen && texts.some((text) => text.includes("required"));
  if (!isOtherCluster && !varies && !hasRequired && values.blanks.length + values.alternatives.length === 0) return [];

  // The comment keeps this rendering from being answered with the first.
  const rewrite = (filler: string) => (text: string) =>
    `${withOtherTime(isOpen ? withoutRequired(text, filler) : text)}{{/* again */}}`;
  const attempts = [
    { blanks: values.blanks, filler: OTHER_STAND_IN },
    { blanks: values.blanks, filler: `other${STAND_IN}` },
    { blanks: [], filler: STAND_IN },
  ];
  for (const { blanks, filler } of attempts) {
    const assignments = [...filled(blanks, filler), ...values.alternatives];
    const outcome = await render({
      ...request,
      values: withAssigned({ ...values, given: request.values }, assignments),
      rewrite: rewrite(filler),
    });
    if (outcome.type === "done") return documentsOf(outcome.stdout);
    if (outcome.type === "stopped") break;
  }
  return undefined;
}

/** Helm passes its output on unchanged, so a key that a template and a value both set appears twice. */
async function duplicatesIn(rendered: RenderedDocument, { lines }: OwnChartRendering): Promise<SourceDiagnostic[]> {
  const diagnostics: SourceDiagnostic[] = [];
  for (const { path, ...spans } of rendered.document.duplicates) {
    const [first, last] = await Promise.all([spans.first, spans.last].map(({ line }) => lines.behind(rendered, line)));
    if (first && last) diagnostics.push(duplicateKey(path, last.place, "rendered before it", first.place));
  }
  return diagnostics;
}

function noRayByDefault({ templates }: Bundle): Unchecked[] {
  const template = [...templates.values()].find(({ text }) => RAY_OBJECT.test(text) && RAY_GROUP.test(text));
  if (!template) return [];
  const reason =
    "the chart renders no Ray resource with its default values, so none was checked. List the values files that it is deployed with under `helm` in `.github/ray-review.yml`";
  return [{ place: lineOf(template, 1).place, reason, fault: { rule: "helm/no-ray-by-default", offending: "" } }];
}

/** @param isDeployed The release has the values that the chart is really deployed with, and not just the defaults. */
export async function loadChart(
  tree: Tree,
  folder: string,
  release: HelmRelease,
  isDeployed: boolean,
): Promise<Loaded> {
  const [bundle, { layers, incomplete, diagnostics, unchecked, gaps = [] }] = await Promise.all([
    bundleChart(tree, folder, release.replacesDefaults),
    release.values(tree),
  ]);
  const loaded: Loaded = {
    ...nothingLoaded(),
    diagnostics: [...bundle.diagnostics, ...diagnostics],
    unchecked: [...bundle.unchecked, ...unchecked],
  };
  if (loaded.unchecked.length > 0) return loaded;
  loaded.unchecked.push(...gaps);

  const isOpen = !isDeployed || incomplete === true;
  const values = knownValues(bundle, layers, isOpen);
  if (bundle.schemas.length > 0 && !release.skipsSchema) {
    const { checkValuesSchemas } = await import("./values-schema.js");
    for (const found of await checkValuesSchemas(tree, { bundle, layers, values, isOpen })) {
      loaded.diagnostics.push(...found.diagnostics);
      loaded.unchecked.push(...found.unchecked);
    }
  }
  const asked = release.capabilities?.apiVersions ? [] : apisAskedFor(bundle);
  const wanted: Request = {
    bundle,
    name: typeof release.name === "string" ? release.name : STAND_IN,
    namespace: release.namespace ?? STAND_IN,
    capabilities: {
      ...release.capabilities,
      apiVersions: release.capabilities?.apiVersions ?? [...RAY_APIS, ...asked],
    },
    values: values.given,
    integers: assignedIntegers(layers),
    rewrite: isOpen ? (text) => withoutRequired(text, STAND_IN) : undefined,
  };
  const first = await renderFirst(wanted, values, release.place, isOpen);
  if ("reason" in first) {
    // Helm stops at the schema, so a template that fails on the same values is no second mistake.
    const isReported = loaded.diagnostics.some(({ rule, severity }) => rule === "helm/values-schema" && !severity);
    return { ...loaded, unchecked: [isReported ? { ...first, fault: undefined, isExpected: true } : first] };
  }
  const { request, stdout } = first;
  const all = documentsOf(stdout);
  const documents = all.filter(({ document }) => !isUnrelated(document.text) && objectsIn(document.value).length > 0);
  const withObjects = all.filter(({ document }) => otherObjectsIn(document).length > 0);
  if (documents.length === 0) loaded.unchecked = isDeployed ? gaps : noRayByDefault(bundle);
  if (documents.length === 0 && (withObjects.length === 0 || !isDeployed)) return { ...loaded, objects: [] };
  // Which APIs the cluster serves is unknown. A chart that doesn't render without them is taken to have them.
  const without = { ...request, capabilities: { ...request.capabilities, apiVersions: RAY_APIS } };
  const second =
    (asked.length > 0 ? await renderSecond(without, values, isOpen, true) : undefined) ??
    (await renderSecond(request, values, isOpen));
  if (!second) {
    if (documents.length === 0) return loaded;
    const reason = "what the chart renders depends on values that are not in this repository";
    return { ...loaded, unchecked: [{ place: release.place, reason }] };
  }

  const others = new Map(second.map(({ source, ordinal, document }) => [`${ordinal} ${source}`, document]));
  const rendering: OwnChartRendering = {
    release,
    request,
    values,
    layers: [...bundle.defaults, ...layers],
    lines: new TemplateLines(request, alignmentsIn(tree)),
    trace: new ValuesTrace(request, values),
  };
  const valueOf = (rendered: RenderedDocument): Value => {
    const { value = null } = rendered.document;
    const other = others.get(`${rendered.ordinal} ${rendered.source}`)?.value;
    const counterpart = isMap(value) && isMap(other) && value.kind === other.kind ? other : undefined;
    return markPlaceholders(withUnknowns(value, counterpart, isOpen));
  };
  for (const rendered of documents) {
    for (const object of objectsIn(valueOf(rendered)))
      loaded.resources.push({ value: object.value, origin: new OwnChartOrigin(rendering, rendered, object.path) });
    loaded.diagnostics.push(...(await duplicatesIn(rendered, rendering)));
  }
  const objects = withObjects.flatMap((rendered) =>
    otherObjectsOf(valueOf(rendered)).map(({ value, path }) => ({
      value,
      origin: new OwnChartOrigin(rendering, rendered, path),
    })),
  );
  // A template that failed was left out, and a remote dependency is not rendered here.
  return { ...loaded, objects, hasMoreObjects: isOpen || request.bundle !== bundle || gaps.length > 0 };
}
