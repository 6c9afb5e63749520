import { describe, expect, test } from "@jest/globals";
import { check } from "../../../src/index.js";
import { elastic, groups, K, labelled, on, QUEUE, queued } from "./cases.js";

const AUTOSCALING = ["cluster", "enableInTreeAutoscaling: true"];
const limited = (limit) => labelled("RayJob", { labels: [QUEUE, `${K}max-exec-time-seconds: "${limit}"`] });
const pools = (count) =>
  queued("RayCluster", "cluster", groups(...Array.from({ length: count }, (_, i) => `pool-${i}`)));

async function rulesOf(before, after, version) {
  const { findings } = await check({ base: { "ray.yaml": before }, files: { "ray.yaml": after }, config: on(version) });
  return findings.map(({ rule }) => rule).filter((rule) => /^(?:edit|kueue)\//.test(rule));
}

describe("fixing what Kueue rejected on creation", () => {
  test.each([
    ["the queue name", labelled("RayCluster", { labels: [`${K}queue-name: Team_A`] }), queued("RayCluster")],
    ["the time limit", limited("2h"), limited("7200")],
    ["autoscaling, as an elastic job", queued("RayCluster", ...AUTOSCALING), elastic("RayCluster", ...AUTOSCALING)],
    ["autoscaling, by turning it off", queued("RayCluster", ...AUTOSCALING), queued("RayCluster")],
    ["autoscaling, by leaving the queue", queued("RayJob", ...AUTOSCALING), labelled("RayJob", {}, ...AUTOSCALING)],
    ["a group named head", queued("RayJob", "worker", "groupName: head"), queued("RayJob")],
    ["too many groups", pools(18), pools(17)],
    [
      "a job that kept its cluster",
      queued("RayJob", "job", "shutdownAfterJobFinishes: false"),
      queued("RayJob", "job", "entrypoint: python -m other"),
    ],
  ])("edits no live object: %s", async (_name, before, after) => {
    expect(await rulesOf(before, after, "0.19")).toEqual([]);
  });

  test("what it accepted is still live", async () => {
    expect(await rulesOf(pools(17), pools(16), "0.19")).toEqual(["kueue/edit-requeues"]);
    expect(await rulesOf(limited("2h"), queued("RayJob", "job", "entrypoint: python -m other"), "0.8")).toEqual([
      "edit/job-not-rerun",
    ]);
  });
});
