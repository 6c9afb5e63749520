import { at } from "../../data/ref.js";
import { METRICS_PORT } from "../../model/kuberay/pod-additions.js";
import type { Pod } from "../../model/kuberay/views.js";
import type { Container, ContainerPort } from "../../model/kubernetes/generated/kubernetes-types.js";
import { MAX_PORT, PORT_NAME, PROTOCOLS } from "../../model/kubernetes/syntaxes.js";
import { each, known } from "../../model/kubernetes/unknown.js";
import { remove, type Report, type RuleTable, unsafeFix } from "../rule.js";
import type { Checks } from "../shared/checks.js";
import { inContainers, inPods } from "../shared/hooks.js";

const onHostNetwork = ({ spec }: Pod): NonNullable<Report["also"]> =>
  spec.hostNetwork ? [{ at: at(spec, "hostNetwork"), message: "This makes every port a host port" }] : [];

function contradictsHostNetwork({ hostPort, containerPort }: ContainerPort, { spec }: Pod): boolean {
  const isDifferent = hostPort && hostPort !== containerPort && containerPort >= 1 && containerPort <= MAX_PORT;
  return Boolean(isDifferent && spec.hostNetwork);
}

/** @param taken The host ports in use, each with the port that uses it; `null` for the operator's. */
function claimHostPorts(container: Container, taken: Map<string, ContainerPort | null>, pod: Pod, check: Checks): void {
  each(container.ports, (port) => {
    const key = port.hostPort ? "hostPort" : "containerPort";
    const number = port.hostPort || (pod.spec.hostNetwork ? port.containerPort : 0);
    if (number < 1 || number > MAX_PORT || contradictsHostNetwork(port, pod)) return;
    const identity = `${port.protocol || "TCP"}/${port.hostIP ?? ""}/${number}`;
    const first = taken.get(identity);
    if (first === undefined) return void taken.set(identity, port);
    const other = first ? "another port of the pod" : "the `metrics` port that the operator adds to the Ray container";
    check.reject(at(port, key), `The host port ${number} is also used by ${other}`, {
      advice: first ? undefined : "Use another number, or give the Ray container a port named `metrics`.",
      also: [...(first ? [{ at: at(first), message: "The other port" }] : []), ...onHostNetwork(pod)],
    });
  });
}

function checkHostPorts(pod: Pod, check: Checks): void {
  const { spec } = pod;
  const taken = new Map<string, ContainerPort | null>();
  const getsMetricsPort = (): boolean => !spec.containers[0]?.ports?.some(({ name }) => name === METRICS_PORT.name);
  if (pod.group && known(() => spec.hostNetwork && getsMetricsPort())) taken.set(`TCP//${METRICS_PORT.port}`, null);
  each(spec.containers, (container) => {
    each(container.ports, (port) => {
      if (!contradictsHostNetwork(port, pod)) return;
      const ref = at(port, "hostPort");
      check.reject(ref, "With `hostNetwork: true`, `hostPort` must equal `containerPort`", {
        also: [{ at: at(port, "containerPort"), message: "The container's port" }, ...onHostNetwork(pod)],
        fix: unsafeFix("Remove `hostPort`", remove(ref)),
      });
    });
    claimHostPorts(container, taken, pod, check);
  });
  // Init containers run one at a time.
  each(spec.initContainers, (container) => claimHostPorts(container, new Map(), pod, check));
}

export const podPorts: RuleTable = {
  title: "Container ports",
  references: ["kubernetes:pkg/apis/core/validation/validation.go"],
  rules: [
    {
      id: "pod/invalid-port-name",
      severity: "error",
      summary: "A port's name is too long, invalid or used twice",
      explanation:
        "A container port's name must have at most 15 characters and be unique in its container. It must contain only lowercase letters, digits and `-`, with at least one letter. It must not start or end with `-`, or contain `--`.",
      example: {
        in: "workerContainer",
        bad: "ports:\n  - name: app_metrics\n    containerPort: 9090",
        good: "ports:\n  - name: app-metrics\n    containerPort: 9090",
      },
      ...inContainers(({ spec }, check) => {
        each(spec.ports, (port) => check.syntax(port, "name", PORT_NAME, "port name"));
        check.unique(spec.ports, "name", "port name");
      }),
    },
    {
      id: "pod/invalid-port",
      severity: "error",
      summary: "A port's number or protocol is invalid",
      explanation: "A port must be between 1 and 65535. Its protocol must be `TCP`, `UDP` or `SCTP`, in uppercase.",
      example: {
        in: "workerContainer",
        bad: "ports:\n  - containerPort: 9090\n    protocol: tcp",
        good: "ports:\n  - containerPort: 9090\n    protocol: TCP",
      },
      ...inContainers(({ spec }, check) =>
        each(spec.ports, (port) => {
          check.range(port, "containerPort", 1, MAX_PORT);
          check.choice(port, "protocol", PROTOCOLS);
          if (port.hostPort) check.range(port, "hostPort", 1, MAX_PORT);
        }),
      ),
    },
    {
      id: "pod/host-port-conflict",
      severity: "error",
      summary: "Two ports of a pod use the same port on the node",
      explanation:
        "A pod can use each host port only once. With `hostNetwork: true`, every container port is a host port, and `hostPort` must equal `containerPort`. This includes port 8080, which the operator adds to a Ray container that has no port named `metrics`.",
      example: {
        in: "workerContainer",
        bad: "ports:\n  - {containerPort: 9090, hostPort: 9090}\n  - {containerPort: 9091, hostPort: 9090}",
        good: "ports:\n  - {containerPort: 9090, hostPort: 9090}\n  - {containerPort: 9091, hostPort: 9091}",
      },
      ...inPods(checkHostPorts),
    },
  ],
};
