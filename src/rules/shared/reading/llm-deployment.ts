// The maps that `ray.serve.llm` passes to `serve.deployment` as arguments. Unlike a Serve config, they allow no other key.
import { isMap } from "../../../data/value.js";
import { isRayIn, RAY_FACTS } from "../../../model/ray/releases.js";
import { fieldName } from "../field-name.js";
import { section, within } from "./collections.js";
import {
  actorArguments,
  AUTOSCALING_KEYS,
  autoscalingFields,
  CLOSED,
  DEPLOYMENT_SYNONYMS,
  deploymentFields,
  strictAmount,
} from "./deployment.js";
import {
  anything,
  between,
  int,
  INT32,
  number,
  POSITIVE,
  POSITIVE_OR_UNLIMITED,
  strictInt,
  strictStr,
} from "./scalars.js";
import { checked, nullable, type Shape, type Site } from "./shape.js";

/** For what only some releases reject. Undefined where the cluster likely runs another. */
export function onDetailedRelease(site: Site): Site | undefined {
  const verified = RAY_FACTS.serveLlmDetails;
  return isRayIn(site.reader.ray.likely, verified) ? site.with({ verified }) : undefined;
}

/** A key that Ray rejects whatever its value. Releases before the known ones may accept it. */
export function refusedKey(reason: string, isDetail = false): Shape<unknown> {
  return checked(anything, (value, outer) => {
    const site = isDetail ? onDetailedRelease(outer) : outer;
    if (!site || site.reader.ray.likely?.before(RAY_FACTS.serveLlm.from)) return value;
    return site.reject("refused-key", {
      message: `${fieldName(site.path)} is not allowed here, because ${reason}. ${site.outcome}. Remove it.`,
      offending: "",
    });
  });
}

/** A fraction below 1 passes the check for zero, and is then truncated. */
const replicas: typeof deploymentFields.num_replicas = {
  ...deploymentFields.num_replicas,
  read: (value, site) =>
    deploymentFields.num_replicas.read(value, site.with({ isUnproven: Number(value) > 0 && Number(value) < 1 })),
};

const fields = {
  ...deploymentFields,
  name: strictStr,
  version: nullable(strictStr),
  num_replicas: replicas,
  autoscaling_config: nullable(
    section({ ...autoscalingFields, target_ongoing_requests: nullable(number(POSITIVE)) }, AUTOSCALING_KEYS),
  ),
  user_config: anything,
  max_queued_requests: int(POSITIVE_OR_UNLIMITED, INT32),
  max_constructor_retry_count: int(POSITIVE, INT32),
  logging_config: nullable(deploymentFields.logging_config),
  max_replicas_per_node: nullable(strictInt(between(1, 100))),
  placement_group_bundles: nullable(deploymentFields.placement_group_bundles),
  placement_group_strategy: nullable(deploymentFields.placement_group_strategy),
  placement_group_bundle_label_selector: nullable(deploymentFields.placement_group_bundle_label_selector),
  ray_actor_options: nullable(actorArguments(nullable(strictAmount))),
};

const policy = { ...CLOSED, synonyms: { ...DEPLOYMENT_SYNONYMS, max_concurrent_queries: "max_ongoing_requests" } };

/** The map itself is read by pydantic 2, and its values by Serve's own schemas. */
function options<Result>(shape: Shape<Result>): Shape<Result> {
  const lenient = within(shape, { convertsLess: false });
  return { ...shape, read: (value, site) => (isMap(value) ? lenient : shape).read(value, site) };
}

/** The options of the ingress, and of the proxy between prefill and decode. */
export const frontDeployment = options(section(fields, policy));

const modelReplicas = checked(replicas, (count, outer) => {
  const site = count === "auto" && onDetailedRelease(outer);
  return site
    ? site.invalid("a whole number", "`auto`", "To autoscale a model, set only `autoscaling_config`.")
    : count;
});

const OWN_BUNDLES = "Ray makes a model's bundles from its `placement_group_config`";

export const modelDeployment = options(
  section(
    {
      ...fields,
      num_replicas: modelReplicas,
      // Ray adds these to the first bundle before it checks them.
      ray_actor_options: actorArguments(strictAmount),
      placement_group_bundles: refusedKey(OWN_BUNDLES),
      placement_group_strategy: refusedKey(OWN_BUNDLES),
      max_replicas_per_node: refusedKey("a model's replica is a placement group"),
    },
    policy,
  ),
);
