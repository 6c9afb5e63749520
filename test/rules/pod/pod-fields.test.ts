import { testRule } from "../../support/harness.js";
import { manifest } from "../../support/manifests.js";

const pod = (yaml) => ({ in: "workerPod", yaml });
/** A case whose finding is on its last line. */
const last = (yaml, fixed = undefined, scope = "workerPod") => ({
  in: scope,
  yaml,
  line: yaml.split("\n").at(-1).trim(),
  fixed,
});
const toleration = (fields) => `tolerations:\n  - key: pool\n    ${fields}`;
const annotated = (entry) => `template:\n  metadata:\n    annotations:\n      ${entry}`;
const confined = (profile) => `securityContext: {${profile}: {type: RuntimeDefault}}`;
const UNCONFINED_HEAD = "container.apparmor.security.beta.kubernetes.io/ray-head: unconfined";
const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const nodes = (expression) =>
  `affinity:\n  nodeAffinity:\n    ${REQUIRED}:\n      nodeSelectorTerms:\n        - matchExpressions:\n            - ${expression}`;
const preferred = (term) =>
  `affinity:\n  nodeAffinity:\n    preferredDuringSchedulingIgnoredDuringExecution:\n      - ${term}`;
const pods = (term) => `affinity:\n  podAntiAffinity:\n    ${REQUIRED}:\n      - ${term}`;
const spread = (fields) =>
  `topologySpreadConstraints:\n  - topologyKey: zone\n    whenUnsatisfiable: ScheduleAnyway\n    ${fields}`;

testRule("pod/invalid-node-selector", {
  reports: {
    "a space": last("nodeSelector:\n  disk: local ssd", "disk: local-ssd"),
    "two slashes": last("nodeSelector:\n  a/b/c: d"),
  },
  quiet: { "an empty value": pod('nodeSelector:\n  node-role.kubernetes.io/worker: ""') },
});

testRule("pod/invalid-toleration", {
  reports: {
    "`Exists` with a value": { ...last(toleration("operator: Exists\n    value: a")), fixed: "operator: Equal" },
    "a word that runs on": last(toleration("effect: NoScheduling"), "effect: NoSchedule"),
    "seconds without eviction": last(toleration("effect: NoSchedule\n    tolerationSeconds: 5"), ""),
    "no key": last("tolerations:\n  - effect: NoSchedule"),
    "a taint written whole": last("tolerations:\n  - key: pool=gpu"),
  },
  quiet: { everything: pod("tolerations:\n  - operator: Exists"), "a key alone": pod("tolerations:\n  - key: pool") },
});

testRule("pod/invalid-affinity", {
  reports: {
    "`In` without values": last(nodes("{key: a, operator: In}")),
    "a toleration's operator": last(
      nodes("{key: a, operator: Equal, values: [b]}"),
      "- {key: a, operator: In, values: [b]}",
    ),
    "`Gt` with two values": last(nodes('{key: a, operator: Gt, values: ["1", "2"]}')),
    "a value that no label can have": last(
      nodes("{key: a, operator: In, values: [b c]}"),
      "- {key: a, operator: In, values: [b-c]}",
    ),
    "a weight above 100": last(preferred("{weight: 101, preference: {}}")),
    "a label among the fields": last(
      preferred("{weight: 1, preference: {matchFields: [{key: pool, operator: In, values: [a]}]}}"),
    ),
    "an empty topology key": last(pods('topologyKey: ""')),
    "label keys without a selector": last(pods("{topologyKey: zone, matchLabelKeys: [a]}")),
  },
  quiet: {
    "any value in a preference": pod(
      preferred("{weight: 100, preference: {matchExpressions: [{key: a, operator: In, values: [b c]}]}}"),
    ),
  },
});

testRule("pod/invalid-topology-spread", {
  reports: {
    "a key of the pod's twice": {
      text: manifest(
        "worker",
        "template:\n  metadata:\n    labels: {app: a}",
        "workerPod",
        spread("maxSkew: 1\n    labelSelector: {}\n    matchLabelKeys: [app, app]"),
      ),
      line: "matchLabelKeys: [app, app]",
      message: "twice",
    },

    "no skew": last(spread("maxSkew: 0"), "maxSkew: 1"),
    "domains for a preference": last(spread("maxSkew: 1\n    minDomains: 2")),
  },
  quiet: { "a plain constraint": pod(spread("maxSkew: 1")) },
});

