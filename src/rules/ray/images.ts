import { groupBy } from "../../data/collections.js";
import { at, type Ref, under } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { Version } from "../../model/formats/version.js";
import type { Cluster } from "../../model/kuberay/views.js";
import { each, has, known } from "../../model/kubernetes/unknown.js";
import { imageOf, partsOfImage } from "../../model/ray/image.js";
import { StartCommand, startCommand } from "../../model/ray/start.js";
import { type Context, type Report, type RuleTable, set, unsafeFix } from "../rule.js";
import { headWith } from "../shared/cluster-examples.js";
import { installsPackages } from "../shared/ray-start.js";
import { APPLICATION_FAILS } from "../shared/reading/document.js";
import { LLM_BUILDERS, llmImportOf, modelsIn } from "../shared/reading/llm-builders.js";
import { type Application, onApplication } from "../shared/reading/serve-config.js";
import { withModels } from "../shared/serve-examples.js";

const LAST_PLAIN_RAY_ML = "2.30.0";
const NOT_PULLED = "This image cannot be pulled, so the pods never start.";
const PACKAGE_KEYS = ["pip", "uv", "conda", "image_uri", "container", "py_executable", "py_modules"];
const VLLM_WITHOUT_RAY = "0.19.1";

/** Only Docker Hub itself: a mirror may have tags of its own. */
function onDockerHub(image = ""): { repository: string; tag?: string } {
  return partsOfImage(image.replace(/^(?:index\.|registry-1\.)?docker\.io\//, ""));
}

function unpublished(image: string): (Pick<Report, "message"> & { meant?: string }) | undefined {
  const { repository, tag = "" } = onDockerHub(image);
  if (!/^rayproject\/ray(?:-ml|-llm)?$/.test(repository)) return undefined;
  const [first = ""] = tag.split("-");
  if (/^v[12]\.\d+\.\d+$/.test(first)) {
    const meant = image.replace(`:${tag}`, `:${tag.slice(1)}`);
    return { message: `Ray's tags have no \`v\`. ${NOT_PULLED} Use ${code(tag.slice(1))}.`, meant };
  }
  if (/^v?[12]\.\d+$/.test(first))
    return { message: `Ray's tags have all three numbers of a release. ${NOT_PULLED} Add the patch number.` };
  const isLate = /^\d+\.\d+\.\d+$/.test(first) && Version.parse(first)?.atLeast("2.31");
  return repository === "rayproject/ray-ml" && isLate
    ? {
        message: `The plain tags of \`rayproject/ray-ml\` end at ${LAST_PLAIN_RAY_ML}. ${NOT_PULLED} Build an image on \`rayproject/ray\`, with the packages that you need.`,
      }
    : undefined;
}

/** Whether something besides the image may bring a package. */
function mayInstall(start: StartCommand): boolean {
  const { container, pod } = start;
  const setsPath = container.env?.some(({ name }) => name === "PYTHONPATH" || name === "PATH") === true;
  const hasSetup = has(container.lifecycle, "postStart") || Boolean(pod.initContainers?.length);
  return installsPackages(start) || start.argv.some((item) => /\.sh\b/.test(item)) || hasSetup || setsPath;
}

/** Groups with the same image get one finding. */
function eachImage(cluster: Cluster, visit: (image: string, starts: [StartCommand, ...StartCommand[]]) => void): void {
  const starts = cluster.groups.flatMap((group) => known(() => startCommand(group)) ?? []);
  each([...groupBy(starts, ({ container }) => known(() => container.image) ?? "")], ([image, own]) =>
    visit(image, own),
  );
}

const imageRef = ({ container }: StartCommand): Ref => at(container, "image");
const othersOf = (starts: StartCommand[]): Report["also"] =>
  starts.slice(1, 6).map((start) => ({ at: imageRef(start), message: "The same image." }));

function checkVllm(app: Application, context: Context): void {
  if (!LLM_BUILDERS.has(llmImportOf(app.import_path) ?? "")) return;
  const environments = [app.runtime_env, ...modelsIn(app.args).map((model) => model.runtime_env)];
  if (environments.some((env) => PACKAGE_KEYS.some((key) => has(env, key)))) return;
  const starts = context.cluster?.groups.flatMap((group) => startCommand(group) ?? []) ?? [];
  const withGpus = starts.filter((start) => start.resource("GPU").most > 0);
  const hosts = withGpus.length > 0 ? withGpus : starts;
  const lacksIt = (start: StartCommand): boolean =>
    imageOf(start.group)?.repository === "rayproject/ray" && !mayInstall(start);
  if (hosts.length === 0 || !hosts.every(lacksIt)) return;
  context.report({
    at: under(app.ref, "import_path"),
    message: `\`ray.serve.llm\` needs vLLM, which \`rayproject/ray\` doesn't have, and no \`runtime_env\` installs packages. ${APPLICATION_FAILS}. Use \`rayproject/ray-llm\` for the head and the workers.`,
    also: hosts.slice(0, 5).map((start) => ({ at: imageRef(start), message: "This image has no vLLM." })),
  });
}

const onlyHead = (image: string): string =>
  `workerGroupSpecs: (left out)\nrayVersion: 2.44.0\n${headWith("").replace("rayproject/ray:2.56.0", image)}`;

export const rayImages: RuleTable = {
  title: "Images",
  rules: [
    {
      id: "ray/image-not-published",
      severity: "warning",
      summary: "An official image has a tag that was never published",
      explanation: `The tags of the Ray project's images have three numbers and no \`v\`. Those of \`rayproject/ray-ml\` end at ${LAST_PLAIN_RAY_ML}; later builds have a commit or \`deprecated\` in their tags. This is only a warning because the registry is not asked.`,
      references: ["ray:docker/ray-ml/README.md"],
      example: { in: "cluster", bad: onlyHead("rayproject/ray-ml:2.44.0"), good: onlyHead("rayproject/ray:2.44.0") },
      cluster(cluster, { report }) {
        eachImage(cluster, (image, starts) => {
          const { message, meant } = unpublished(image) ?? {};
          if (!message) return;
          const fix = meant
            ? unsafeFix(`Use ${code(meant)}`, ...starts.map((start) => set(imageRef(start), meant)))
            : undefined;
          report({ at: imageRef(starts[0]), message, also: othersOf(starts), fix });
        });
      },
    },
    {
      id: "ray/image-lacks-ray",
      severity: "warning",
      summary: "A Ray container runs vLLM's image, which has no Ray",
      explanation: `\`vllm/vllm-openai\` has no \`ray\` command from ${VLLM_WITHOUT_RAY}, and perhaps earlier. This is not reported where the container's command or an init container may install it.`,
      references: ["kuberay:ray-operator/controllers/ray/common/pod.go"],
      example: {
        in: "cluster",
        bad: onlyHead("vllm/vllm-openai:v0.22.1"),
        good: onlyHead("registry.example.com/vllm-with-ray:v0.22.1"),
      },
      cluster(cluster, { report }) {
        eachImage(cluster, (image, all) => {
          const { repository, tag = "" } = onDockerHub(image);
          const isLate =
            /^(?:latest|nightly)/.test(tag) || Version.parse(tag.replace(/-.*/, ""))?.atLeast(VLLM_WITHOUT_RAY);
          const starts = repository === "vllm/vllm-openai" && isLate ? all.filter((start) => !mayInstall(start)) : [];
          if (!starts[0]) return;
          report({
            at: imageRef(starts[0]),
            message: `From ${VLLM_WITHOUT_RAY}, \`vllm/vllm-openai\` has no \`ray\` command, so the container exits as it starts. Build an image that adds Ray, or use \`rayproject/ray-llm\`.`,
            also: othersOf(starts),
          });
        });
      },
    },
    {
      id: "ray/image-lacks-vllm",
      severity: "warning",
      summary: "An application of `ray.serve.llm` runs on an image without vLLM",
      explanation:
        "`rayproject/ray` has no vLLM; `rayproject/ray-llm` does. This is reported where every group with GPUs runs the former, and neither a `runtime_env` nor a container's command installs packages.",
      references: ["ray:docker/ray-llm/Dockerfile"],
      example: { in: "service", bad: withModels(["chat"], "rayproject/ray:2.54.0-gpu"), good: withModels(["chat"]) },
      service: onApplication(checkVllm),
    },
  ],
};
