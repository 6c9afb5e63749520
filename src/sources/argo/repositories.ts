// Which of the addresses that Applications name is this repository's own.
import type { Node } from "../../repo/node.js";
import { resolvePath } from "../../repo/paths.js";
import { isPlaceholder } from "../../repo/placeholders.js";
import type { Tree } from "../../repo/tree.js";

/** The same for the HTTPS and the SSH address of a repository. */
const nameOf = (url: string): string =>
  url
    .toLowerCase()
    .replace(/(?:\.git)?\/?$/, "")
    .split(/[/:]/)
    .slice(-2)
    .join("/");

export class Repositories {
  private readonly own: Set<string>;

  /** An address is this repository's if an Application takes a folder from it that is here. */
  constructor(applications: readonly Node[], tree: Tree) {
    const sources = applications
      .flatMap((object) => [object.at("spec"), object.at("spec", "template", "spec")])
      .flatMap((spec) => [spec.at("source"), ...spec.at("sources").items]);
    const local = sources.filter((source) => {
      const folder = resolvePath("", source.at("path").string ?? "");
      return folder && tree.under(folder).length > 0;
    });
    const urls = local.flatMap((source) => source.at("repoURL").string ?? []);
    this.own = new Set(urls.filter((url) => !isPlaceholder(url)).map(nameOf));
  }

  /** For a path that doesn't show which repository is meant: one that is not here, or the root, which every one has. */
  ownerOf(url: string | undefined): "this" | "other" | "unknown" {
    if (url === undefined || isPlaceholder(url) || this.own.size === 0) return "unknown";
    return this.own.has(nameOf(url)) ? "this" : "other";
  }
}
