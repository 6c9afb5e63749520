import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { HEAD_GROUP_NAME } from "../../model/kuberay/metadata.js";
import { desiredReplicas } from "../../model/kuberay/replicas.js";
import { type Group, isClusterBuilt } from "../../model/kuberay/views.js";
import { ONE, parseQuantity, repairQuantity } from "../../model/kubernetes/quantity.js";
import { LABEL_VALUE, QUALIFIED_NAME } from "../../model/kubernetes/syntaxes.js";
import { each, eachEntry, findKnown, has, known } from "../../model/kubernetes/unknown.js";
import { type Context, remove, type RuleFix, type RuleTable, safeFix, set, unsafeFix, writeFix } from "../rule.js";
import { envIn } from "../shared/env-and-mounts.js";
import { firstClusterCheck, reject } from "../shared/rejection.js";

const RESOURCE_PARAMS = ["num-cpus", "num-gpus", "memory", "resources"];

/** Only for the form `key=value,key=value`. */
function moveLabelsFix({ spec }: Group, { kuberay }: Context): RuleFix | undefined {
  const { rayStartParams: params = {} } = spec;
  const pairs = (params.labels ?? "")
    .replace(/^(["'])(.*)\1$/, "$2")
    .split(",")
    .map((pair) => pair.trim().split("="));
  if (kuberay.version.before("1.5") || spec.labels || pairs.some((pair) => pair.length !== 2)) return undefined;
  const labels = Object.fromEntries(pairs as [string, string][]);
  return unsafeFix("Move them to the group's `labels`", set(at(spec, "labels"), labels), remove(at(params, "labels")));
}

export const clusterGroups: RuleTable = {
  title: "Head and worker groups",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "cluster/no-container",
      severity: "error",
      summary: "A group's pod template has no container",
      explanation:
        "Ray runs in the first container of each template. KubeRay 1.3 and later reject a template without a container. Earlier releases crash when they build its pod.",
      example: {
        in: "workerPod",
        bad: "containers: []",
        good: "containers:\n  - name: ray-worker\n    image: rayproject/ray:2.56.0\n    resources:\n      limits:\n        cpu: 2\n        memory: 8Gi",
      },
      group(group, context) {
        const { template } = group.spec;
        if (template.spec?.containers.length) return;
        const ref = template.spec ? at(template.spec, "containers") : at(group.spec, "template");
        const [problem, advice] = [`The ${group.role} template has no container.`, "Add a container that runs Ray."];
        const createsPods = isClusterBuilt(context) && (group.role === "head" || desiredReplicas(group.spec) > 0);
        const crashes = createsPods && context.kuberay.version.before("1.3");
        const outcome = crashes ? "The operator crashes when it builds the pod." : undefined;
        reject(context, { at: ref, since: firstClusterCheck(context), problem, outcome, advice });
      },
    },
    {
      id: "cluster/duplicate-group-name",
      severity: "warning",
      summary: "Two groups share a name",
      explanation:
        "The operator counts a group's pods by the group's name, so groups with the same name count and delete each other's pods. The head's group is named `headgroup`. Only the operator's optional webhook rejects two worker groups with the same name, and the Helm chart doesn't install it. The CRD of KubeRay 1.8 is reported to reject them.",
      references: ["kuberay:ray-operator/controllers/ray/raycluster_controller.go"],
      example: { in: "worker", bad: "groupName: headgroup", good: "groupName: cpu" },
      cluster({ spec: cluster, workers }, context) {
        if (!isClusterBuilt(context)) return;
        // Under the autoscaler the head's name causes another problem, which a separate rule reports.
        const isScaled = known(() => cluster.enableInTreeAutoscaling);
        const firsts = new Map<string, object>();
        each(workers, ({ spec }) => {
          const first = firsts.get(spec.groupName);
          if (first)
            context.report({
              at: at(spec, "groupName"),
              also: [{ at: at(first, "groupName"), message: "The first group with this name" }],
              message: `Another worker group is already named ${code(spec.groupName)}. Both groups count the same pods, so neither gets the workers that it requests. Give each group a unique name.`,
            });
          else if (spec.groupName === HEAD_GROUP_NAME && !isScaled)
            context.report({
              at: at(spec, "groupName"),
              message: `${code(HEAD_GROUP_NAME)} is the operator's name for the head's group. The operator counts the head as one of these workers, and may delete it when scaling down. Choose another name.`,
            });
          else firsts.set(spec.groupName, spec);
        });
      },
    },
    {
      id: "cluster/resources-set-twice",
      severity: "error",
      summary: "A group sets Ray's resources in both `resources` and `rayStartParams`",
      explanation:
        "From KubeRay 1.5 a group can set Ray's logical resources in its own `resources`. The operator then rejects `num-cpus`, `num-gpus`, `memory` and `resources` in that group's `rayStartParams`, even if the two fields set different resources.",
      example: {
        in: "worker",
        bad: 'resources:\n  licence: "1"\nrayStartParams:\n  num-cpus: "2"',
        good: 'resources:\n  licence: "1"\n  CPU: "2"',
      },
      group({ spec }, context) {
        const { resources, rayStartParams: params } = spec;
        if (!resources || !params || Object.keys(resources).length === 0) return;
        const names = new Map(Object.keys(resources).map((name) => [name.toLowerCase(), name]));
        each(RESOURCE_PARAMS, (param) => {
          const value = params[param];
          if (!value) return;
          const name = { "num-cpus": "CPU", "num-gpus": "GPU", memory: "memory" }[param];
          const existing = name && names.get(name.toLowerCase());
          const canMove = name && !existing && /^\d+$/.test(value);
          const isDuplicate = existing && known(() => resources[existing]) === value;
          reject(context, {
            at: at(params, param),
            also: [{ at: at(spec, "resources"), message: "The group's `resources`" }],
            problem: `The group has both \`resources\` and ${code(param)} in \`rayStartParams\`.`,
            advice: "Set all of Ray's resources in only one of the two fields.",
            fix: canMove
              ? unsafeFix("Move it to `resources`", set(at(resources, name), value), remove(at(params, param)))
              : isDuplicate
                ? safeFix("Remove the duplicate", remove(at(params, param)))
                : undefined,
          });
        });
      },
    },
    {
      id: "cluster/resource-not-a-quantity",
      severity: "warning",
      summary: "A value in a group's `resources` is not a quantity",
      explanation:
        "The schema accepts any string in a group's `resources`. The operator skips a value that is not a Kubernetes quantity, so Ray never gets that resource.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: { in: "worker", bad: "resources:\n  memory: 8GB", good: "resources:\n  memory: 8G" },
      group({ spec }, context) {
        if (!isClusterBuilt(context)) return;
        eachEntry(spec.resources, (name, value) => {
          if (parseQuantity(value) !== undefined) return;
          const [ref, repaired] = [at(spec, "resources", name), repairQuantity(value)];
          context.report({
            at: ref,
            message: `${code(value)} is not a valid quantity. The operator skips ${code(name)}, so Ray never gets this resource. Use ${repaired ? code(repaired) : "a number, or an amount such as `8Gi`"}.`,
            fix: writeFix(ref, repaired),
          });
        });
      },
    },
    {
      id: "cluster/labels-in-start-params",
      severity: "error",
      summary: "`rayStartParams` has `labels`",
      explanation:
        "From KubeRay 1.5, Ray's node labels come from the group's `labels` field, and the operator rejects `labels` in `rayStartParams`. The group's labels are also set on its pods. Earlier releases don't have that field, so move the labels when you upgrade.",
      example: { in: "worker", bad: "rayStartParams:\n  labels: tier=spot", good: "labels:\n  tier: spot" },
      group(group, context) {
        if (!has(group.spec.rayStartParams, "labels")) return;
        reject(context, {
          at: at(group.spec, "rayStartParams", "labels"),
          since: "1.5",
          problem: "`rayStartParams` has `labels`.",
          advice: "On those versions, set node labels in the group's `labels` field.",
          fix: known(() => moveLabelsFix(group, context)),
        });
      },
    },
    {
      id: "cluster/invalid-group-label",
      severity: "error",
      summary: "A group's `labels` are not valid Kubernetes labels",
      explanation:
        "A group's `labels` are set on its pods as well as its Ray nodes, so the operator requires keys and values that are valid in Kubernetes.",
      example: { in: "worker", bad: "labels:\n  zone: us west", good: "labels:\n  zone: us-west" },
      group({ spec }, context) {
        eachEntry(spec.labels, (key, value) => {
          const [keyFault, valueFault] = [QUALIFIED_NAME.fault(key), LABEL_VALUE.fault(value)];
          if (!keyFault && !valueFault) return;
          const ref = at(spec, "labels", key);
          const hyphenated = value.trim().replace(/ +/g, "-");
          const canRepair = !keyFault && !LABEL_VALUE.fault(hyphenated);
          reject(context, {
            at: ref,
            problem: keyFault
              ? `The label key ${code(key)} is invalid: it ${keyFault}.`
              : `The label value ${code(value)} is invalid: it ${valueFault}.`,
            advice: canRepair ? `Did you mean ${code(hyphenated)}?` : "Use a valid Kubernetes label.",
            fix: canRepair ? writeFix(ref, hyphenated) : undefined,
          });
        });
      },
    },
    {
      id: "cluster/head-unhealthy",
      severity: "warning",
      summary: "KubeRay 1.1 marks the cluster unhealthy because of the head's object store",
      explanation:
        "KubeRay 1.1 requires the head's `object-store-memory` to be a whole number of bytes. It must also fit in the memory *request* of a container named `ray-head`, unless that container sets `RAY_OBJECT_STORE_ALLOW_SLOW_STORAGE`. Otherwise the pods run, but the cluster's state is `unhealthy`. A RayJob is then never submitted, so for a RayJob this is an error. KubeRay 1.2 removed the check.",
      references: ["kuberay@v1.1.1:ray-operator/controllers/ray/common/pod.go"],
      example: {
        in: "head",
        settings: 'kuberay:\n  version: "1.1"',
        bad: 'rayStartParams:\n  object-store-memory: "1000000000"',
        good: "rayStartParams: {}",
      },
      cluster({ spec: { headGroupSpec: head } }, context) {
        const size = head.rayStartParams?.["object-store-memory"];
        if (size === undefined || context.kuberay.version.atLeast("1.2") || !isClusterBuilt(context)) return;
        const container = findKnown(head.template.spec?.containers, ({ name }) => name === "ray-head");
        const isInteger = /^[-+]?\d{1,19}$/.test(size);
        if (isInteger) {
          if (!container || envIn(container, "RAY_OBJECT_STORE_ALLOW_SLOW_STORAGE")) return;
          const request = parseQuantity(container.resources?.requests?.memory ?? 0) ?? 0n;
          if (request % ONE !== 0n || BigInt(size) * ONE <= request) return;
        }
        const [problem, advice] = isInteger
          ? ["is above the head's memory request", "Request at least that much memory, or make the store smaller."]
          : ["is not a whole number", "Specify it in bytes."];
        const outcome = context.job ? ", so the job is never submitted" : "";
        context.report({
          at: at(head, "rayStartParams", "object-store-memory"),
          also: container && [{ at: at(container, "resources", "requests", "memory"), message: "The memory request" }],
          severity: context.job ? "error" : "warning",
          message: `\`object-store-memory\` ${problem}. KubeRay 1.1 then marks the cluster unhealthy${outcome}. ${advice}`,
        });
      },
    },
  ],
};
