import type { Change } from "../../data/change.js";
import { at, atPath, type Ref } from "../../data/ref.js";
import { valueAt } from "../../data/value.js";
import { code, listed } from "../../data/words.js";
import { dropsMetadata, WORKLOAD_METADATA, workloadMetadata } from "../../model/kuberay/metadata.js";
import { JOB_TEMPLATE, NESTED_TEMPLATE_SINCE, writtenForm } from "../../model/kuberay/schema/template-form.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { readerOf } from "../../model/schedulers/batch-scheduler.js";
import { type Context, move, remove, type RuleTable, set, unsafeFix } from "../rule.js";
import { Checks } from "../shared/checks.js";
import { type MetadataSection, sectionName } from "../shared/metadata.js";

const indented = (text: string): string => text.replace(/^(?=.)/gm, "  ");
const JOB = `entrypoint: python -m report
shutdownAfterJobFinishes: true
rayClusterSpec:
  headGroupSpec:
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.56.0
            resources:
              limits: {cpu: "2", memory: 8Gi}
`;
const SPEC = `spec:\n${indented(JOB)}`;
const labelled = (label: string): string => `labels:\n  ${label}\n`;
const withLabel = (label: string): string => `metadata:\n${indented(labelled(label))}${SPEC}`;
const cronJob = (template: string, metadata = ""): Record<string, string> => ({
  "ray.yaml": `apiVersion: ray.io/v1\nkind: RayCronJob\nmetadata:\n  name: nightly\n${indented(metadata)}spec:\n  schedule: "0 3 * * *"\n  jobTemplate:\n${indented(indented(template))}`,
});

const QUEUE_LABEL = "kueue.x-k8s.io/queue-name: team-a";
const SETTINGS = 'kuberay:\n  version: "1.8"\n  featureGates:\n    RayCronJob: true';

const isReadFromJob = (key: string): boolean => /^(?:ray|kueue\.x-k8s)\.io\//.test(key) || readerOf(key) !== undefined;

function checkOwnKeys(section: MetadataSection, context: Context): void {
  const { resource, report } = context;
  const own = resource.metadata[section] ?? {};
  const keys = Object.keys(own).filter((key) => isReadFromJob(key) && !has(workloadMetadata(resource)[section], key));
  const [first] = keys;
  if (!first) return;
  const changes = (): Change<Ref>[] => [
    ...keys.map((key) => set(at(WORKLOAD_METADATA, section, key), own[key] ?? "")),
    ...(keys.length === Object.keys(own).length ? [remove(at(own))] : keys.map((key) => remove(at(own, key)))),
  ];
  report({
    at: at(own, first),
    message: `KubeRay doesn't copy a RayCronJob's own ${section} to its jobs, so the jobs run without ${listed(keys.map(code))}. Move ${keys.length > 1 ? "them" : "it"} to ${sectionName(section, context)}.`,
    fix: known(() => unsafeFix(`Move the ${section} to the job template`, ...changes())),
  });
}

export const cronJobTemplate: RuleTable = {
  title: "The job template",
  references: ["kuberay@v1.8.0:ray-operator/apis/ray/v1/raycronjob_types.go"],
  rules: [
    {
      id: "cron/template-form",
      severity: "error",
      component: "crd",
      summary: "`jobTemplate` has the form of another KubeRay release",
      explanation:
        "In KubeRay 1.6 and 1.7, `jobTemplate` contains the fields of a RayJob's spec. From 1.8 it contains `metadata` and `spec`, as a CronJob's does. No release accepts both forms, so move the fields in the same change that upgrades KubeRay and its CRDs.",
      example: {
        settings: SETTINGS,
        bad: cronJob(JOB),
        good: cronJob(SPEC),
      },
      fault({ type, path }, { kuberay: { version }, written, report }) {
        if (type !== "other-form") return;
        const [spec, template] = [atPath(path), atPath(JOB_TEMPLATE)];
        const isFlat = writtenForm(written(template)) === "flat";
        // Where the release has the written form, the fault comes from the team's own CRDs.
        const isOwn = isFlat === version.before(NESTED_TEMPLATE_SINCE);
        const outcome = `With ${isOwn ? "the CRDs listed in `kuberay.crds`" : `KubeRay ${version.toString()}`}, the API server rejects the RayCronJob or drops its job.`;
        if (isFlat)
          return report({
            at: spec,
            offending: "flat",
            message: `\`jobTemplate\` has the form of KubeRay 1.6 and 1.7. ${outcome} From 1.8, the job's fields belong under \`jobTemplate.spec\`.`,
            fix: unsafeFix("Move the job's fields under `spec`", move(template, spec)),
          });
        const hasMetadata = valueAt(written(template), ["metadata"]) !== undefined;
        report({
          at: spec,
          offending: "nested",
          message: `\`jobTemplate.spec\` is the form of KubeRay 1.8 and later. ${outcome} Upgrade KubeRay, or put the job's fields directly under \`jobTemplate\`${hasMetadata ? " and remove its `metadata`" : ""}.`,
          fix: unsafeFix(
            "Move the job's fields out of `spec`",
            ...(hasMetadata ? [remove(atPath([...JOB_TEMPLATE, "metadata"]))] : []),
            move(spec, template),
          ),
        });
      },
    },
    {
      id: "cron/metadata-not-passed",
      severity: "warning",
      summary: "A label or annotation for the jobs is set on the RayCronJob itself",
      explanation:
        "From KubeRay 1.8, a RayCronJob's jobs get the labels and annotations in `jobTemplate.metadata`. The RayCronJob's own never reach them, so a queue name, a gang label or a `ray.io` annotation has no effect there.",
      example: { settings: SETTINGS, bad: cronJob(SPEC, labelled(QUEUE_LABEL)), good: cronJob(withLabel(QUEUE_LABEL)) },
      resource(resource, context) {
        if (resource.kind !== "RayCronJob" || dropsMetadata(resource)) return;
        known(() => checkOwnKeys("labels", context));
        checkOwnKeys("annotations", context);
      },
    },
    {
      id: "cron/invalid-job-metadata",
      severity: "error",
      component: "kubernetes",
      summary: "A label or annotation in `jobTemplate.metadata` is invalid",
      explanation:
        "The API server checks a template's labels and annotations only when the operator creates a job from it. The RayCronJob is accepted, and every one of its jobs is rejected.",
      references: ["apimachinery:pkg/apis/meta/v1/validation/validation.go"],
      example: {
        settings: SETTINGS,
        bad: cronJob(withLabel("team: ml platform")),
        good: cronJob(withLabel("team: ml-platform")),
      },
      resource(resource, context) {
        if (resource.kind !== "RayCronJob" || dropsMetadata(resource)) return;
        const sentence = "The apply succeeds, but the API server rejects every RayJob that the RayCronJob creates.";
        const [check, metadata] = [new Checks(context, () => ({ sentence })), workloadMetadata(resource)];
        known(() => check.labels(metadata.labels, "label"));
        check.annotations(metadata.annotations);
      },
    },
  ],
};
