import { writesRayValues } from "../ray-chart/index.js";
import type { Source } from "../source.js";

const isTerraformFile = (path: string): boolean => /\.(?:tf|tfvars|hcl)$/.test(path);

export const terraform: Source = {
  traits: { "ray-release": writesRayValues },
  reads: isTerraformFile,
  async extract(tree, charts) {
    const promising = (await tree.withTrait("pin")).filter(isTerraformFile);
    return promising.length > 0 ? (await import("./project.js")).installsOfProject(tree, charts, promising) : {};
  },
};
