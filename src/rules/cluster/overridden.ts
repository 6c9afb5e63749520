import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { trimmed } from "../../model/kuberay/derived-names.js";
import { isClusterBuilt } from "../../model/kuberay/views.js";
import type { ObjectMeta, Service } from "../../model/kubernetes/generated/kubernetes-types.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { GENERATED } from "../../model/ray/launch.js";
import { isForced, switchValue } from "../../model/ray/params.js";
import { startCommand } from "../../model/ray/start.js";
import { type Context, remove, type RuleTable, safeFix, set, unsafeFix } from "../rule.js";
import { envIn } from "../shared/env-and-mounts.js";

/** The operator appends these after the container's own, and the last of a name wins. */
const APPENDED_ENV: { name: string; since?: string; role?: "worker" }[] = [
  { name: "RAY_CLUSTER_NAME" },
  { name: "RAY_CLUSTER_NAMESPACE", since: "1.6" },
  { name: "RAY_CLOUD_INSTANCE_ID" },
  { name: "RAY_NODE_TYPE_NAME" },
  { name: GENERATED },
  { name: "FQ_RAY_IP", role: "worker" },
  { name: "RAY_IP", role: "worker" },
];

const servicesOf = ({ cluster, resource }: Context): (Service | undefined)[] => [
  known(() => cluster?.head?.spec.headService),
  known(() => (resource.kind === "RayService" ? resource.spec.serveService : undefined)),
];

