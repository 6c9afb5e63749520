import { at, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { Version } from "../../model/formats/version.js";
import { type Cluster, type Group, rayContainerOf } from "../../model/kuberay/views.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import {
  asRayImage,
  pythonOf,
  type RayImage,
  statedRayVersion,
  versionedImage,
  versionedImageOf,
} from "../../model/ray/image.js";
import { hasDefaultProbe } from "../../model/ray/probes.js";
import { isRayIn, RAY_FACTS, type RayRange } from "../../model/ray/releases.js";
import { type StartCommand, startCommand } from "../../model/ray/start.js";
import { type Context, type Report, type RuleFix, type RuleTable, set, unsafeFix } from "../rule.js";
import { groupTitle, installsPackages } from "../shared/ray-start.js";

interface ImageUse {
  start: StartCommand;
  image: RayImage;
  name: string;
  ref: Ref;
}

/** The groups whose image shows its Ray. One whose command installs packages may change its Ray. */
function versionedImagesIn(cluster: Cluster): ImageUse[] {
  const nodes: ImageUse[] = [];
  each(cluster.groups, (group) => {
    const [start, image] = [startCommand(group), versionedImageOf(group)];
    if (!start || !image || installsPackages(start)) return;
    nodes.push({ start, image, name: start.container.image ?? "", ref: at(start.container, "image") });
  });
  return nodes;
}

function withHead(cluster: Cluster, visit: (worker: ImageUse, head: ImageUse) => void): void {
  const [head, ...workers] = versionedImagesIn(cluster);
  if (head?.start.group.role === "head") each(workers, (worker) => visit(worker, head));
}

function isCertain(...nodes: ImageUse[]): boolean {
  return nodes.every(
    ({ start: { group, isPlain } }) => (group.role === "head" || group.spec.maxReplicas > 0) && isPlain,
  );
}

/** Tags with a commit in them cannot be made up. */
function retagged(name: string, from: Version, to: Version): string | undefined {
  const [before, after] = name.split(`:${from.toString()}`);
  return after === "" || after?.startsWith("-") ? `${before ?? ""}:${to.toString()}${after}` : undefined;
}

function retag(ref: Ref, name: string, from: Version, to: Version): RuleFix | undefined {
  const image = retagged(name, from, to);
  return image ? unsafeFix(`Use Ray ${to.toString()}`, set(ref, image)) : undefined;
}

/** The one value that the change brings into the cluster, where it brings only one. */
function broughtIn(
  valuesOf: (cluster: Cluster) => (string | undefined)[],
  { cluster, before }: Context,
): string | undefined {
  const earlier = before?.cluster && known(() => before.cluster && valuesOf(before.cluster));
  const added = new Set(cluster && earlier ? valuesOf(cluster).filter((one) => one && !earlier.includes(one)) : []);
  return added.size === 1 ? [...added][0] : undefined;
}

const releasesIn = (cluster: Cluster): (string | undefined)[] =>
  [...versionedImagesIn(cluster).map(({ image }) => image.ray), known(() => statedRayVersion(cluster))].map((version) =>
    version?.toString(),
  );

/** Where the change moves only a part of the cluster to a release, the rest follows. Otherwise `usual` applies. */
function completing(context: Context, usual: RuleFix | undefined): RuleFix | undefined {
  const [{ cluster }, meant] = [context, Version.parse(broughtIn(releasesIn, context) ?? "")];
  if (!cluster || !meant) return usual;
  const isBehind = (version: Version | undefined): version is Version =>
    version !== undefined && version.compare(meant) !== 0;
  const images = versionedImagesIn(cluster).flatMap(({ image: { ray }, name, ref }) =>
    isBehind(ray) ? { ref, image: retagged(name, ray, meant) } : [],
  );
  const changes = images.flatMap(({ ref, image }) => (image ? set(ref, image) : []));
  if (changes.length < images.length) return undefined;
  if (isBehind(known(() => statedRayVersion(cluster))))
    changes.push(set(at(cluster.spec, "rayVersion"), meant.toString()));
  return changes.length > 0 ? unsafeFix(`Use Ray ${meant.toString()} throughout`, ...changes) : usual;
}

/** Moves the groups with a Python in their tags to the one that the change brings in, or else to the head's. */
function pythonFix(cluster: Cluster, heads: string, context: Context): RuleFix | undefined {
  const meant = broughtIn((own) => versionedImagesIn(own).map(({ image }) => pythonOf(image)), context) ?? heads;
  const tagOf = (python = ""): string => `-py${python.replace(".", "")}`;
  const behind = versionedImagesIn(cluster).filter(({ image }) => (pythonOf(image) ?? meant) !== meant);
  if (behind.some(({ image }) => image.python === undefined || image.repository.endsWith("-llm"))) return undefined;
  const changes = behind.map(({ ref, name, image }) => set(ref, name.replace(tagOf(pythonOf(image)), tagOf(meant))));
  return unsafeFix(`Use Python ${meant}`, ...changes);
}

