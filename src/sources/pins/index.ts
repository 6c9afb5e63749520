import type { Pin } from "../../data/pin.js";
import type { Tree } from "../../repo/tree.js";
import { isTerraformFile, terraformPins } from "../terraform/index.js";
import { argoPins } from "./argo.js";
import { unclaimedChartPins } from "./chart.js";
import { fluxPins } from "./flux.js";
import { helmfilePins } from "./helmfile.js";
import { imagePins } from "./image.js";
import { k3sPins } from "./k3s.js";
import { kueueConfigPins } from "./kueue-config.js";
import { kustomizePins } from "./kustomize.js";
import { overlaid } from "./overlays.js";
import type { PinCandidate, Search } from "./search.js";
import { settle } from "./settle.js";

/** Those that claim charts and values files come before those that take what is left. */
const FORMS: ((search: Search) => PinCandidate[] | Promise<PinCandidate[]>)[] = [
  argoPins,
  fluxPins,
  helmfilePins,
  k3sPins,
  kustomizePins,
  terraformPins,
  unclaimedChartPins,
  imagePins,
  kueueConfigPins,
];

/** Every place in the tree that installs KubeRay, Kueue or YuniKorn. */
export async function findPins(tree: Tree): Promise<Pin[]> {
  const paths = await tree.withTrait("pin");
  await tree.read(paths);
  const files = await Promise.all(paths.filter((path) => !isTerraformFile(path)).map((path) => tree.yaml(path)));
  const search: Search = { tree, files: files.filter((file) => file !== undefined), claimed: new Set() };
  let finds: PinCandidate[] = [];
  for (const form of FORMS) finds = finds.concat(await form(search));
  return settle(await overlaid(search, finds));
}
