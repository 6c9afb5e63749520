import { testPins } from "../../support/pins.js";

const INSTALL = "helm install kuberay kuberay/kuberay-operator";
const at = (line, version = "1.4.2") => `kuberay ${version} at ${line}`;
const script = (text, path = "install.sh") => ({ [path]: `${text}\n` });
const workflow = (text) => script(text, ".github/workflows/e2e.yml");
const BASE = "github.com/ray-project/kuberay/ray-operator/config/default";

testPins({
  "a flag": [script(`${INSTALL} --version 1.4.2`), at(`${INSTALL} --version 1.4.2`)],
  "a continued command, with switches before the chart": [
    script("sudo helm upgrade --install --wait -n ray kuberay \\\n  kuberay/kuberay-operator \\\n  --version=v1.4.2"),
    at("--version=v1.4.2"),
  ],
  "CRLF line ends and a byte order mark": [
    script(`\ufeffV=1.4.2\r\n${INSTALL} \\\r\n  --version $V\r`),
    at("\ufeffV=1.4.2".trim()),
  ],
  "a variable with a default": [
    script(`export V="\${V:-1.4.2}"\n${INSTALL} --version "\${V}"`),
    at('export V="${V:-1.4.2}"'),
  ],
  "the last assignment before the command": [
    script(`V=1.2.2\nV=1.4.2\n${INSTALL} --version $V\nV=1.5.1`),
    at("V=1.4.2"),
  ],
  "a sourced file": [
    {
      ...script(`source "$(dirname "$0")/versions.env"\n${INSTALL} --version "\${V#v}"`, "hack/up.sh"),
      "hack/versions.env": "V=v1.4.2\n",
    },
    at("V=v1.4.2"),
  ],
  "a variable that a command fills": [
    script(`V=$(cat VERSION)\n${INSTALL} --version $V`),
    at(`${INSTALL} --version $V`, "unpinned"),
  ],
  "a Makefile": [
    script(
      "up:\n\t@$(HELM) install op $(CHART) --version $(V)\n\nCHART := kuberay/kuberay-operator\nV ?= 1.4.2",
      "Makefile",
    ),
    at("V ?= 1.4.2"),
  ],
  "a remote base": [script(`V=v1.4.2\nkubectl create -k "${BASE}?ref=\${V}&timeout=90s"`), at("V=v1.4.2")],
  "a remote base without a release": [
    script(`kubectl apply -k ${BASE}?ref=master`),
    at(`kubectl apply -k ${BASE}?ref=master`, "master"),
  ],
  "Kueue's release": [
    script(
      "K=v0.15.2\nkubectl apply --server-side -f https://github.com/kubernetes-sigs/kueue/releases/download/$K/manifests.yaml",
    ),
    "kueue 0.15.2 at K=v0.15.2",
  ],
  "a rendering that is applied": [
    script(`V=1.4.2\nhelm template op kuberay/kuberay-operator --version $V | kubectl apply -f -`),
    at("V=1.4.2"),
  ],
  "values and parameters": [
    {
      ...script(
        `V=1.4.2\n${INSTALL} --version $V -f values.yaml --set 'featureGates[0].name=RayCronJob,featureGates[0].enabled=true'`,
      ),
      "values.yaml": "batchScheduler: {name: volcano}\n",
    },
    `${at("V=1.4.2")}; RayCronJob=true; volcano at batchScheduler: {name: volcano}`,
  ],
  "values out of sight": [script(`V=1.4.2\n${INSTALL} --version $V -f "$VALUES"`), `${at("V=1.4.2")}; incomplete`],
  "arguments that are passed on": [script(`V=1.4.2\n${INSTALL} --version $V "$@"`), `${at("V=1.4.2")}; incomplete`],
  "a workflow's variable": [
    workflow(
      `env:\n  V: "1.4.2"\njobs:\n  up:\n    steps:\n      - run: >\n          ${INSTALL}\n          --version \${{ env.V }}`,
    ),
    at('V: "1.4.2"'),
  ],
  "a Taskfile": [
    script(`vars:\n  V: 1.4.2\ntasks:\n  up:\n    cmds:\n      - ${INSTALL} --version {{.V}}`, "Taskfile.yml"),
    at("V: 1.4.2"),
  ],
  "Tilt's helm_remote": [
    script(
      `V = os.getenv("V", "1.4.2")\nhelm_remote(\n  "kuberay-operator",\n  repo_url="https://example.com",\n  version=V,\n)`,
      "Tiltfile",
    ),
    at('V = os.getenv("V", "1.4.2")'),
  ],
  "Tilt's helm_resource": [
    script(
      `V = '1.4.2'\nhelm_resource('op', 'kuberay/kuberay-operator', namespace='ray', flags=['--version=' + V])`,
      "Tiltfile",
    ),
    at("V = '1.4.2'"),
  ],
  "Tilt's local": [
    script(`local('${INSTALL} --version 1.4.2')`, "Tiltfile"),
    at(`local('${INSTALL} --version 1.4.2')`),
  ],
  "a command that installs nothing": [
    script(
      [
        "helm uninstall kuberay-operator",
        "helm template op kuberay/kuberay-operator --version 1.4.2 > op.yaml",
        `kubectl delete -k ${BASE}?ref=v1.4.2`,
        "helm install kuberay-operator other/chart --version 1.4.2",
        "helm install train kuberay/ray-cluster --version 1.4.2",
        `# ${INSTALL} --version 1.4.2`,
      ].join("\n"),
    ),
  ],
  "variables that refer to each other": [
    script(`A=$B$B\nB=$A$A\n${INSTALL} --version $A`),
    at(`${INSTALL} --version $A`, "unpinned"),
  ],
});
