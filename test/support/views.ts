import { environmentOf } from "../../src/config/versions.js";
import { admit } from "../../src/model/kuberay/admit.js";
import { builtInSchemas } from "../../src/model/kuberay/schema/kinds.js";
import { viewOf } from "../../src/model/kuberay/views.js";
import { markPlaceholders } from "../../src/repo/placeholders.js";
import { YamlDocument } from "../../src/yaml/document.js";

/** The model's view of a manifest, or of its edit. */
export function viewOfText(text, { before, kuberay = "1.7", kueue = "0.19" } = {}) {
  const environment = environmentOf({ kuberay: { value: [kuberay] }, kueue: { value: [kueue] } });
  const { version } = environment.kuberay;
  const admitted = (yaml) =>
    admit(markPlaceholders(new YamlDocument(yaml).value), version, builtInSchemas(version)).resource;
  return viewOf(admitted(text), environment, before && admitted(before));
}