export const clusterOverridden: RuleTable = {
  title: "What the operator overrides or ignores",
  references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
  rules: [
    {
      id: "cluster/namespace-overridden",
      severity: "warning",
      summary: "A pod template or Service sets a different namespace than its resource",
      explanation:
        "The operator creates every pod and Service in the namespace of the resource that they belong to. It ignores their own `metadata.namespace`.",
      example: {
        in: "RayCluster",
        bad: "metadata:\n  namespace: ml\nspec:\n  headGroupSpec:\n    template:\n      metadata:\n        namespace: gpu",
        good: "metadata:\n  namespace: gpu",
      },
      cluster({ groups }, context) {
        const { kind, metadata } = context.resource;
        const actual = metadata.namespace;
        if (!actual || !isClusterBuilt(context)) return;
        const templates = groups.map(({ spec }) => known(() => spec.template));
        each<{ metadata?: ObjectMeta } | undefined>([...templates, ...servicesOf(context)], (holder) => {
          const written = holder?.metadata?.namespace;
          if (!written || written === actual) return;
          context.report({
            at: at(holder, "metadata", "namespace"),
            message: `The operator ignores the namespace ${code(written)} and uses the ${kind}'s namespace, ${code(actual)}. Remove it, or move the ${kind}.`,
          });
        });
      },
    },
    {
      id: "cluster/selector-overridden",
      severity: "notice",
      summary: "`headService` or `serveService` has a selector",
      explanation:
        "The operator replaces the selector of both Services with its own. To reach other pods, create a separate Service.",
      references: ["kuberay:ray-operator/controllers/ray/common/service.go"],
      example: {
        in: "head",
        bad: "headService:\n  spec:\n    selector:\n      app: ray",
        good: "headService:\n  metadata:\n    labels:\n      app: ray",
      },
      cluster(_cluster, context) {
        each(servicesOf(context), (service) => {
          if (!service?.spec || Object.keys(service.spec.selector ?? {}).length === 0) return;
          const ref = at(service.spec, "selector");
          context.report({
            at: ref,
            message: "The operator replaces this selector with its own. Remove it.",
            fix: unsafeFix("Remove the selector", remove(ref)),
          });
        });
      },
    },
    {
      id: "cluster/env-overridden",
      severity: "warning",
      summary: "The Ray container sets a variable that the operator overrides",
      explanation:
        "The operator appends `RAY_CLUSTER_NAME`, `RAY_CLOUD_INSTANCE_ID`, `RAY_NODE_TYPE_NAME` and `KUBERAY_GEN_RAY_START_CMD`. It also appends `FQ_RAY_IP` and `RAY_IP` on workers, and `RAY_CLUSTER_NAMESPACE` from KubeRay 1.6. Its values override yours. A value that matches the operator's, or that comes from the pod's own fields, is not reported.",
      example: {
        in: "workerContainer",
        bad: "env:\n  - name: RAY_CLUSTER_NAME\n    value: production",
        good: "env:\n  - name: ENVIRONMENT\n    value: production",
      },
      container({ role, spec, pod: { group } }, { resource, kuberay, report }) {
        if (role !== "main" || !group || !spec.env) return;
        each(APPENDED_ENV, ({ name, since, role: onlyOn }) => {
          const env = envIn(spec, name);
          const value = env?.entry.value;
          if (!value || (since && kuberay.version.before(since)) || (onlyOn && onlyOn !== group.role)) return;
          const isSame =
            name === "RAY_CLUSTER_NAME"
              ? resource.kind === "RayCluster" && value === resource.metadata.name
              : name === "RAY_CLUSTER_NAMESPACE"
                ? value === (resource.metadata.namespace ?? value)
                : name === "RAY_NODE_TYPE_NAME" && group.role === "worker" && value === group.spec.groupName;
          if (isSame) return;
          report({
            at: env.ref,
            message: `The operator overrides ${code(name)}, so Ray never sees this value. Remove it, or use another name.`,
          });
        });
      },
    },
    {
      id: "cluster/start-param-overridden",
      severity: "warning",
      summary: "`rayStartParams` disables a flag that the operator always passes",
      explanation:
        "The operator always passes `--block`, so commands after `ray start` don't run while Ray is running. With autoscaling, it also passes `--no-monitor` to the head, because the autoscaler runs in a separate container.",
      example: { in: "worker", bad: 'rayStartParams:\n  block: "false"', good: "rayStartParams: {}" },
      group(group, context) {
        const params = group.spec.rayStartParams;
        if (!params || !isClusterBuilt(context)) return;
        each(["block", "no-monitor"], (flag) => {
          if (!isForced(group, flag) || switchValue(group, flag, params[flag]) !== false) return;
          // Parameters next to the container's own `ray start` get a separate finding.
          if (startCommand(group)?.line === "unused") return;
          const advice =
            flag === "block"
              ? "Nothing after `ray start` runs while Ray does. Start other work in a sidecar or a `postStart` hook, and remove the parameter."
              : "Remove it.";
          context.report({
            at: at(params, flag),
            message: `The operator passes ${code(`--${flag}`)} to \`ray start\` regardless of this value. ${advice}`,
            fix: flag === "block" ? undefined : safeFix("Remove the parameter", remove(at(params, flag))),
          });
        });
      },
    },
    {
      id: "cluster/service-account-trimmed",
      severity: "warning",
      summary: "The operator changes the head's `serviceAccountName`",
      explanation:
        "With autoscaling enabled, the operator keeps only the last 50 characters of the head's `serviceAccountName`, and replaces a leading digit with `r`. The head pod then refers to an account that you didn't create.",
      example: {
        in: "cluster",
        bad: "enableInTreeAutoscaling: true\nheadGroupSpec:\n  template:\n    spec:\n      serviceAccountName: 3d-render",
        good: "enableInTreeAutoscaling: true\nheadGroupSpec:\n  template:\n    spec:\n      serviceAccountName: render-3d",
      },
      pod({ role, spec, group }, { report }) {
        const name = role === "head" && spec.serviceAccountName;
        if (!name || trimmed(name) === name || !group?.cluster.spec.enableInTreeAutoscaling) return;
        report({
          at: at(spec, "serviceAccountName"),
          also: [{ at: at(group.cluster.spec, "enableInTreeAutoscaling"), message: "Autoscaling is enabled" }],
          message: `With autoscaling enabled, the operator changes this name to ${code(trimmed(name))}. The head pod cannot be created without an account of that name. Use a name of at most 50 characters that starts with a letter.`,
        });
      },
    },
    {
      id: "cluster/ingress-not-enabled",
      severity: "warning",
      summary: "`ingressOptions` is set, but no Ingress is created",
      explanation:
        "The operator creates an Ingress for the dashboard only with `enableIngress: true`. Options next to an explicit `false` are not reported.",
      references: ["kuberay:ray-operator/controllers/ray/raycluster_controller.go"],
      example: {
        in: "head",
        bad: "ingressOptions:\n  host: ray.example.com",
        good: "enableIngress: true\ningressOptions:\n  host: ray.example.com",
      },
      cluster({ spec: { headGroupSpec: head } }, context) {
        if (Object.keys(head.ingressOptions ?? {}).length === 0 || head.enableIngress !== undefined) return;
        context.report({
          at: at(head, "ingressOptions"),
          also: [{ at: at(head, "enableIngress"), message: "The missing setting" }],
          message: "`ingressOptions` has no effect, because no Ingress is created. Set `enableIngress: true`.",
          fix: unsafeFix("Set `enableIngress: true`", set(at(head, "enableIngress"), true)),
        });
      },
    },
  ],
};
