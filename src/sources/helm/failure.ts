// Why a chart did not render, and whether that is certainly an error in the chart.
import type { Place } from "../../data/place.js";
import { hiding, secretsIn } from "../../data/secrets.js";
import { valueAt, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Unchecked } from "../../repo/diagnostics.js";
import { folderOf, lastPartOf } from "../../repo/paths.js";
import { isUnrelated } from "../objects.js";
import { quoted } from "../sandbox/run.js";
import type { Bundle, Template } from "./bundle.js";
import { documentsOf, render, type Request } from "./render.js";
import { lineOf, TemplateLines } from "./template-lines.js";
import { pastedValues, unclosedBlock } from "./template-text.js";

export interface Circumstances {
  /** Where to report what no line can be found for. */
  place: Place;
  /** The values that it was rendered with are not all that it gets. */
  isOpen: boolean;
  hasStandIns: boolean;
  values: ValueMap;
}

/** An empty block is pasted as `null` or `{}`, which is not YAML among keys, where a filled one would be. */
function pastesEmptyBlock({ text, scope }: Template, line: number, values: ValueMap): boolean {
  const nearby = text.split("\n").slice(Math.max(0, line - 3), line + 1);
  return pastedValues(nearby.join("\n")).some((path) => {
    const block = valueAt(values, [...scope, ...path]) ?? {};
    return typeof block === "object" && Object.keys(block).length === 0;
  });
}

