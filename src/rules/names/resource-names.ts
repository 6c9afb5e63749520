import { at, type Ref } from "../../data/ref.js";
import { code, counted } from "../../data/words.js";
import type { Version } from "../../model/formats/version.js";
import {
  clusterNameOf,
  fullNameOf,
  LONGEST_CRON_NAME,
  maxNameLength,
  RANDOM_SUFFIX,
  serviceNameOf,
} from "../../model/kuberay/derived-names.js";
import { hasSubmitterJob } from "../../model/kuberay/pod-additions.js";
import type { RayKind, RayResource } from "../../model/kuberay/schema/kinds.js";
import { hasSelector } from "../../model/kuberay/views.js";
import { MAX_LABEL_LENGTH, SUBDOMAIN, toDnsLabel } from "../../model/kubernetes/syntaxes.js";
import { known } from "../../model/kubernetes/unknown.js";
import { type Context, type RuleFix, type RuleTable, set, unsafeFix } from "../rule.js";

interface Name {
  ref: Ref;
  written: string;
  /** With the random characters that the API server adds to a `generateName`. */
  full: string;
}

const CHECKED_FROM = "1.4";

function nameOf({ metadata }: RayResource): Name | undefined {
  const [full, key] = [fullNameOf(metadata), metadata.name ? "name" : "generateName"] as const;
  return full ? { ref: at(metadata, key), written: metadata[key] ?? "", full } : undefined;
}

const isDns1035 = ({ full }: Name): boolean => /^[a-z][^.]*$/.test(full);

/** A name of which only the length can be wrong. */
function wellFormedNameOf(resource: RayResource): Name | undefined {
  const name = nameOf(resource);
  return name && !SUBDOMAIN.fault(name.full) && isDns1035(name) ? name : undefined;
}

/** The longest name whose Services KubeRay 1.1 to 1.3 name in full. */
const untrimmedLimitOf = (kind: RayKind): number => (kind === "RayService" ? 40 : 41);

function safeLimitOf(kind: RayKind, kuberay: Version): number {
  if (kind === "RayCronJob") return LONGEST_CRON_NAME;
  if (kuberay.atLeast(CHECKED_FROM)) return maxNameLength(kind, kuberay);
  return kind === "RayJob" ? MAX_LABEL_LENGTH - clusterNameOf(kind, "", kuberay).length : untrimmedLimitOf(kind);
}

/** A name that every release from the one in effect accepts. */
function validNameFix(
  { ref, written, full }: Name,
  { resource: { kind }, kuberay: { version } }: Context,
): RuleFix | undefined {
  const isPrefix = written !== full;
  const room = safeLimitOf(kind, version) - (isPrefix ? RANDOM_SUFFIX.length + 1 : 0);
  const lettered = toDnsLabel(written, Infinity).replace(/^(?=\d)/, "ray-");
  const name = toDnsLabel(lettered, room) + (isPrefix ? "-" : "");
  return lettered ? unsafeFix(`Rename it to ${code(name)}, and update what refers to it`, set(ref, name)) : undefined;
}

/** What KubeRay 1.1 to 1.3 do with a name: the Service that users connect to, and whether Kubernetes accepts them all. */
function oldOutcome(
  { full }: Name,
  { resource, job, cluster: view, kuberay: { version } }: Context,
): { service: string; isAltered: boolean; rejection?: string } | undefined {
  if (version.atLeast(CHECKED_FROM) || hasSelector(job)) return undefined;
  const cluster = clusterNameOf(resource.kind, full, version);
  const [owner, role] = resource.kind === "RayService" ? ([full, "serve"] as const) : ([cluster, "head"] as const);
  const service = serviceNameOf(owner, role, version);
  const headService = resource.kind === "RayService" ? undefined : known(() => view?.head?.spec.headService?.metadata);
  const isNamed = known(() => Boolean(headService?.name)) ?? true;
  const dotted = isNamed
    ? undefined
    : [service, serviceNameOf(cluster, "head", version)].find((name) => name.includes("."));
  const rejection =
    cluster.length > MAX_LABEL_LENGTH
      ? `KubeRay ${version.toString()} puts ${code(cluster)} into a label, which is limited to ${MAX_LABEL_LENGTH} characters. Kubernetes then rejects the cluster's Service and pods.`
      : dotted &&
        `KubeRay ${version.toString()} names a Service ${code(dotted)}, which Kubernetes rejects, so the cluster never starts.`;
  return { service, isAltered: !isNamed && service !== `${owner}-${role}-svc`, rejection };
}

/** On KubeRay 1.1 to 1.3 this is the only limit for a job on an existing cluster. */
function submitterRejection({ full }: Name, { job, kuberay: { version } }: Context): string | undefined {
  if (!job || version.atLeast(CHECKED_FROM) || full.length <= MAX_LABEL_LENGTH || !hasSubmitterJob(job))
    return undefined;
  return `Its submitter Job gets the same name, which Kubernetes rejects if it has more than ${MAX_LABEL_LENGTH} characters.`;
}