testRule("pod/invalid-setting", {
  reports: {
    "an overhead without a class": last("overhead: {cpu: 1}"),

    "a restart policy": last("restartPolicy: never", "restartPolicy: Never"),
    "a deadline of zero": last("activeDeadlineSeconds: 0"),
    "a gated pod with a node": last("schedulingGates: [{name: quota}]\nnodeName: node-1"),
  },
  quiet: {
    "an overhead with a class": pod("runtimeClassName: kata\noverhead: {cpu: 1}"),
    "an empty restart policy": pod('restartPolicy: ""'),
  },
});

testRule("pod/invalid-reference", {
  reports: {
    "the old field": last("serviceAccount: Ray", "serviceAccount: ray"),
    "an empty runtime class": last('runtimeClassName: ""', ""),
  },
  quiet: {
    "an empty priority class": pod('priorityClassName: ""'),
    "the old field beside the new": pod("serviceAccount: Ray\nserviceAccountName: ray"),
  },
});

testRule("pod/invalid-dns", {
  reports: {
    "no name server": last("dnsPolicy: None"),
    "a name for a name server": last("dnsConfig:\n  nameservers: [dns.example.com]"),
    "four name servers": last("dnsConfig:\n  nameservers: [10.0.0.1, 10.0.0.2, 10.0.0.3, 10.0.0.4]"),
    "a dot in the host name": last("hostname: ray.head", "hostname: ray-head"),
  },
  quiet: {
    "rare but valid forms": pod(
      'dnsConfig:\n  nameservers: ["fd00::a", "010.0.0.1"]\n  searches: [".", _tcp.example.com.]',
    ),
  },
});

testRule("pod/set-by-class", {
  reports: { "a priority without a class": last("priority: 10") },
  quiet: { "one with a class": pod("priority: 10\npriorityClassName: high"), "the default": pod("priority: 0") },
});

const LONG = "g".repeat(58);

testRule("pod/invalid-group-name", {
  reports: {
    "an underscore": {
      in: "worker",
      yaml: "groupName: gpu_a",
      line: "- groupName: gpu_a",
      fixed: "- groupName: gpu-a",
    },
    "a trailing hyphen": {
      in: "worker",
      yaml: "groupName: gpu-",
      line: "- groupName: gpu-",
      fixed: "- groupName: gpu",
    },
    "a late underscore on 1.1": {
      in: "worker",
      yaml: `groupName: ${LONG}_a`,
      kuberay: "1.1",
      line: `- groupName: ${LONG}_a`,
      fixed: `- groupName: ${LONG}-a`,
    },
    "a long multi-host name": {
      in: "worker",
      yaml: `groupName: ${LONG}\nnumOfHosts: 2`,
      kuberay: "1.6",
      line: `- groupName: ${LONG}`,
    },
  },
  quiet: {
    "capitals and a dot": { in: "worker", yaml: "groupName: GPU.large" },
    "an underscore that 1.2 cuts off": { in: "worker", yaml: `groupName: ${LONG}_a`, kuberay: "1.2" },
    "a long multi-host name without indexing": {
      in: "worker",
      yaml: `groupName: ${LONG}\nnumOfHosts: 2`,
      kuberay: "1.5",
    },
  },
});

const meta = (kind, entry) => `template:\n  metadata:\n    ${kind}:\n      ${entry}`;

testRule("pod/invalid-label", {
  reports: { "a key": last(meta("labels", "cost center: a"), "cost-center: a", "head") },
  quiet: {
    "a value that the group's own replaces": { in: "head", yaml: `labels: {team: a}\n${meta("labels", "team: a b")}` },
  },
});

const APPARMOR = "container.apparmor.security.beta.kubernetes.io";

