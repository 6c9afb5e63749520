// What makes objects in a kustomization: ConfigMaps and Secrets.
import { type Place, startOf } from "../../data/place.js";
import { type Path, stringAt, type ValueMap } from "../../data/value.js";
import { code } from "../../data/words.js";
import type { Node } from "../../repo/node.js";
import { inexactOrigin } from "../../repo/origin.js";
import { resolveInTree } from "../../repo/paths.js";
import { decode } from "../../repo/snapshot.js";
import type { LayerReader } from "./layer-reader.js";
import type { Layer, ResourceFile } from "./model.js";
import { generatorFileOf } from "./references.js";
import { inlineOrFile } from "./steps.js";

const GENERATOR_KEYS = ["name", "namespace", "behavior", "literals", "options", "type"];
const BUILT_IN = new Map([
  ["ConfigMapGenerator", "configMapGenerator"],
  ["SecretGenerator", "secretGenerator"],
]);

async function dataFile(reader: LayerReader, entry: Node, reference: string): Promise<string> {
  const path = reader.dataFileOf(entry, reference);
  const [content] = path === undefined ? [] : await reader.tree.read([path]);
  reader.plan.isPartial ||= content === null || content === undefined;
  return reader.write(content ?? "", entry);
}

async function generator(reader: LayerReader, entry: Node, handled: string[] = []): Promise<ValueMap> {
  const [files, envs]: [string[], string[]] = [[], []];
  for (const file of entry.at("files").items) {
    const { key, reference } = generatorFileOf(file);
    files.push(`${key}=${await dataFile(reader, file, reference)}`);
  }
  const lines = entry.at("literals").items.flatMap(({ string }) => string ?? []);
  for (const env of [...entry.at("envs").items, entry.at("env")].filter(({ string }) => string)) {
    const name = await dataFile(reader, env, env.string ?? "");
    envs.push(name);
    for (const line of decode(reader.plan.files.get(`${reader.layer.folder}/${name}`) ?? "").split("\n"))
      lines.push(line);
  }
  for (const line of lines) reader.plan.secrets.push(line.slice(line.indexOf("=") + 1).trim());
  return { ...reader.only(entry, GENERATOR_KEYS, ["files", "envs", "env", ...handled]), files, envs };
}

/** What a generator makes, before the build. A key that comes from a file is located in that file. */
function generated(reader: LayerReader, key: string, entry: Node, name: Node, chain: readonly Layer[]): ResourceFile {
  const placeOf = ([section, own]: Path): Place => {
    if (section === "metadata") return name.place;
    const file = entry
      .at("files")
      .items.map(generatorFileOf)
      .find((one) => one.key === own);
    const path = file && resolveInTree(reader.folder, file.reference);
    const literal = entry.at("literals").items.find(({ string }) => string?.split("=", 1)[0] === own);
    return path !== undefined && reader.tree.has(path) ? startOf(path) : (literal ?? name).place;
  };
  const value = { kind: key === "secretGenerator" ? "Secret" : "ConfigMap", metadata: { name: name.value } };
  return { file: "", value, origin: inexactOrigin(placeOf), chain: [...chain] };
}

/** The kustomization's `configMapGenerator` and `secretGenerator`, with those that `generators` configures. */
export async function readGenerators(
  reader: LayerReader,
  kustomization: Node,
  chain: readonly Layer[],
): Promise<ValueMap> {
  const lists: Record<string, ValueMap[]> = {};
  for (const key of BUILT_IN.values())
    for (const entry of kustomization.at(key).items) {
      (lists[key] ??= []).push(await generator(reader, entry));
      reader.plan.others.push(generated(reader, key, entry, entry.at("name"), chain));
    }
  for (const entry of kustomization.at("generators").items) {
    for (const { node: config } of await inlineOrFile(reader, entry, true)) {
      const kind = stringAt(config.value, ["kind"]) ?? "";
      const key = stringAt(config.value, ["apiVersion"]) === "builtin" ? BUILT_IN.get(kind) : undefined;
      if (key === undefined) {
        reader.reject(entry, `what the generator ${code(kind)} makes is unknown, as plugins are never run`, true);
        continue;
      }
      reader.plan.others.push(generated(reader, key, config, config.at("metadata", "name"), chain));
      const named = reader.only(config.at("metadata"), ["name", "namespace"], ["labels", "annotations"]);
      (lists[key] ??= []).push({ ...named, ...(await generator(reader, config, ["apiVersion", "kind", "metadata"])) });
    }
  }
  return lists;
}
