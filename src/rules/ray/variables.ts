import { at } from "../../data/ref.js";
import { code, counted, listed } from "../../data/words.js";
import { pythonInt } from "../../model/formats/python.js";
import type { Cluster } from "../../model/kuberay/views.js";
import { envEntryOf, limitOf, limitRef, mayHaveEnv } from "../../model/kubernetes/containers.js";
import type { Container } from "../../model/kubernetes/generated/kubernetes-types.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { NVIDIA_GPU } from "../../model/ray/devices.js";
import { type StartCommand, startCommand } from "../../model/ray/start.js";
import type { Context, RuleTable } from "../rule.js";
import { groupTitle, onParams, onStart } from "../shared/ray-start.js";

interface SecuritySetting {
  name: string;
  isOn: RegExp;
  title: string;
  /** The field with which the operator sets it everywhere. */
  managedBy: string;
}

const TLS: SecuritySetting = { name: "RAY_USE_TLS", isOn: /^(?:1|true)$/i, title: "TLS", managedBy: "tlsOptions" };
const TOKEN: SecuritySetting = {
  name: "RAY_AUTH_MODE",
  isOn: /^token$/i,
  title: "token authentication",
  managedBy: "authOptions",
};
const TLS_FILES = ["RAY_TLS_SERVER_CERT", "RAY_TLS_SERVER_KEY", "RAY_TLS_CA_CERT"];

/** Undefined where the files don't show it. */
function isOnIn(holder: Pick<Container, "env" | "envFrom">, { name, isOn }: SecuritySetting): boolean | undefined {
  const entry = envEntryOf(holder, name);
  if (!entry) return holder.envFrom?.length ? undefined : false;
  return entry.valueFrom ? undefined : isOn.test(entry.value ?? "");
}

/** A custom command may export any variable. */
const isOnAt = ({ container, argv }: StartCommand, setting: SecuritySetting): boolean | undefined =>
  argv.length > 0 && !envEntryOf(container, setting.name) ? undefined : isOnIn(container, setting);

function missingTlsFiles({ group, container, argv }: StartCommand): string[] {
  if (argv.length > 0 || has(group.cluster.spec, TLS.managedBy) || !isOnIn(container, TLS)) return [];
  return TLS_FILES.filter((name) => !mayHaveEnv(container, name));
}

function checkSetting({ spec, head, workers }: Cluster, setting: SecuritySetting, context: Context): void {
  const start = head && !has(spec, setting.managedBy) ? startCommand(head) : undefined;
  const isHeadOn = start && isOnAt(start, setting);
  if (!start || isHeadOn === undefined || (setting === TLS && missingTlsFiles(start).length > 0)) return;
  const heads = envEntryOf(start.container, setting.name);
  const outsiders: StartCommand[] = [];
  each(workers, (worker) => {
    const own = startCommand(worker);
    if (own && isOnAt(own, setting) === !isHeadOn) outsiders.push(own);
  });
  const [outsider] = outsiders;
  if (!isHeadOn) {
    const entry = setting === TLS && outsider && envEntryOf(outsider.container, setting.name);
    if (entry)
      context.report({
        at: at(entry, "name"),
        message: `${code(setting.name)} enables TLS for ${groupTitle(outsider.group)} but not for the head, so these workers never join. Set it in every group or in none.`,
        also: [{ at: at(start.container, "env"), message: "The head's variables." }],
      });
    return;
  }
  const options = spec.autoscalerOptions;
  const isAutoscalerOut = known(
    () => spec.enableInTreeAutoscaling && !has(options, "args") && isOnIn(options ?? {}, setting) === false,
  );
  const shown = outsiders.slice(0, 3);
  const names = shown.map(({ group }) => groupTitle(group));
  const also = shown.map(({ container }) => ({ at: at(container, "name"), message: "It is not enabled here." }));
  if (isAutoscalerOut) {
    names.push("the autoscaler (`autoscalerOptions.env`)");
    also.push({ at: at(spec, "enableInTreeAutoscaling"), message: "This starts the autoscaler." });
  }
  if (!heads || names.length === 0) return;
  context.report({
    at: at(heads, "name"),
    message: `${code(setting.name)} enables ${setting.title} for the head, but not for ${listed(names)}, which then cannot connect to the head. Set the variable there too, with the same credentials.`,
    also,
    offending: names.join(),
  });
}