testRule("pod/invalid-metadata", {
  reports: {
    "a seccomp profile": last(annotated("seccomp.security.alpha.kubernetes.io/pod: RuntimeDefault"), undefined, "head"),
    "a seccomp profile that the pod contradicts": {
      text: manifest(
        "head",
        annotated("seccomp.security.alpha.kubernetes.io/pod: unconfined"),
        "headPod",
        confined("seccompProfile"),
      ),
      line: "seccomp.security.alpha.kubernetes.io/pod: unconfined",
      message: "a different profile",
    },
    "an AppArmor profile that its container contradicts": {
      text: manifest("head", annotated(UNCONFINED_HEAD), "headContainer", confined("appArmorProfile")),
      line: UNCONFINED_HEAD,
      message: "a different profile",
    },
    "an AppArmor profile that a Job's pod contradicts": {
      in: "job",
      yaml: `submitterPodTemplate:\n  metadata:\n    annotations:\n      ${UNCONFINED_HEAD}\n  spec:\n    ${confined("appArmorProfile")}\n    containers: [{name: ray-head, image: a}]`,
      line: UNCONFINED_HEAD,
    },

    "a deletion cost": last(
      meta("annotations", "controller.kubernetes.io/pod-deletion-cost: high"),
      undefined,
      "worker",
    ),
    "a profile for no container": last(meta("annotations", `${APPARMOR}/ray: unconfined`), undefined, "worker"),
    "the head's name": last("template:\n  metadata:\n    name: Head", "name: head", "head"),
    "a finalizer without a domain": last("template:\n  metadata:\n    finalizers: [keep]", undefined, "head"),
  },
  quiet: {
    "Docker's name for the default profile": {
      text: manifest(
        "head",
        annotated("seccomp.security.alpha.kubernetes.io/pod: docker/default"),
        "headPod",
        confined("seccompProfile"),
      ),
    },
    "an AppArmor profile that overrides the pod's": {
      text: manifest("head", annotated(UNCONFINED_HEAD), "headPod", confined("appArmorProfile")),
    },

    "a worker's name": { in: "worker", yaml: "template:\n  metadata:\n    name: Worker" },
    "a profile for the operator's container": {
      in: "worker",
      yaml: meta("annotations", `${APPARMOR}/wait-gcs-ready: unconfined`),
    },
  },
});

const submitter = (policy) =>
  `submitterPodTemplate:\n  spec:\n    containers: [{name: a, image: a}]${policy && `\n    restartPolicy: ${policy}`}`;

testRule("pod/submitter-restart-policy", {
  reports: {
    "no policy": {
      in: "job",
      yaml: submitter(""),
      line: "spec:",
      fixed: "containers: [{name: a, image: a}]\nrestartPolicy: Never",
    },
    "`Always`": last(submitter("Always"), "restartPolicy: Never", "job"),
    "the wrong case": last(submitter("onFailure"), "restartPolicy: OnFailure", "job"),
  },
  quiet: { "another mode": { in: "job", yaml: `submissionMode: HTTPMode\n${submitter("")}` } },
});

const labelled = (value) => `${submitter("Never")}\n  metadata:\n    labels:\n      team: a\n      job-name: ${value}`;

testRule("pod/invalid-submitter-job", {
  reports: {
    "labels alone": {
      in: "job",
      yaml: "submitterPodTemplate:\n  metadata: {labels: {team: a}}",
      line: "submitterPodTemplate:",
    },
    "the Job's label": last(labelled("train"), "", "job"),
    "a negative limit": last("submitterConfig: {backoffLimit: -1}", undefined, "job"),
  },
  quiet: { "the Job's own name": { in: "job", yaml: labelled("demo") } },
});

const volume = (source) => `volumes:\n  - name: a\n    ${source}`;

testRule("pod/unknown-volume-medium", {
  reports: { "the wrong case": last(volume("emptyDir: {medium: memory}"), "emptyDir: {medium: Memory}") },
  quiet: { "huge pages of one size": pod(volume("emptyDir: {medium: HugePages-2Mi}")) },
});

testRule("pod/impossible-object-name", {
  reports: { "a pull secret": last("imagePullSecrets:\n  - name: reg_cred", "- name: reg-cred") },
  quiet: {
    "a word that a script replaces": {
      text: manifest("headPod", volume("persistentVolumeClaim: {claimName: CLAIM_NAME}")),
    },
  },
});
