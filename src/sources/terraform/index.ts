import { evaluatedAnew } from "../evaluated.js";
import { filesLeadingToRay } from "../leads.js";
import type { Source } from "../source.js";

const isTerraformFile = (path: string): boolean => /\.(?:tf|tfvars|hcl)$/.test(path);

export const terraform: Source = {
  traits: {
    "makes-objects": (_path, text) =>
      /kubernetes_(?:secret|config_map|service_account|persistent|priority|manifest)|kubectl_manifest|service_account/.test(
        text,
      ),
    "terraform-install": (_path, text) => /helm_release|helm_template|_manifest"|chart\w* *=|ray-cluster/.test(text),
  },
  reads: isTerraformFile,
  extract: evaluatedAnew(async (tree, charts) => {
    const pins = (await tree.withTrait("pin")).filter(isTerraformFile);
    const promising = [
      ...new Set([...pins, ...(await filesLeadingToRay(tree, "terraform-install")).filter(isTerraformFile)]),
    ];
    return promising.length > 0 ? (await import("./project.js")).installsOfProject(tree, charts, promising) : {};
  }),
};