const env = (...entries: [string, string][]): string =>
  `env:\n${entries.map(([name, value]) => `  - {name: ${name}, value: "${value}"}`).join("\n")}`;
const TWO_GPUS = "\nresources:\n  limits:\n    nvidia.com/gpu: 2";

export const rayVariables: RuleTable = {
  title: "Variables that Ray reads at startup",
  rules: [
    {
      id: "ray/security-mismatch",
      severity: "warning",
      summary: "TLS or token authentication is enabled for only part of the cluster",
      explanation:
        "If `RAY_USE_TLS` or `RAY_AUTH_MODE` is set manually, the head, every worker and the autoscaler's container each need it: the operator copies it to none of them. `tlsOptions` and `authOptions` set it everywhere.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go", "ray:python/ray/_private/tls_utils.py"],
      example: { in: "headContainer", bad: env(["RAY_AUTH_MODE", "token"]), good: env(["RAY_AUTH_MODE", "disabled"]) },
      cluster: (cluster, context) => each([TLS, TOKEN], (setting) => checkSetting(cluster, setting, context)),
    },
    {
      id: "ray/tls-files-missing",
      severity: "warning",
      summary: "`RAY_USE_TLS` is enabled without its certificates",
      explanation: `With \`RAY_USE_TLS\`, Ray exits unless ${listed(TLS_FILES.map(code))} each specify a file.`,
      references: ["ray:python/ray/_private/tls_utils.py"],
      example: { in: "headContainer", bad: env(["RAY_USE_TLS", "1"]), good: env(["RAY_USE_TLS", "0"]) },
      group: onStart((start, { report }) => {
        const entry = envEntryOf(start.container, TLS.name);
        const missing = missingTlsFiles(start);
        if (!entry || missing.length === 0) return;
        report({
          at: at(entry, "value"),
          message: `TLS is enabled, but the container is missing ${listed(missing.map(code))}, so \`ray start\` exits. Set all three variables to the paths of mounted files.`,
        });
      }),
    },
    {
      id: "ray/gpus-hidden",
      severity: "warning",
      summary: "`CUDA_VISIBLE_DEVICES` lists fewer GPUs than Ray is configured with",
      explanation:
        "The operator passes the container's GPU limit to Ray, and `ray start` exits if `CUDA_VISIBLE_DEVICES` lists fewer GPUs. A container sees only the GPUs that it was given, and Ray sets the variable for each task, so it is rarely needed.",
      references: ["ray:python/ray/_private/resource_and_label_spec.py"],
      example: {
        in: "workerContainer",
        bad: env(["CUDA_VISIBLE_DEVICES", "0"]) + TWO_GPUS,
        good: env(["CUDA_VISIBLE_DEVICES", "0,1"]) + TWO_GPUS,
      },
      group: onParams((start, { report }) => {
        const { group, container } = start;
        const entry = envEntryOf(container, "CUDA_VISIBLE_DEVICES");
        const limit = limitOf(container, NVIDIA_GPU);
        if (!entry || entry.valueFrom || !limit || start.argv.length > 0 || has(group.spec, "resources")) return;
        const told = start.hasParam("num-gpus") ? pythonInt(start.paramText("num-gpus")) : limit;
        const visible = entry.value ? entry.value.split(",").length : 0;
        // More GPUs than the limit has its own finding.
        if (told === undefined || told <= visible || told > limit) return;
        report({
          at: at(entry, "value"),
          message: `Ray is configured with ${counted(told, "GPU")}, but \`CUDA_VISIBLE_DEVICES\` lists ${visible || "none"}, so \`ray start\` exits. Remove the variable: the container sees only its own GPUs.`,
          also: [{ at: limitRef(container, NVIDIA_GPU), message: "The container's GPUs." }],
        });
      }),
    },
  ],
};
