// The GPU models that a group's pods can get, going by what selects their nodes.
import { at, type Ref } from "../../data/ref.js";
import type { ResourceView } from "../kuberay/views.js";
import type { NodeSelectorRequirement } from "../kubernetes/generated/kubernetes-types.js";
import { amountOf } from "../kubernetes/quantity.js";
import { findIn, type Neighbours } from "../neighbours/lookup.js";
import { NODE_POOL_LABEL, requirementsOf } from "../neighbours/node-pools.js";
import { nodeChoicesOf } from "../neighbours/selectors.js";
import { ACCELERATOR_TYPE, gpuModelIn, gpuModelOf, LABELS_OF_GPUS } from "./accelerator-types.js";
import { isAnyGpu, NVIDIA_GPU } from "./devices.js";
import { ACCELERATOR_LABEL } from "./labels.js";
import { declaredResources } from "./resources.js";
import { startCommand, StartCommand } from "./start.js";

export interface GroupGpus {
  models: string[];
  ref: Ref;
}

/** Undefined unless every value stands for a known model. */
function modelsOf({ key, operator, values = [] }: NodeSelectorRequirement): string[] | undefined {
  const models = operator === "In" ? values.flatMap((value) => gpuModelOf(key, value) ?? []) : [];
  return models.length > 0 && models.length === values.length ? models : undefined;
}

function modelsOfPools(
  { key, operator, values = [] }: NodeSelectorRequirement,
  neighbours: Neighbours,
): string[] | undefined {
  if (key !== NODE_POOL_LABEL || operator !== "In") return undefined;
  const ofPools = values.map((name) => {
    const pool = findIn(neighbours, "NodePool", name);
    const requirements = pool ? LABELS_OF_GPUS.flatMap((label) => requirementsOf(pool, label)) : [];
    return requirements.map(({ allowed }) => modelsOf(allowed)).find(Boolean);
  });
  return ofPools.length > 0 && ofPools.every((models) => models !== undefined) ? ofPools.flat() : undefined;
}

function declaredGpus(start: StartCommand): GroupGpus | undefined {
  const { spec } = start.group;
  const label = gpuModelIn(spec.labels?.[ACCELERATOR_LABEL] ?? "");
  if (label) return { models: [label], ref: at(spec, "labels", ACCELERATOR_LABEL) };
  const models = declaredResources(start).flatMap((name) =>
    name.startsWith(ACCELERATOR_TYPE) ? (gpuModelIn(name.slice(ACCELERATOR_TYPE.length)) ?? []) : [],
  );
  return models.length > 0
    ? { models, ref: spec.resources ? at(spec, "resources") : start.paramRef("resources") }
    : undefined;
}

/** What the group declares to Ray counts as well as what its nodes have. Undefined where the files tell of neither. */
export function gpusOf(start: StartCommand, neighbours: Neighbours): GroupGpus | undefined {
  const choices = nodeChoicesOf(start.pod).map((choice) => {
    const found = choice.flatMap((requirement) => {
      const models = modelsOf(requirement) ?? modelsOfPools(requirement, neighbours);
      return models ? { models, ref: requirement.ref } : [];
    });
    return found[0];
  });
  const selected = choices.every((choice) => choice !== undefined) ? choices : [];
  const all = [...selected, declaredGpus(start) ?? []].flat();
  return all[0] && { models: [...new Set(all.flatMap(({ models }) => models))], ref: all[0].ref };
}

/** The types of GPU that a resource's pods get: models where the files tell, else what the resource's name says. */
export function gpuTypesOf({ pods }: ResourceView, neighbours: Neighbours): string[] {
  const types = pods.flatMap(({ group }) => {
    const start = group && startCommand(group);
    const { limits, requests } = start?.container.resources ?? {};
    const names = Object.entries({ ...requests, ...limits }).flatMap(([name, amount]) =>
      isAnyGpu(name) && amountOf(amount) ? name : [],
    );
    if (!start || names.length === 0) return [];
    const others = names.filter((name) => name !== NVIDIA_GPU);
    return [...(gpusOf(start, neighbours)?.models ?? (others.length > 0 ? [] : ["any"])), ...others];
  });
  return [...new Set(types)].sort();
}
