import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { envEntryOf } from "../../model/kubernetes/containers.js";
import { each } from "../../model/kubernetes/unknown.js";
import { isBareImage, isHelperImage } from "../../model/ray/containers.js";
import { isSubmittedByCommand, jobHeadOf, submitterOf } from "../../model/ray/submitter.js";
import { type RuleTable, set, unsafeFix } from "../rule.js";

/** Helpers that run until they are stopped, unless a command says otherwise. */
const ENDS_BY_ITSELF = /(?:^|\/)(?:busybox|alpine|git-sync)(?:[:@]|$)/;

export const submitterExample = (image: string, more = ""): string =>
  `submitterPodTemplate:\n  spec:\n    restartPolicy: Never\n    containers:\n      - name: submitter\n        image: ${image}${more}`;
const RAY = "rayproject/ray:2.56.0";
const LOGS = "\n      - name: logs\n        image: fluent/fluent-bit:3.2.10";

export const submitterSetup: RuleTable = {
  title: "A custom submitter",
  references: ["kuberay:ray-operator/controllers/ray/rayjob_controller.go"],
  rules: [
    {
      id: "submit/image-without-ray",
      severity: "warning",
      summary: "The submitter's image has no `ray` command",
      explanation:
        "The operator runs `ray job submit` in the first container of `submitterPodTemplate`, unless that container has a `command`. A plain base image such as `python` or `busybox` doesn't have the `ray` command.",
      example: { in: "job", bad: submitterExample("python:3.11-slim"), good: submitterExample(RAY) },
      job(job, { report }) {
        const own = submitterOf(job);
        if (!own?.image || !isSubmittedByCommand(job) || !(isBareImage(own) || isHelperImage(own))) return;
        const ref = at(own, "image");
        const heads = job.submitterPodTemplate?.spec?.containers.length === 1 ? jobHeadOf(job)?.image : undefined;
        report({
          at: ref,
          message: `KubeRay runs \`ray job submit\` in the submitter's first container, but ${code(own.image)} doesn't contain Ray, so the job is never submitted. Use an image with Ray there, such as the head's.`,
          fix: heads && heads !== own.image ? unsafeFix("Use the head's image", set(ref, heads)) : undefined,
        });
      },
    },
    {
      id: "submit/sidecar-never-ends",
      severity: "warning",
      summary: "A sidecar keeps the submitter's Job from completing",
      explanation:
        "A Kubernetes Job completes when all its `containers` have exited, and a log shipper or proxy never exits. Under `initContainers` with `restartPolicy: Always`, Kubernetes stops it when the submitter exits.",
      example: {
        in: "job",
        bad: submitterExample(RAY, LOGS),
        good: submitterExample(RAY, `\n    initContainers:${LOGS}\n        restartPolicy: Always`),
      },
      job(job, { report }) {
        if (!submitterOf(job)) return;
        each(job.submitterPodTemplate?.spec?.containers, (container, index) => {
          if (index === 0 || container.command || !isHelperImage(container)) return;
          if (ENDS_BY_ITSELF.test(container.image ?? "")) return;
          // These can be told to stop.
          if (container.args?.some((argument) => argument.includes("quitquitquit"))) return;
          report({
            at: at(container, "name"),
            message: `${code(container.name)} keeps running after the job has finished, so the submitter's Job never completes. Move it to \`initContainers\`, with \`restartPolicy: Always\`.`,
          });
        });
      },
    },
    {
      id: "submit/address-overridden",
      severity: "warning",
      summary: "A variable sends the submitter to an address other than its cluster's",
      explanation:
        "`ray job submit` prefers `RAY_API_SERVER_ADDRESS` and `RAY_ADDRESS` to the `--address` that the operator gives it. With `auto` or a loopback address it looks for Ray in the submitter's own pod.",
      references: ["ray:python/ray/dashboard/utils.py"],
      example: {
        in: "job",
        bad: submitterExample(RAY, "\n        env:\n          - {name: RAY_ADDRESS, value: auto}"),
        good: submitterExample(RAY),
      },
      job(job, { report }) {
        const own = isSubmittedByCommand(job) ? submitterOf(job) : undefined;
        const entry = own && (envEntryOf(own, "RAY_API_SERVER_ADDRESS") ?? envEntryOf(own, "RAY_ADDRESS"));
        if (!entry || job.submitterPodTemplate?.spec?.containers.length !== 1) return;
        if (!/^(?:auto$|(?:\w+:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::|$))/.test(entry.value ?? "")) return;
        report({
          at: at(entry, "value"),
          message: `${code(entry.name)} overrides the address that KubeRay gives \`ray job submit\`, and points to the submitter's own pod, so the job is never submitted. Remove the variable.`,
        });
      },
    },
  ],
};
