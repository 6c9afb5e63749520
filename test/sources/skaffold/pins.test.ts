import { testPins } from "../../support/pins.js";

const config = (stage, release) => ({
  "skaffold.yaml": `apiVersion: skaffold/v4beta11\nkind: Config\n${stage}:\n  helm:\n    releases:\n      - name: operator\n${release.replace(/^/gm, "        ")}\n`,
});

testPins({
  "a remote chart with values": [
    config("deploy", "remoteChart: kuberay-operator\nversion: 1.4.2\nsetValues:\n  batchScheduler.name: volcano"),
    "kuberay 1.4.2 at version: 1.4.2; volcano at batchScheduler.name: volcano",
  ],
  "a chart that is rendered": [
    config("manifests", "remoteChart: oci://registry.k8s.io/kueue/charts/kueue\nversion: 0.15.2"),
    "kueue 0.15.2 at version: 0.15.2",
  ],
  "another chart": [config("deploy", "remoteChart: kuberay/ray-cluster\nversion: 1.4.2")],
});