const isMoving = ({ name }: ImageUse): boolean =>
  !name.includes("@") && /:(?:latest|nightly)(?:-|$)|\/[^:/]+$/.test(name);

function checkRay(worker: ImageUse, head: ImageUse, context: Context): void {
  const { report } = context;
  const [own, heads] = [worker.image.ray, head.image.ray];
  const also = [{ at: head.ref, message: "The head's image." }];
  const title = groupTitle(worker.start.group);
  if (own && heads && own.compare(heads) !== 0)
    report({
      at: worker.ref,
      severity: isCertain(worker, head) ? "error" : "warning",
      message: `The head runs Ray ${heads.toString()}, but ${title} runs ${own.toString()}. A worker exits unless it runs the head's release, so these workers never join. Use one release for all groups.`,
      also,
      fix: completing(context, retag(worker.ref, worker.name, own, heads)),
    });
  else if ((own && isMoving(head)) || (heads && isMoving(worker)))
    report({
      at: own ? head.ref : worker.ref,
      severity: "warning",
      message: `This tag changes with new Ray releases, but ${own ? "a worker group" : "the head"} stays on ${(own ?? heads)?.toString() ?? ""}. Workers exit unless they run the same release as the head. Use the same fixed release here.`,
      also: own ? [{ at: worker.ref, message: "The worker's image." }] : also,
    });
  else if (isMoving(worker) && isMoving(head) && worker.name.includes(":nightly") !== head.name.includes(":nightly"))
    report({
      at: worker.ref,
      severity: "warning",
      message: `The head and ${title} mix a nightly build and a release. A worker exits unless it runs the head's version, so these workers never join. Use one release for all groups.`,
      also,
    });
}

/** A team's own release numbers seldom look like Ray's, which passed 2.9 long ago. */
function checkUnlisted(worker: Group, { report }: Context): void {
  const { cluster } = worker;
  const [own, heads] = [worker, cluster.head].map((group) => group && rayContainerOf(group.spec));
  if (!own?.image || !heads?.image || own.image === heads.image || [worker, cluster.head].some(versionedImageOf))
    return;
  const [mine, theirs] = [asRayImage(own.image), asRayImage(heads.image)];
  if (!mine?.ray || !theirs?.ray || mine.repository !== theirs.repository || mine.ray.compare(theirs.ray) === 0) return;
  const stated = known(() => statedRayVersion(cluster));
  const isStated = [mine.ray, theirs.ray].some((ray) => ray.minorOnly === stated?.minorOnly);
  if (!isStated && (stated || mine.ray.before("2.9") || theirs.ray.before("2.9"))) return;
  report({
    at: at(own, "image"),
    severity: "warning",
    message: `Going by the tags, the head runs Ray ${theirs.ray.toString()}, but ${groupTitle(worker)} runs ${mine.ray.toString()}. A worker exits unless it runs the head's release. Use one release for all groups. If these tags are Ray's versions, add ${code(mine.repository)} to \`ray.images\` in the settings to make this an error.`,
    also: [{ at: at(heads, "image"), message: "The head's image." }],
  });
}

/** Where `rayVersion` and every worker agree, the head is the one to change. */
function headLeftBehind(cluster: Cluster): Report | undefined {
  const [head, ...workers] = versionedImagesIn(cluster);
  const [own, meant] = [head?.image.ray, known(() => statedRayVersion(cluster))];
  if (head?.start.group.role !== "head" || !own || !meant || own.compare(meant) === 0) return undefined;
  if (workers.length === 0 || workers.some(({ image }) => image.ray?.compare(meant) !== 0)) return undefined;
  return {
    at: head.ref,
    severity: workers.some((worker) => isCertain(worker, head)) ? "error" : "warning",
    message: `The head runs Ray ${own.toString()}, but the workers and \`rayVersion\` use ${meant.toString()}. A worker exits unless it runs the head's release, so no worker joins. Use one release for all groups.`,
    also: workers.map(({ ref }) => ({ at: ref, message: "A worker's image." })),
    fix: retag(head.ref, head.name, own, meant),
  };
}

const workerImage = (image: string): string => `image: rayproject/ray:${image}`;
const headAndWorker = (head: string, worker: string): string =>
  `headGroupSpec:\n  template:\n    spec:\n      containers:\n        - name: ray-head\n          ${workerImage(head)}\nworkerGroupSpecs:\n  - groupName: workers\n    replicas: 2\n    template:\n      spec:\n        containers:\n          - name: ray-worker\n            ${workerImage(worker)}`;

