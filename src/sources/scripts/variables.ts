// The simple variables of a script, a Makefile or a workflow, and the words that they are part of.
import { type LineEdit, linesOfText, type Place } from "../../data/place.js";
import type { WrittenText } from "../../repo/node.js";
import { folderOf, resolveInTree } from "../../repo/paths.js";
import { isYamlFile } from "../../repo/traits.js";
import type { Tree } from "../../repo/tree.js";

const MAX_INCLUDES = 10;
const MAX_DEPTH = 5;
const LONGEST_LINE = 2000;

const ASSIGNMENT =
  /^\s*(?:(?:export|readonly|local|override|declare(?: -\w+)?)\s+)?\$?([A-Za-z_]\w*)\s*(?:\?|:{0,2})=\s*(.*)/;
const DEFAULT = /^\s*:\s+"?\$\{(\w+):?=([^}]*)\}/;
const YAML_ENTRY = /^\s*([A-Za-z_][\w-]*):\s+(\S.*)/;
/** As in `os.getenv("NAME", "1.4.2")`. */
const LOOKUP_WITH_DEFAULT = /^[\w.]*(?:env|get)\w*\(\s*["']\w+["']\s*,\s*(.*)/;
const INCLUDE = /^\s*(?:source|\.|-?include)\s+(?:.*[)}"]\/|"?\$\w+\/)?"?([\w./-]+)/;
/** The spellings of GitHub Actions, Task, just and Make. */
const OTHER_REFERENCE = /\$?\{\{\s*(?:env\.|\.)?([\w.-]+)\s*\}\}|\$\((\w+)\)|\$\$(?=[{\w])/g;
const REFERENCE = /\$\{([\w.-]+?)(?::?[-=]([^{}]*)|(#v))?\}|\$(\w+)/g;

const ENTERS_FOLDER = /(?:^|[\s;&(@])(?:cd|pushd) +"?([\w./${}-]+)/;
const WORKING_FOLDER = /^[\s-]*(?:working-directory|dir): *["']?([\w./${}-]+)/;
/** A workflow's step may name its folder after its command. */
const NEARBY_LINES = 8;

interface Assignment {
  name: string;
  text: string;
  line: number;
  place: Place;
}

function valueIn(written: string): string {
  const [, double, single, bare] = /^(?:"([^"]*)"|'([^']*)'|([^\s;]*))/.exec(written) ?? [];
  return double ?? single ?? bare ?? "";
}

export class ScriptFile {
  /** With every reference to a variable spelled as in a shell. */
  readonly lines: string[];
  /** Itself, and the files that it takes variables from. */
  readonly files: string[];
  private readonly written: string[];
  private readonly assignments: Assignment[];

  private constructor(
    readonly path: string,
    text: string,
  ) {
    this.files = [path];
    this.written = linesOfText(text.replace(/^\ufeff/, "")).map((line) => line.slice(0, LONGEST_LINE));
    this.lines = this.written.map((line) =>
      line.replace(OTHER_REFERENCE, (_all, a?: string, b?: string) => ((a ?? b) ? `\${${a ?? b ?? ""}}` : "$")),
    );
    this.assignments = this.lines.flatMap((row, index) => {
      const match = ASSIGNMENT.exec(row) ?? DEFAULT.exec(row) ?? (isYamlFile(path) ? YAML_ENTRY.exec(row) : null);
      const [, name, value = ""] = match ?? [];
      if (name === undefined) return [];
      const text = valueIn(LOOKUP_WITH_DEFAULT.exec(value)?.[1] ?? value);
      return { name, text, line: index + 1, place: this.placeOf(index + 1) };
    });
  }

  /** With the variables of the files that it sources or includes. */
  static async read(path: string, tree: Tree): Promise<ScriptFile> {
    const file = new ScriptFile(path, (await tree.text(path)) ?? "");
    const includes = file.lines.flatMap((row, index) => {
      const named = INCLUDE.exec(row)?.[1];
      const found = named === undefined ? undefined : file.find(named, tree);
      return found === undefined ? [] : { found, line: index + 1 };
    });
    for (const { found, line } of includes.slice(0, MAX_INCLUDES)) {
      const included = new ScriptFile(found, (await tree.text(found)) ?? "");
      file.files.push(found);
      for (const assignment of included.assignments) file.assignments.push({ ...assignment, line });
    }
    file.assignments.sort((a, b) => a.line - b.line);
    return file;
  }

  /** A script is run from its own folder or from the repository's root. */
  find(path: string, tree: Tree): string | undefined {
    const candidates = [folderOf(this.path), ""].map((folder) => resolveInTree(folder, path));
    return candidates.find((candidate) => candidate !== undefined && tree.has(candidate));
  }

  /** The files that a path in a command may name, where a variable that is not known stands for any name. */
  matches(written: string, line: number, tree: Tree): string[] {
    // A path that starts with such a variable starts at some folder of the repository.
    const path = written.replace(/^(?:\$\{[^}]*\}|\$\w+|[$`][^/]*)\/(?=.)/, "");
    const glob = path.replace(/\$\{[^}]*\}|\$\w+/g, "*");
    if (/[$`]|^\*(?:\.\w+)?$/.test(glob)) return [];
    const entered = this.lines.slice(0, line + NEARBY_LINES).flatMap((row, index) => {
      const folder = (index < line ? ENTERS_FOLDER.exec(row)?.[1] : undefined) ?? WORKING_FOLDER.exec(row)?.[1];
      return folder === undefined
        ? []
        : [folderOf(this.path), ""].flatMap(
            (from) => resolveInTree(from, this.fill(folder, index + 1).text ?? "") ?? [],
          );
    });
    for (const folder of [...entered.reverse(), folderOf(this.path), ""]) {
      const full = resolveInTree(folder, glob) ?? "";
      const found = full.includes("*") ? tree.globbed(full) : tree.has(full) ? [full] : [];
      if (found.length > 0) return found;
    }
    return [];
  }

  shows({ file, line }: Place, text: string): boolean {
    return file === this.path && this.written[line - 1]?.includes(text) === true;
  }

  /** Only where a line of its own shows the value once, and the new one needs no quotes. */
  replacing({ file, line }: Place, from: string, to: string): LineEdit[] | undefined {
    const row = file === this.path ? (this.written[line - 1] ?? "") : "";
    const found = [...row.matchAll(/(?<=(?:= ?|: )["']?|:-)[\w.+/@-]+/g)].filter(([value]) => value === from);
    const start =
      found.length === 1 && row.length < LONGEST_LINE && /^[\w.+/@-]+$/.test(to) ? found[0]?.index : undefined;
    return start === undefined
      ? undefined
      : [{ file, line, endLine: line, lines: [row.slice(0, start) + to + row.slice(start + from.length)] }];
  }

  placeOf(line: number): Place {
    const row = this.written[line - 1] ?? "";
    const column = Math.max(row.search(/\S/), 0) + 1;
    return { file: this.path, line, column, endLine: line, endColumn: row.trimEnd().length + 1 };
  }

  /** A word with its variables filled in. It lies where the last of them that contains a number is set. */
  fill(word: string, line: number, written = this.placeOf(line), depth = 0): WrittenText {
    let place = written;
    const text = word.replace(REFERENCE, (all, braced?: string, fallback?: string, strip?: string, bare?: string) => {
      const assignment = depth < MAX_DEPTH ? this.assignmentOf(braced ?? bare ?? "", line, written) : undefined;
      if (!assignment) return fallback ?? all;
      const inner = this.fill(assignment.text, assignment.line, assignment.place, depth + 1);
      const value = inner.text?.slice(0, LONGEST_LINE) ?? "";
      if (/\d/.test(value)) ({ place } = inner);
      return strip ? value.replace(/^v/, "") : value;
    });
    return { text, place };
  }

  /** A workflow's `env` may follow the step's command, and Make reads the whole file first. */
  private assignmentOf(name: string, line: number, from: Place): Assignment | undefined {
    const own = this.assignments.filter((other) => other.name === name && other.place !== from);
    if (isYamlFile(this.path)) return own.sort((a, b) => Math.abs(a.line - line) - Math.abs(b.line - line))[0];
    return own.findLast((other) => other.line <= line) ?? own[0];
  }
}
