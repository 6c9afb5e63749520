import { CRON_GATE, testPins } from "../../support/pins.js";

testPins({
  releases: [
    {
      "infra/helmfile.yaml.gotmpl": `releases:
  - name: cluster
    chart: kuberay/ray-cluster
    version: 1.1.0
  - name: operator
    chart: kuberay/kuberay-operator
    version: ~1.6.0
    values: [operator.yaml]
    set:
      - name: batchScheduler.name
        value: kai-scheduler
  - name: kueue
    chart: oci://example.com/kueue/charts/kueue:0.13.4
  - {name: yunikorn, chart: yunikorn/yunikorn, version: 1.5.0, installed: false}
`,
      "infra/operator.yaml": CRON_GATE,
    },
    "kuberay 1.6 at version: ~1.6.0; RayCronJob=true; kai-scheduler at value: kai-scheduler",
    "kueue 0.13.4 at chart: oci://example.com/kueue/charts/kueue:0.13.4",
  ],
});
