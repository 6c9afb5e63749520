import { atPath } from "../../data/ref.js";
import { valueAt } from "../../data/value.js";
import { JOB_TEMPLATE, NESTED_TEMPLATE_SINCE, writtenForm } from "../../model/kuberay/schema/template-form.js";
import { move, remove, type RuleTable, unsafeFix } from "../rule.js";

const JOB = "entrypoint: python -m report\n    clusterSelector:\n      ray.io/cluster: shared\n";
const cronJob = (template: string): Record<string, string> => ({
  "ray.yaml": `apiVersion: ray.io/v1\nkind: RayCronJob\nmetadata:\n  name: nightly\nspec:\n  schedule: "0 3 * * *"\n  jobTemplate:\n    ${template}`,
});

export const cronJobTemplate: RuleTable = {
  title: "The job template",
  references: ["kuberay:ray-operator/apis/ray/v1/raycronjob_types.go"],
  rules: [
    {
      id: "cron/template-form",
      severity: "error",
      component: "crd",
      summary: "`jobTemplate` has the form of another KubeRay release",
      explanation:
        "In KubeRay 1.6 and 1.7, `jobTemplate` contains the fields of a RayJob's spec. From 1.8 it contains `metadata` and `spec`, as a CronJob's does. No release accepts both forms, so move the fields in the same change that upgrades KubeRay and its CRDs.",
      example: {
        settings: 'kuberay:\n  version: "1.8"\n  featureGates:\n    RayCronJob: true',
        bad: cronJob(JOB),
        good: cronJob(`spec:\n      ${JOB.replace(/\n(?= )/g, "\n  ")}`),
      },
      fault({ type, path }, { kuberay: { version }, written, report }) {
        if (type !== "other-form") return;
        const [at, template] = [atPath(path), atPath(JOB_TEMPLATE)];
        const isFlat = writtenForm(written(template)) === "flat";
        // Where the release has the written form, the fault comes from the team's own CRDs.
        const isOwn = isFlat === version.before(NESTED_TEMPLATE_SINCE);
        const outcome = `With ${isOwn ? "the CRDs listed in `kuberay.crds`" : `KubeRay ${version.toString()}`}, the API server rejects the RayCronJob or drops its job.`;
        if (isFlat)
          return report({
            at,
            offending: "flat",
            message: `\`jobTemplate\` has the form of KubeRay 1.6 and 1.7. ${outcome} From 1.8, the job's fields belong under \`jobTemplate.spec\`.`,
            fix: unsafeFix("Move the job's fields under `spec`", move(template, at)),
          });
        const hasMetadata = valueAt(written(template), ["metadata"]) !== undefined;
        report({
          at,
          offending: "nested",
          message: `\`jobTemplate.spec\` is the form of KubeRay 1.8 and later. ${outcome} Upgrade KubeRay, or put the job's fields directly under \`jobTemplate\`${hasMetadata ? " and remove its `metadata`" : ""}.`,
          fix: unsafeFix(
            "Move the job's fields out of `spec`",
            ...(hasMetadata ? [remove(atPath([...JOB_TEMPLATE, "metadata"]))] : []),
            move(at, template),
          ),
        });
      },
    },
  ],
};
