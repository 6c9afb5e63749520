import { testRule } from "../../support/harness.js";
import { K, labelled, on, podsWith, queued } from "./cases.js";

const P = `${K}podset-`;
const RACK = "required-topology: example.com/rack";
const SLICE = "slice-required-topology: example.com/rack";
const GROUP = "group-name: training";
const annotated = (lines) => podsWith({ annotations: lines.map((line) => P + line) });

/** Annotations of two workers. A finding is expected on the last. */
const workers = (version, ...lines) => ({
  text: queued("RayJob", "worker", annotated(lines)),
  config: on(version),
  line: P + lines.at(-1),
});
const layers = (...entries) =>
  `slice-required-topology-constraints: '${JSON.stringify(entries.map(([topology, size]) => ({ topology, size })))}'`;

testRule("kueue/invalid-topology", {
  reports: {
    "two modes": workers("0.9", RACK, "preferred-topology: zone"),
    "unconstrained beside required on 0.11": workers("0.11", RACK, 'unconstrained-topology: "true"'),
    "a level that is no label key": workers("0.15", "preferred-topology: same rack"),
    "it without a queue": {
      text: labelled("RayCluster", {}, "head", annotated(['required-topology: ""'])),
      line: `${P}required-topology: ""`,
    },
    "a word for a boolean": workers("0.14", 'unconstrained-topology: "yes"'),
    "a slice without a size": { ...workers("0.14", SLICE), message: "podset-slice-size" },
    "a size without a slice": workers("0.14", 'slice-size: "2"'),
    "a size of 0": workers("0.14", SLICE, 'slice-size: "0"'),
    "a slice larger than the group": { ...workers("0.14", SLICE, 'slice-size: "3"'), message: "has 2 pods" },
    "a number for a group": workers("0.14.0", 'group-name: "7"'),
    "a group with slices": workers("0.14", RACK, SLICE, 'slice-size: "2"', GROUP),
    "a group without a topology on 0.14.2": workers("0.14.2", GROUP),
    "layers with their gate off": { ...workers("0.18", layers(["rack", 2])), message: "TASMultiLayerTopology" },
    "layers that are not JSON": workers("0.19", "slice-required-topology-constraints: rack"),
    "no layers": workers("0.19", layers()),
    "a repeated layer": workers("0.19", layers(["rack", 2], ["rack", 1])),
    "a quoted layer size": workers("0.19", layers(["rack", "2"])),
    "a layer that doesn't divide": { ...workers("0.19", layers(["block", 2], ["rack", 3])), message: "divides 2" },
    "a layer larger than the group": workers("0.19", layers(["rack", 4])),
    "layers beside a slice": workers("0.19", SLICE, layers(["rack", 2])),
  },
  quiet: {
    "0.8": workers("0.8", RACK, "preferred-topology: zone"),
    "0.13, where the gate is off": workers("0.13", RACK, "preferred-topology: zone"),
    "unconstrained beside required on 0.10": workers("0.10", RACK, 'unconstrained-topology: "true"'),
    "a slice of the whole group": workers("0.14", SLICE, 'slice-size: "2"'),
    "a slice across hosts": {
      text: queued("RayJob", "worker", `numOfHosts: 2\n${annotated([SLICE, 'slice-size: "4"'])}`),
    },
    "a slice of an unknown number of pods": {
      text: queued("RayJob", "worker", `replicas: \${N}\n${annotated([SLICE, 'slice-size: "4"'])}`),
    },
    "a group without a topology on 0.14.1": workers("0.14.1", GROUP),
    "valid layers": workers("0.19", layers(["block", 2], ["rack", 1])),
  },
});

const pair = (head, worker, version = "0.15") => ({
  text: queued("RayCluster", "head", annotated(head), "worker", annotated(worker)),
  config: on(version),
  line: P + GROUP,
});
testRule("kueue/invalid-pod-set-group", {
  reports: {
    "a group of one": { ...pair([RACK, GROUP], [RACK]), message: "has 1 pod set" },
    "different topologies": {
      ...pair([RACK, GROUP], ["preferred-topology: example.com/rack", GROUP]),
      message: "different",
    },
  },
  quiet: {
    "the head and its workers": pair([RACK, GROUP], [RACK, GROUP]),
    "0.14.1": pair([RACK, GROUP], [RACK], "0.14.1"),
    "a partner whose name is a placeholder": pair([RACK, GROUP], [RACK, "group-name: ${GROUP}"]),
    "a partner with a finding of its own": pair([RACK, GROUP], [GROUP]),
  },
});

testRule("kueue/topology-ignored", {
  reports: {
    "the gate off": { ...workers("0.13", RACK), message: "TopologyAwareScheduling" },
    "an annotation from a later release": {
      ...workers("0.16", layers(["rack", 2])),
      message: "requires Kueue 0.17 or later",
    },
  },
  quiet: {
    "0.14": workers("0.14", RACK),
    "the gate on": {
      ...workers("0.13", RACK),
      config: on("0.13", { featureGates: { TopologyAwareScheduling: true } }),
    },
  },
});
