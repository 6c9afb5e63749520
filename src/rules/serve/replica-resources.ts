import { under } from "../../data/ref.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { RAY_FACTS } from "../../model/ray/releases.js";
import { SMALLEST_SIZE } from "../../model/ray/resources.js";
import { type RuleTable, set, unsafeFix } from "../rule.js";
import { actorNeeds, described, OWN_OPTIONS } from "../shared/demands.js";
import { reportConfigError } from "../shared/ray-releases.js";
import { APPLICATION_FAILS, CONFIG_REJECTED } from "../shared/reading/document.js";
import { onOptions } from "../shared/reading/serve-config.js";
import { deploymentExample } from "../shared/serve-examples.js";

export const serveReplicaResources: RuleTable = {
  title: "Resources and placement groups of Serve replicas",
  references: ["ray:python/ray/serve/_private/config.py"],
  rules: [
    {
      id: "serve/memory-not-in-bytes",
      severity: "warning",
      summary: "A replica's `memory` is too small to be meant as bytes",
      explanation:
        "`memory` is in bytes. A value below 1 MiB reserves almost nothing, so Ray packs replicas onto a node until it runs out of memory.",
      references: ["ray:python/ray/serve/schema.py"],
      example: deploymentExample("ray_actor_options:\n  memory: 2", "ray_actor_options:\n  memory: 2147483648"),
      service: onOptions(({ ray_actor_options: options }, context) => {
        if (!options?.memory || options.memory >= SMALLEST_SIZE) return;
        context.report({
          at: under(options.ref, "memory"),
          message: `\`memory\` is in bytes, so ${options.memory} reserves almost nothing for the replica. 1 GiB is 1073741824 bytes.`,
        });
      }),
    },
    {
      id: "serve/invalid-placement",
      severity: "error",
      summary: "A deployment's placement options conflict or are incomplete",
      explanation:
        "`max_replicas_per_node` cannot be combined with `placement_group_bundles`. The list of bundles must not be empty, and each bundle must request a resource. A strategy or a label selector requires bundles. There must be either one selector, or one for each bundle. A strategy without bundles is only a warning, since the code may set the bundles.",
      example: deploymentExample(
        "max_replicas_per_node: 1\nplacement_group_bundles:\n  - CPU: 1",
        "placement_group_bundles:\n  - CPU: 1",
      ),
      service: onOptions((deployment, context) => {
        const { report } = context;
        const { ref, placement_group_bundles: bundles } = deployment;
        const bundlesRef = under(ref, "placement_group_bundles");
        const also = [{ at: bundlesRef, message: "The bundles" }];
        if (bundles && known(() => deployment.max_replicas_per_node) !== undefined) {
          const message = `\`max_replicas_per_node\` cannot be combined with \`placement_group_bundles\`. ${CONFIG_REJECTED}. Remove one of them.`;
          reportConfigError(context, { at: under(ref, "max_replicas_per_node"), message, also });
        }
        if (!bundles && known(() => deployment.placement_group_strategy))
          report({
            at: under(ref, "placement_group_strategy"),
            severity: "warning",
            message: `The strategy places the bundles of one replica, but \`placement_group_bundles\` is not set. ${APPLICATION_FAILS} unless the code sets the bundles. To spread replicas over nodes, use \`max_replicas_per_node\`.`,
          });
        if (bundles?.length === 0)
          report({
            at: bundlesRef,
            message: `The list of bundles is empty. ${APPLICATION_FAILS}. Add a bundle, or remove the list.`,
          });
        each(bundles, (bundle, index) => {
          if (Object.values(bundle).some((amount) => amount > 0)) return;
          const message = `The bundle requests no resources. ${APPLICATION_FAILS}. Add a resource, such as \`CPU: 1\`.`;
          report({ at: under(bundlesRef, index), message });
        });

        const selectors = deployment.placement_group_bundle_label_selector;
        if (!selectors || (bundles && [1, bundles.length].includes(selectors.length))) return;
        const message = `The label selectors require \`placement_group_bundles\`, with one selector for all bundles or one for each bundle. ${CONFIG_REJECTED}.`;
        const selectorsRef = under(ref, "placement_group_bundle_label_selector");
        reportConfigError(context, { at: selectorsRef, message, also }, RAY_FACTS.fieldsAfter252);
      }),
    },
    {
      id: "serve/actor-exceeds-bundle",
      severity: "error",
      summary: "A replica's actor doesn't fit the first bundle of its placement group",
      explanation:
        "The actor runs in the first bundle, which must include the actor's CPUs (one by default), GPUs, memory and custom resources. This is only a warning for memory. It is also only a warning if the config has no `ray_actor_options`, since the code may set `num_cpus` to 0.",
      example: deploymentExample(
        "ray_actor_options:\n  num_cpus: 2\nplacement_group_bundles:\n  - CPU: 1\n  - CPU: 1",
        "ray_actor_options:\n  num_cpus: 1\nplacement_group_bundles:\n  - CPU: 1\n  - CPU: 1",
      ),
      service: onOptions((deployment, context) => {
        const [first] = deployment.placement_group_bundles ?? [];
        if (!first || !Object.values(first).some((amount) => amount > 0)) return;
        const bundleRef = under(deployment.ref, "placement_group_bundles", 0);
        const stated = actorNeeds(deployment);
        const isMisspelled = (resource: string): boolean =>
          !has(first, resource) && Object.keys(first).some((key) => key.toUpperCase().includes(resource.toUpperCase()));
        const need = (stated ?? [{ resource: "CPU", amount: 1, ref: bundleRef, isDefault: true }]).find(
          ({ resource, amount, isNamedByKey }) =>
            (isNamedByKey || OWN_OPTIONS.has(resource)) && amount > (first[resource] ?? 0),
        );
        if (!need || isMisspelled(need.resource)) return;
        const { resource, amount, ref, isDefault } = need;
        const source = !isDefault ? "" : stated ? " by default" : " unless the code overrides that";
        context.report({
          at: isDefault ? bundleRef : ref,
          // Serve leaves memory for Ray to check, when it creates the actor.
          severity: stated && resource !== "memory" ? "error" : "warning",
          message: `The replica's actor requests ${described(resource, amount)}${source}, but it runs in the first bundle, which has ${resource === "memory" && first.memory ? described(resource, first.memory) : (first[resource] ?? "none")}. ${APPLICATION_FAILS}. Enlarge the bundle, or request less in \`ray_actor_options\`.`,
          also: [
            isDefault ? { at: ref, message: "The actor's options" } : { at: bundleRef, message: "The first bundle" },
          ],
          fix: has(first, resource)
            ? undefined
            : unsafeFix("Add it to the first bundle", set(under(bundleRef, resource), amount)),
        });
      }),
    },
  ],
};