const TEMPLATE_LINE = /(?<=^|[\s(])([^\s():"]{1,500}):(\d+)(?=[:)\s])/g;
const INVALID_YAML =
  /^YAML parse error on (.{1,500}?): (?:error converting YAML to JSON: yaml: )?(?:line (\d+): )?(.*)/;
/** `.Values` where the dot is no longer the root. No values can fix that. */
const LOST_ROOT =
  /at <\.(?:Values|Release|Chart)\.(\w+)[\w.]*>:\s+(?:nil pointer evaluating interface \{\}\.\1\b|can't evaluate field (?:Values|Release|Chart) )/;
/** The deployer's Helm may have these where ours doesn't. */
const NEWER_FUNCTION = /^function "(?:mustToYaml|mustToJson|mustToToml|toYamlPretty|fromToml)" not defined/;
/** In a cluster these give other answers than in `helm template`. */
const ASKS_CLUSTER = /\blookup\s|\.Capabilities\b|\.Release\.Is(?:Upgrade|Install)\b/;

async function lineOfInvalidYaml(request: Request, source: string, reported: number): Promise<Place | undefined> {
  const outcome = await render({ ...request, evenIfInvalid: true });
  const documents = documentsOf(outcome.type === "stopped" ? "" : outcome.stdout).filter(
    (other) => other.source === source,
  );
  const rendered = documents.find(({ document }) => document.error) ?? documents[0];
  if (!rendered) return undefined;
  // helm's line is the one where its parser gave up, which is nearer the mistake than the start of the value that ran on.
  const line = Math.max(reported, rendered.document.error?.span.line ?? 1);
  const lines = new TemplateLines(request);
  return ((await lines.behind(rendered, line)) ?? (await lines.behind(rendered, line - 1)))?.place;
}

/** The innermost cause, without the places that lead to it. */
function causeOf(error: string): string {
  const lines = error
    .replace(/\n+Use --debug flag[^]*/, "")
    .trim()
    .split("\n");
  const last = (error.startsWith("execution error") ? lines[0] : lines.at(-1)) ?? "";
  return last.slice(0, 2000).replace(/^.*(?:\.\w+:\d+(?::\d+)?\)?|>|template): /, "");
}

/** Some other object, the notes, or a template that only tests the cluster and the values. */
function printsNoRay({ file, text }: Template): boolean {
  return (
    isUnrelated(text) ||
    file.endsWith("/NOTES.txt") ||
    !/\b(?:kind|define|include|template|tpl|toYaml|Files)\b/.test(text)
  );
}

/** The chart with the template that failed turned into a partial, where that clearly prints no Ray resource. */
export function withoutFailingTemplate(bundle: Bundle, error: string): Bundle | undefined {
  const names = [INVALID_YAML.exec(error), ...error.matchAll(TEMPLATE_LINE)];
  const failing = names.map((match) => bundle.named.get(match?.[1] ?? "")).find(Boolean);
  if (!failing || !printsNoRay(failing)) return undefined;
  const templates = [...bundle.templates].map(
    ([path, template]) => [template === failing ? `${folderOf(path)}/_${lastPartOf(path)}` : path, template] as const,
  );
  return { ...bundle, templates: new Map(templates) };
}

export async function explainRenderFailure(
  request: Request,
  error: string,
  { place, isOpen, hasStandIns, values }: Circumstances,
): Promise<Unchecked> {
  const { named, absent, templates } = request.bundle;
  const [, source, yamlLine, yamlCause] = INVALID_YAML.exec(error) ?? [];
  const culprit = source === undefined ? undefined : named.get(source);
  const mentioned = [...error.matchAll(TEMPLATE_LINE)].flatMap(([, name = "", line]) => {
    const template = named.get(name);
    return template ? [{ template, ...lineOf(template, Number(line)) }] : [];
  });
  const template = culprit ?? mentioned.at(-1)?.template;
  const at = culprit
    ? ((await lineOfInvalidYaml(request, source ?? "", Number(yamlLine ?? 1))) ?? lineOf(culprit, 1).place)
    : (mentioned.at(-1)?.place ?? place);
  const cause = hiding(secretsIn(values), yamlCause ?? causeOf(error));
  const said = quoted(cause);

  const isSyntax = error.startsWith("parse error");
  const broken = (where: Place, what: string, advice = ""): Unchecked => ({
    place: where,
    reason: `${what}, so the chart cannot be installed. Helm reports ${said}${advice && `. ${advice}`}`,
    fault: { rule: "helm/broken-template", offending: `${where.file} ${cause.replace(/\d+/g, "")}` },
  });
  if (error.startsWith("unknown flag"))
    return { place, reason: "rendering it needs `helm` 3.16 or later", needs: "helm" };
  if (NEWER_FUNCTION.test(cause))
    return { place: at, reason: `it needs a newer \`helm\` than this one, which says ${said}` };
  const unclosed = template && isSyntax && cause === "unexpected EOF" ? unclosedBlock(template.text) : undefined;
  if (template && unclosed) return broken(lineOf(template, unclosed).place, "this block has no `end`");
  if (template && LOST_ROOT.test(error) && !error.includes("calling tpl"))
    return broken(at, "`.` is not the root context here", "Inside `range` or `with`, start the path with `$.`");
  const [missing] = absent;
  if (missing && !isSyntax && !culprit && /no template|nil pointer/.test(cause)) {
    const reason = `the chart does not render without its dependency ${code(missing.name)}, which is not in this repository (helm says ${said})`;
    return { place: missing.declared?.place ?? at, reason };
  }
  const awaitsBlock = isOpen && culprit !== undefined && pastesEmptyBlock(culprit, at.line, values);
  const needsValues =
    !isSyntax && !cause.startsWith("no template") && (culprit ? hasStandIns || awaitsBlock : isOpen || hasStandIns);
  if (needsValues) {
    const advice = "name the values that it is deployed with under `helm` in `.github/ray-review.yml`";
    return {
      place: at,
      reason: `the chart does not render with the values in this repository (helm says ${said}); ${advice}`,
    };
  }
  const dependsOnCluster =
    !isSyntax &&
    !culprit &&
    [...templates.values()].some(
      (other) => ASKS_CLUSTER.test(other.text) && (other === template || error.startsWith("execution error")),
    );
  if (!template || dependsOnCluster)
    return { place: at, reason: `helm could not render the chart here, and says ${said}` };
  return broken(at, culprit ? "this template renders invalid YAML" : "this template fails to render");
}
