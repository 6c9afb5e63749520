import { testPins, WRAPPER } from "../../support/pins.js";

testPins({
  "a dependency, and not the chart's own version": [{ "Chart.yaml": WRAPPER }, "kuberay 1.4.2 at version: 1.4.2"],
  "values under an alias, with each file beside them": [
    {
      "c/Chart.yaml": `${WRAPPER}    alias: operator\n`,
      "c/values.yaml": "operator:\n  batchScheduler: {name: volcano}",
      "c/values-dev.yaml": "operator:\n  featureGates: [{name: RayCronJob, enabled: true}]",
    },
    "kuberay 1.4.2 at version: 1.4.2; volcano at batchScheduler: {name: volcano}",
    "kuberay 1.4.2 at version: 1.4.2; RayCronJob=true; volcano at batchScheduler: {name: volcano}",
  ],
  "a dependency that is disabled": [
    { "Chart.yaml": `${WRAPPER}    condition: ray.enabled\n`, "values.yaml": "ray: {enabled: false}" },
  ],
  "a range with a lock": [
    {
      "Chart.yaml": WRAPPER.replace("1.4.2", "^1.0.0"),
      "Chart.lock": "dependencies:\n  - name: kuberay-operator\n    version: 1.5.1\n",
    },
    "kuberay 1.5.1 at version: 1.5.1",
  ],
  "a copy of upstream's chart": [
    {
      "c/Chart.yaml": "name: kuberay-operator\nversion: 0.1.0",
      "c/values.yaml": "image:\n  repository: quay.io/kuberay/operator\n  tag: v1.2.2",
    },
    "kuberay 1.2.2 at tag: v1.2.2",
  ],
  "a chart of queues that is called kueue": [{ "Chart.yaml": 'name: kueue\nversion: 1.0.0\nappVersion: "1.16.0"' }],
});
