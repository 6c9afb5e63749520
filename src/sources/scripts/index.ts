// Installs that someone runs, or is told to run: shell scripts, Makefiles, Tiltfiles, workflows and instructions.
import { groupBy } from "../../data/collections.js";
import type { Pin } from "../../data/pin.js";
import { Version } from "../../model/formats/version.js";
import { isYamlFile } from "../../repo/traits.js";
import type { Tree } from "../../repo/tree.js";
import type { ChartCatalog } from "../catalog.js";
import { evaluatedAnew } from "../evaluated.js";
import { filesLeadingToRay } from "../leads.js";
import { mayPin, versionOf } from "../pins/upstream.js";
import { combineExtractions, type Extraction, type Source } from "../source.js";
import { invocationsIn } from "./commands.js";
import { manifestPinsOf, releasesOf } from "./installs.js";
import { namedReleases } from "./mentions.js";
import { ScriptFile } from "./variables.js";

const SCRIPT =
  /\.(?:sh|bash|zsh|ps1|mk|just)$|(?:^|\/)(?:(?:GNUmake|Make|Just|Tilt|Jenkins)file(?:\.[\w-]+)?|[a-z\d][^./]*)$/;
/** Where a script may take its variables from. */
const VARIABLES = /(?:^|\/|\.)env(?:rc)?$/;
const PROSE = /\.(?:mdx?|rst|adoc)$/i;
const RUNS_A_TOOL = /(?:helm|kubectl|kustomize|\boc)\w*[)}"]*(?:\s+[-a-z]|\()/i;

const INSTALLS_A_CHART = /helm\w*[)}"]* [^\n]{0,200}?\b(?:install|upgrade)\b|helm_(?:resource|remote)\(/i;

const isScript = (path: string): boolean => SCRIPT.test(path) || isYamlFile(path);

function asMentions({ releases, pins }: Extraction): Pin[] {
  const ofReleases = releases.flatMap(({ chart }) =>
    "component" in chart ? { component: chart.component, version: versionOf(chart.version), place: chart.place } : [],
  );
  return [...ofReleases, ...pins].filter(({ version = "" }) => Version.parse(version));
}

async function installsIn(path: string, charts: ChartCatalog, tree: Tree): Promise<Partial<Extraction>[]> {
  const file = await ScriptFile.read(path, tree);
  const isProse = PROSE.test(path);
  const installs = invocationsIn(file).map((invocation) => {
    const found = combineExtractions([
      invocation.program === "helm"
        ? { releases: releasesOf(invocation, file, charts, tree) }
        : { pins: manifestPinsOf(invocation, file) },
    ]);
    return isProse || invocation.isQuoted ? { mentions: asMentions(found) } : found;
  });
  return isProse ? [...installs, { mentions: namedReleases(file) }] : installs;
}

export const scripts: Source = {
  traits: {
    script: (path, text) => isScript(path) && mayPin(text) && RUNS_A_TOOL.test(text),
    "helm-script": (path, text) => isScript(path) && INSTALLS_A_CHART.test(text),
    "names-ray-chart": (_path, text) => text.includes("kuberay/ray-cluster"),
    "makes-objects": (_path, text) =>
      /\bcreate +(?:secret|configmap|cm|(?:iam)?serviceaccount|sa|priorityclass)\b/.test(text),
    mention: (path, text) => PROSE.test(path) && mayPin(text),
  },
  // Only the base's prose counts, so a change to it alters nothing.
  reads: (path) => isScript(path) || VARIABLES.test(path),
  searches: (path) => isScript(path) || PROSE.test(path),
  extract: evaluatedAnew(async (tree, charts) => {
    const paths = [
      ...new Set([...(await tree.withTrait("script", "mention")), ...(await filesLeadingToRay(tree, "helm-script"))]),
    ];
    await tree.read(paths);
    const found = combineExtractions((await Promise.all(paths.map((path) => installsIn(path, charts, tree)))).flat());
    // One script may install the same release in several ways.
    const releases = [...groupBy(found.releases, ({ id }) => id).values()].flatMap((same) =>
      same.map((release, index) => (index === 0 ? release : { ...release, id: `${release.id} ${index}` })),
    );
    return { ...found, releases };
  }),
};
