import { testPins } from "../../support/pins.js";

testPins({
  "a HelmChart": [
    {
      "chart.yaml":
        "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nspec:\n  chart: kuberay-operator\n  version: 1.4.2\n  set:\n    batchScheduler.name: volcano",
    },
    "kuberay 1.4.2 at version: 1.4.2; volcano at batchScheduler.name: volcano",
  ],
});
