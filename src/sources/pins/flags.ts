// The settings on a component's command line. They are read from the text, so that they are found in a Deployment, a
// patch of either kind and a template alike.
import type { Place } from "../../data/place.js";
import { KUBERAY_GATES } from "../../model/kuberay/gates.js";
import type { Component } from "../../model/releases.js";
import type { WrittenText } from "../../repo/node.js";
import type { YamlDocument } from "../../yaml/document.js";
import { lineEnd, LineIndex } from "../../yaml/lines.js";
import type { Declaration } from "../declarations.js";
import type { OperatorSettings, PinCandidate } from "./settle.js";
import { upstreamFolder, versionOf } from "./upstream.js";

/** A flag's value follows `=`, or is the next argument. */
const GATES = /--feature-gates[="',\s-]{1,80}(\w[\w=,]*|\$|\{)?/g;
const SCHEDULER = /--batch-scheduler(?:=["']?|["',\s][-"',\s]{0,80})([a-z][a-z-]*)/;
const VOLCANO_SWITCH = /--enable-batch-scheduler(?![\w-]|=false)/;
const WATCHED = /--watch-namespace(?:=["']?|["',\s][-"',\s]{0,80})([a-z\d][a-z\d,-]*)["']?(?=[\s,\]]|$)/;
const MAX_FLAGS = 20;

export function withoutComments(text: string): string {
  return text.replace(/(?<=^|\s)#.*/g, (comment) => " ".repeat(comment.length));
}

export function placeIn(file: string, { text, linesAbove }: YamlDocument, offset: number): Place {
  const span = new LineIndex(text).span(offset, lineEnd(text, offset));
  return { file, ...span, line: span.line + linesAbove, endLine: span.endLine + linesAbove };
}

export function flagsIn(component: Component, file: string, document: YamlDocument): OperatorSettings {
  const text = withoutComments(document.text);
  const settings: OperatorSettings = {};
  if (component === "yunikorn") return settings;
  for (const { 1: list = "", index } of [...text.matchAll(GATES)].slice(0, MAX_FLAGS)) {
    const pairs = list.split(",").map((pair) => pair.split("="));
    if (pairs.some(([, state]) => state !== "true" && state !== "false")) settings.incomplete = true;
    // One file may patch both operators.
    const own = pairs.flatMap(([name = "", state]) =>
      (state === "true" || state === "false") && Object.hasOwn(KUBERAY_GATES, name) === (component === "kuberay")
        ? [[name, state === "true"] as const]
        : [],
    );
    if (own.length === 0) continue;
    const value = { ...settings.featureGates?.value, ...Object.fromEntries(own) };
    settings.featureGates = { value, place: placeIn(file, document, index) };
  }
  const scheduler = component === "kuberay" ? (SCHEDULER.exec(text) ?? VOLCANO_SWITCH.exec(text)) : null;
  if (scheduler)
    settings.batchScheduler = { value: scheduler[1] ?? "volcano", place: placeIn(file, document, scheduler.index) };
  const watched = component === "kuberay" ? WATCHED.exec(text) : null;
  if (watched)
    settings.watches = { value: watched[1]?.split(",") ?? [], place: placeIn(file, document, watched.index) };
  return settings;
}

/** What an object installs that applies a folder of an operator's own Git repository, with its patches' flags. */
export function upstreamManifestPins(
  url: string | undefined,
  path: string | undefined,
  revision: WrittenText,
  { address, document }: Declaration,
): PinCandidate[] {
  const upstream = upstreamFolder(url, path);
  if (!upstream) return [];
  const { component, contains } = upstream;
  const pin = { component, version: versionOf(revision.text), place: revision.place };
  return [contains === "crds" ? { ...pin, role: "crds" } : { ...pin, ...flagsIn(component, address.file, document) }];
}
