// Finds the template line behind a line of output, by rendering once more with marks in the templates.
import { getOrCreate } from "../../data/collections.js";
import type { Place } from "../../data/place.js";
import { perTree } from "../../repo/tree.js";
import type { Template } from "./bundle.js";
import { render, type RenderedDocument, type Request } from "./render.js";
import { MARK, withLineMarks } from "./template-text.js";

export interface TemplateLine {
  place: Place;
  /** Without its line end. */
  text: string;
}

interface MarkedLine {
  text: string;
  template?: Template;
  line: number;
}

export function lineOf({ file, text }: Template, line: number): TemplateLine {
  const own = (text.split("\n", line)[line - 1] ?? "").replace(/\r$/, "");
  const column = Math.max(0, own.search(/\S/)) + 1;
  return {
    text: own,
    place: { file, line, column, endLine: line, endColumn: Math.max(column, own.trimEnd().length + 1) },
  };
}

/** A line belongs to the last mark before its first visible character. */
function readMarks(stdout: string, templates: readonly Template[]): Map<string, MarkedLine[][]> {
  const bySource = new Map<string, MarkedLine[][]>();
  let documents: MarkedLine[][] = [];
  let owner: Omit<MarkedLine, "text"> = { line: 1 };
  for (const row of stdout.split(/\r?\n/)) {
    const text = row.replace(MARK, "");
    let [lineOwner, markLength] = [owner, 0];
    for (const { 0: mark, 1: id, 2: line, index } of row.matchAll(MARK)) {
      owner = { template: templates[Number(id)], line: Number(line) };
      if (index - markLength <= text.search(/\S/)) lineOwner = owner;
      markLength += mark.length;
    }
    const source = /^# Source: (.*)/.exec(row)?.[1];
    if (source !== undefined) bySource.set(source, (documents = bySource.get(source) ?? []));
    if (source !== undefined || /^---(?:\s|$)/.test(text)) documents.push([]);
    else if (text.trim() !== "") documents.at(-1)?.push({ text, ...lineOwner });
  }
  return bySource;
}

/** The template line behind each line of output. */
type Alignment = Promise<Map<number, MarkedLine>>;

/** For each tree, a chart's first alignment of each sequence of keys. Its releases mostly differ in their values alone. */
export const alignmentsIn = perTree(() => new Map<string, Alignment>());

/** Whether no other line of its template could have printed a line, in whichever branch. */
function isOnlySourceOf(printed: string, { template, line }: MarkedLine): boolean {
  const alike = template?.text.split("\n").flatMap((text, index) => (text.trim() === printed.trim() ? index + 1 : []));
  return alike?.length === 1 && alike[0] === line;
}

export class TemplateLines {
  private readonly probes = new Map<boolean, Promise<Map<string, MarkedLine[][]>>>();
  private readonly aligned = new Map<RenderedDocument, Alignment>();

  constructor(
    private readonly request: Request,
    private readonly shared = new Map<string, Alignment>(),
  ) {}

  /** Undefined where the marks change what the chart renders. */
  async behind(rendered: RenderedDocument, line: number): Promise<TemplateLine | undefined> {
    const shared = this.aligned.has(rendered) ? undefined : await this.sharedLine(rendered, line);
    const marked = shared ?? (await this.alignmentOf(rendered)).get(line);
    return marked?.template && lineOf(marked.template, marked.line);
  }

  private alignmentOf(rendered: RenderedDocument): Alignment {
    return getOrCreate(this.aligned, rendered, () => this.align(rendered));
  }

  private async sharedLine(rendered: RenderedDocument, line: number): Promise<MarkedLine | undefined> {
    const { source, document } = rendered;
    const shape = [this.request.bundle.named.get(source)?.file, source, document.text.replace(/:.*/g, "")].join("\n");
    const marked = (await getOrCreate(this.shared, shape, () => this.alignmentOf(rendered))).get(line);
    return marked && isOnlySourceOf(document.text.split("\n")[line - 1] ?? "", marked) ? marked : undefined;
  }

  private async align({ source, document }: RenderedDocument): Alignment {
    const rows = document.text
      .split("\n")
      .map((text, index) => ({ text: text.trim(), line: index + 1 }))
      .filter(({ text }) => text !== "");
    const keyOf = (text = ""): string | undefined => text.trim().split(":", 1)[0];
    let best: { lines: MarkedLine[]; score: number } | undefined;
    for (const inHelpers of [true, false]) {
      for (const lines of (await this.probe(inHelpers)).get(source) ?? []) {
        if (lines.length !== rows.length) continue;
        const alike = rows.filter(({ text }, index) => keyOf(text) === keyOf(lines[index]?.text)).length;
        const equal = rows.filter(({ text }, index) => text === lines[index]?.text.trim()).length;
        const isUsable = alike === rows.length || (!inHelpers && alike > rows.length * 0.9);
        if (isUsable && equal > (best?.score ?? -1)) best = { lines, score: equal };
      }
      if (best) break;
    }
    return new Map(best?.lines.map((marked, index) => [rows[index]?.line ?? 0, marked]));
  }

  private probe(inHelpers: boolean): Promise<Map<string, MarkedLine[][]>> {
    return getOrCreate(this.probes, inHelpers, async () => {
      const { bundle, rewrite } = this.request;
      const templates = [...bundle.templates.values(), ...bundle.embedded.values()];
      const ids = new Map(templates.map((template, id) => [template, id]));
      // Like named templates, files may be read as data.
      const otherFiles = new Map(bundle.otherFiles);
      for (const [path, file] of inHelpers ? bundle.embedded : [])
        otherFiles.set(path, withLineMarks(file.text, ids.get(file) ?? 0, true));
      const outcome = await render({
        ...this.request,
        bundle: { ...bundle, otherFiles },
        evenIfInvalid: true,
        rewrite: (text, template) =>
          withLineMarks(rewrite?.(text, template) ?? text, ids.get(template) ?? 0, inHelpers),
      });
      return readMarks(outcome.type === "stopped" ? "" : outcome.stdout, templates);
    });
  }
}
