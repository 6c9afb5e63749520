import { getOrCreate } from "../data/collections.js";
import { childOf, type Path, type Value } from "../data/value.js";
import { YamlDocument } from "./document.js";

/** Reads paths that may go on inside a string that holds YAML. */
export class DeepReader {
  private readonly parsed = new Map<string, YamlDocument>();

  at(value: Value | undefined, path: Path): Value | undefined {
    return path.reduce<Value | undefined>((parent, key) => {
      const text = typeof parent === "string" ? parent : undefined;
      return childOf(text ? getOrCreate(this.parsed, text, () => new YamlDocument(text)).value : parent, key);
    }, value);
  }
}
