import { at, type Ref, under } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import type { JobSpec } from "../../model/kuberay/schema/job-spec.js";
import { each, eachEntry } from "../../model/kubernetes/unknown.js";
import { parseResources } from "../../model/ray/resources.js";
import { type Context, move, type RuleTable, unsafeFix } from "../rule.js";
import { OWN_OPTIONS } from "../shared/demands.js";
import { reportConfigError } from "../shared/ray-releases.js";
import { APPLICATION_FAILS, JOB_FAILS } from "../shared/reading/document.js";
import { eachDeployment, eachLlmDeployment, type Options } from "../shared/reading/serve-config.js";
import { deploymentExample } from "../shared/serve-examples.js";

const TPU_CHIP_COUNTS = [1, 2, 4, 8];
const SMALLEST_AMOUNT = 0.0001;
const RESERVED_NAMES = ["object_store_memory", "bundle"];

function checkAmount(resource: string, amount: number | undefined, ref: Ref, outcome: string, context: Context): void {
  if (amount === undefined) return;
  if (resource === "GPU" && amount > 1 && !Number.isInteger(amount))
    context.report({
      at: ref,
      message: `A request for more than one GPU must be a whole number, but this is ${amount}. ${outcome}. Request ${Math.floor(amount)} or ${Math.ceil(amount)}.`,
    });
  else if (resource === "TPU" && !TPU_CHIP_COUNTS.includes(amount)) {
    const message = `An actor must request ${listed(TPU_CHIP_COUNTS.map(String), "or")} TPU chips, but this actor requests ${amount}. ${outcome}.`;
    reportConfigError(context, { at: ref, message });
  } else if (amount !== 0 && amount < SMALLEST_AMOUNT) {
    const message = `A request must be 0 or at least ${SMALLEST_AMOUNT}, but this is ${amount}. ${outcome}.`;
    reportConfigError(context, { at: ref, message });
  }
}

function checkCustomResource(name: string, amount: number, options: Ref, context: Context): void {
  const ref = under(options, "resources", name);
  const option = OWN_OPTIONS.get(name);
  if (option)
    context.report({
      at: ref,
      message: `${code(name)} is not a custom resource. ${APPLICATION_FAILS}. Use ${code(option)} instead, next to \`resources\`.`,
      fix:
        context.written(under(options, option)) === undefined
          ? unsafeFix(`Move it to ${code(option)}`, move(ref, under(options, option)))
          : undefined,
    });
  else if (RESERVED_NAMES.includes(name))
    reportConfigError(context, {
      at: ref,
      message: `Ray reserves the name ${code(name)}, so an actor cannot request it. ${APPLICATION_FAILS}. Remove it.`,
    });
  else checkAmount(name, amount, ref, APPLICATION_FAILS, context);
}

function checkActor({ ray_actor_options: options }: Pick<Options, "ray_actor_options">, context: Context): void {
  if (!options) return;
  each(
    [
      ["CPU", "num_cpus"],
      ["GPU", "num_gpus"],
    ] as const,
    ([resource, key]) => checkAmount(resource, options[key], under(options.ref, key), APPLICATION_FAILS, context),
  );
  eachEntry(options.resources, (name, amount) => checkCustomResource(name, amount, options.ref, context));
}

function checkEntrypoint(job: JobSpec, context: Context): void {
  each(
    [
      ["CPU", "entrypointNumCpus"],
      ["GPU", "entrypointNumGpus"],
    ] as const,
    ([resource, key]) => {
      // The submitter's command leaves out a number that is not above zero.
      if ((job[key] ?? 0) > 0 || job.submissionMode === "HTTPMode")
        checkAmount(resource, job[key], at(job, key), JOB_FAILS, context);
    },
  );
  const chips = parseResources(job.entrypointResources)?.get("TPU");
  checkAmount("TPU", chips, at(job, "entrypointResources"), JOB_FAILS, context);
}

export const capacityRequests: RuleTable = {
  title: "Resource requests that Ray rejects",
  rules: [
    {
      id: "capacity/invalid-request",
      severity: "error",
      summary: "A replica or an entrypoint requests resources in a way that Ray rejects",
      explanation:
        "A request for more than one GPU must be a whole number, and the number of TPU chips must be 1, 2, 4 or 8. `resources` is for custom resources only: CPUs, GPUs and memory have their own options.",
      references: ["ray:python/ray/_common/ray_option_utils.py"],
      example: deploymentExample("ray_actor_options:\n  resources:\n    CPU: 2", "ray_actor_options:\n  num_cpus: 2"),
      service(_service, context) {
        eachDeployment(context, (deployment) => checkActor(deployment, context));
        eachLlmDeployment(context, (options) => checkActor(options, context));
      },
      job: checkEntrypoint,
    },
  ],
};