export const rayVersions: RuleTable = {
  title: "Ray and Python versions",
  references: ["ray:python/ray/_private/utils.py"],
  rules: [
    {
      id: "ray/version-mismatch",
      severity: "error",
      summary: "The head and a worker run different Ray releases",
      explanation:
        "A worker exits unless it runs exactly the head's Ray release. Versions are read from the tags of the Ray project's own images, and of those in the setting `ray.images`. Where the head and a worker use another repository with tags that look like two Ray releases, this is a warning. A moving tag next to a fixed tag, `nightly` next to `latest`, and an autoscaler image of a different release each get a warning.",
      example: { in: "workerContainer", bad: workerImage("2.55.1"), good: workerImage("2.56.0") },
      cluster(cluster, context) {
        const onHead = known(() => headLeftBehind(cluster));
        if (onHead) return context.report({ ...onHead, fix: completing(context, onHead.fix) });
        withHead(cluster, (worker, head) => checkRay(worker, head, context));
        each(cluster.workers, (worker) => checkUnlisted(worker, context));
        const options = cluster.spec.autoscalerOptions;
        const [own, heads] = [versionedImage(options?.image, cluster)?.ray, versionedImageOf(cluster.head)?.ray];
        if (!options?.image || !cluster.spec.enableInTreeAutoscaling || !own || !heads || own.compare(heads) === 0)
          return;
        const ref = at(options, "image");
        context.report({
          at: ref,
          severity: "warning",
          message: `The autoscaler runs Ray ${own.toString()}, but the head runs ${heads.toString()}. They communicate over an internal protocol that changes between releases. Use the head's release, or remove \`image\` to use the head's image.`,
          fix: retag(ref, options.image, own, heads),
        });
      },
    },
    {
      id: "ray/python-mismatch",
      severity: "error",
      summary: "The head and a worker run different Python versions",
      explanation:
        "A worker exits unless it runs the head's Python version. `RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL` allows only the patch number to differ. If a tag doesn't specify a Python version, the release's default is assumed, and the finding is a warning.",
      example: {
        in: "cluster",
        bad: headAndWorker("2.56.0-py311", "2.56.0-py312"),
        good: headAndWorker("2.56.0-py311", "2.56.0-py311"),
      },
      cluster(cluster, context) {
        withHead(cluster, (worker, head) => {
          const [own, heads] = [worker, head].map(({ image }) => pythonOf(image));
          const isOtherRay = worker.image.ray && head.image.ray && worker.image.ray.compare(head.image.ray) !== 0;
          if (!own || !heads || own === heads || isOtherRay) return;
          const isNamed = worker.image.python !== undefined && head.image.python !== undefined;
          context.report({
            at: worker.ref,
            severity: isNamed && isCertain(worker, head) ? "error" : "warning",
            message: `The head runs Python ${heads}, but ${groupTitle(worker.start.group)} runs ${own}${isNamed ? "" : " (assuming the default for the tag without a Python version)"}. A worker exits unless it runs the head's version, so these workers never join. Specify the same Python version in all tags.`,
            also: [{ at: head.ref, message: "The head's image." }],
            fix: pythonFix(cluster, heads, context),
          });
        });
      },
    },
    {
      id: "ray/version-field-mismatch",
      severity: "warning",
      summary: "`rayVersion` doesn't match the release in the image",
      explanation:
        "`rayVersion` installs nothing, but the operator relies on it. In KubeRay 1.6 and later, a value of 2.53 or later selects a health endpoint that older images don't have, so their pods never become ready. The operator also uses it to allow token authentication, which Ray before 2.52 doesn't have. A difference with neither effect is a notice.",
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: { in: "cluster", bad: "rayVersion: 2.46.0", good: "rayVersion: 2.56.0" },
      cluster(cluster, context) {
        const { spec } = cluster;
        const claimed = statedRayVersion(cluster);
        const nodes = claimed ? versionedImagesIn(cluster).filter(({ image }) => image.ray) : [];
        const [first] = nodes;
        const actual = first?.image.ray;
        if (!claimed || !actual || claimed.minorOnly === actual.minorOnly) return;
        // Images that disagree have a finding already, and leave open which release is meant.
        if (nodes.some(({ image }) => image.ray?.compare(actual) !== 0)) return;
        const ref = at(spec, "rayVersion");
        const problem = `\`rayVersion\` is ${code(claimed.toString())}, but the image runs Ray ${actual.toString()}.`;
        const report = { at: ref, also: [{ at: first.ref, message: "The image." }] };
        const isOnlyClaimed = (fact: RayRange): boolean => isRayIn(claimed, fact) && !isRayIn(actual, fact);
        if (known(() => spec.authOptions?.mode) === "token" && isOnlyClaimed(RAY_FACTS.tokenAuth))
          return context.report({
            ...report,
            message: `${problem} That release has no token authentication, so the cluster stays open. Use an image of 2.52 or later.`,
          });
        const breaksProbes =
          isOnlyClaimed(RAY_FACTS.healthEndpoint) && nodes.some(({ start }) => hasDefaultProbe(start.group));
        const effect = breaksProbes
          ? " KubeRay 1.6 and later then probe an endpoint that was added in Ray 2.53, so the pods never become ready and are restarted."
          : "";
        context.report({
          ...report,
          severity: breaksProbes ? "warning" : "notice",
          message: `${problem}${effect} Use the same version in both.`,
          fix: completing(context, unsafeFix(`Use ${actual.toString()}`, set(ref, actual.toString()))),
        });
      },
    },
  ],
};
