import { at, type Ref, under } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { eachEntry, known } from "../../model/kubernetes/unknown.js";
import { type Context, move, type RuleTable, unsafeFix } from "../rule.js";
import { OWN_OPTIONS } from "../shared/demands.js";
import { reportConfigError } from "../shared/ray-releases.js";
import { APPLICATION_FAILS, JOB_FAILS } from "../shared/reading/document.js";
import { onDeployment } from "../shared/reading/serve-config.js";
import { deploymentExample } from "../shared/serve-examples.js";

const TPU_CHIP_COUNTS = [1, 2, 4, 8];

function checkGpuShare(gpus: number | undefined, ref: Ref, outcome: string, { report }: Context): void {
  if (gpus === undefined || gpus <= 1 || Number.isInteger(gpus)) return;
  report({
    at: ref,
    message: `A request for more than one GPU must be a whole number, but this is ${gpus}. ${outcome}. Request ${Math.floor(gpus)} or ${Math.ceil(gpus)}.`,
  });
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
  else if (name === "TPU" && !TPU_CHIP_COUNTS.includes(amount)) {
    const message = `An actor must request ${listed(TPU_CHIP_COUNTS.map(String), "or")} TPU chips, but this actor requests ${amount}. ${APPLICATION_FAILS}.`;
    reportConfigError(context, { at: ref, message });
  }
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
      service: onDeployment(({ ray_actor_options: options }, context) => {
        if (!options) return;
        known(() => checkGpuShare(options.num_gpus, under(options.ref, "num_gpus"), APPLICATION_FAILS, context));
        eachEntry(options.resources, (name, amount) => checkCustomResource(name, amount, options.ref, context));
      }),
      job: (job, context) => checkGpuShare(job.entrypointNumGpus, at(job, "entrypointNumGpus"), JOB_FAILS, context),
    },
  ],
};