function reportRejected(name: Name, problem: string, context: Context): void {
  const { resource, kuberay, report } = context;
  const fix = validNameFix(name, context);
  const old = oldOutcome(name, context);
  const rejection = old?.rejection ?? submitterRejection(name, context);
  if (rejection) return report({ at: name.ref, fix, message: `${problem} ${rejection}` });
  const outcome =
    resource.kind === "RayCronJob"
      ? "KubeRay never runs a job from this RayCronJob"
      : `KubeRay ${CHECKED_FROM} and later store the ${resource.kind} but never start it`;
  const alteration = old?.isAltered
    ? ` On ${kuberay.version.toString()}, its Service is named ${code(old.service)}.`
    : "";
  report({ at: name.ref, fix, rejectedFrom: CHECKED_FROM, message: `${problem} ${outcome}.${alteration}` });
}

export const namesResourceNames: RuleTable = {
  title: "Names",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "names/missing",
      severity: "error",
      component: "kubernetes",
      summary: "The resource has no name",
      explanation:
        "The API server requires `metadata.name`, or `metadata.generateName` if the resource is created rather than applied.",
      references: ["apimachinery:pkg/api/validation/objectmeta.go"],
      example: { in: "RayCluster", bad: 'metadata:\n  name: ""', good: "metadata:\n  name: training" },
      resource(resource, { report }) {
        const message = `The ${resource.kind} has no name, so the API server rejects it.`;
        if (!nameOf(resource)) report({ at: at(resource.metadata, "name"), message });
      },
    },
    {
      id: "names/invalid",
      severity: "error",
      summary: "The name is not a DNS-1035 label",
      explanation:
        "The API server accepts only lowercase letters, digits, `-` and `.`, with a letter or digit at the start and end. From KubeRay 1.4, the operator also rejects a dot or a leading digit, after the resource is stored. Earlier releases replace a leading digit with `r` in the Service's name, and fail on a dot.",
      example: { in: "RayCluster", bad: "metadata:\n  name: 7b-chat", good: "metadata:\n  name: chat-7b" },
      resource(resource, context) {
        const name = nameOf(resource);
        if (!name) return;
        const fault = SUBDOMAIN.fault(name.full);
        if (fault) {
          const message = `${code(name.written)} is not a valid ${resource.kind} name: it ${fault}. The API server rejects it.`;
          context.report({ at: name.ref, fix: validNameFix(name, context), message, component: "kubernetes" });
        } else if (!isDns1035(name)) {
          const reason = name.full.includes(".") ? "contains a dot" : "starts with a digit";
          reportRejected(name, `${code(name.written)} is not a valid Service name: it ${reason}.`, context);
        }
      },
    },
    {
      id: "names/too-long",
      severity: "error",
      summary: "The name is too long for the names derived from it",
      explanation:
        "From KubeRay 1.4, a name is limited to 53 characters for a RayCluster, and to 47 for a RayJob or RayService. For a RayCronJob, the limit is 41 in 1.6, and 36 from 1.7. Releases up to 1.3 don't check the length, but they cannot create Services or pods if the name is longer than 63 characters for a RayCluster, or 46 for a RayJob or RayService.",
      example: {
        in: "RayService",
        bad: "metadata:\n  name: recommendation-embedding-batch-inference-prod-eu",
        good: "metadata:\n  name: embedding-inference-prod-eu",
      },
      resource(resource, context) {
        const name = wellFormedNameOf(resource);
        if (!name) return;
        const limit = maxNameLength(resource.kind, context.kuberay.version);
        const length = `The name has ${counted(name.full.length, "character")}${name.full === name.written ? "" : " with its random suffix"}`;
        if (name.full.length > limit)
          reportRejected(name, `${length}, but the limit for a ${resource.kind} is ${limit}.`, context);
        else if (oldOutcome(name, context)?.rejection) reportRejected(name, `${length}.`, context);
        else if (resource.kind === "RayCronJob" && name.full.length > LONGEST_CRON_NAME)
          context.report({
            at: name.ref,
            fix: validNameFix(name, context),
            rejectedFrom: "1.7",
            message: `${length}, but from KubeRay 1.7 the limit for a RayCronJob is ${LONGEST_CRON_NAME}.`,
          });
      },
    },
    {
      id: "names/trimmed",
      severity: "warning",
      summary: "An old operator cuts the start off the Service's name",
      explanation:
        "KubeRay 1.1 to 1.3 keep the last 50 characters of a Service's name, so clients that use the expected name find nothing. From 1.4, the full name is kept, so the upgrade changes it. A RayJob is not reported, because its Service's name is random anyway.",
      references: ["kuberay@v1.3.2:ray-operator/controllers/ray/utils/util.go"],
      example: {
        settings: 'kuberay: {version: "1.3"}',
        in: "RayCluster",
        bad: "metadata:\n  name: recommendation-embedding-batch-inference-prod",
        good: "metadata:\n  name: embedding-inference-prod",
      },
      resource(resource, context) {
        const [name, { version }] = [wellFormedNameOf(resource), context.kuberay];
        if (!name || resource.kind === "RayJob" || name.full.length > maxNameLength(resource.kind, version)) return;
        const old = oldOutcome(name, context);
        if (!old?.isAltered || old.rejection) return;
        const longest = untrimmedLimitOf(resource.kind);
        const shortened = set(name.ref, toDnsLabel(name.written, longest));
        context.report({
          at: name.ref,
          message: `KubeRay ${version.toString()} trims this name, so its Service is ${code(old.service)}. The upgrade to ${CHECKED_FROM} changes that DNS name again. Use at most ${longest} characters.`,
          fix:
            name.full === name.written
              ? unsafeFix("Shorten the name, and update what refers to it", shortened)
              : undefined,
        });
      },
    },
  ],
};
