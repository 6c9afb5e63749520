import { expect, test } from "@jest/globals";
import { upstreamUrl, versionOf } from "../../../src/sources/pins/upstream.js";

test.each([
  ["v1.4.2", "1.4.2"],
  ["0.6.0 ", "0.6.0"],
  ["1.5.0-rc.0", "1.5.0"],
  ["refs/tags/v1.4.2", "1.4.2"],
  ["1.4.x", "1.4"],
  ["1.4.*", "1.4"],
  ["~1.4.0", "1.4"],
  ["~> 1.4.1", "1.4"],
  ["^0.14.2", "0.14"],
  [">=1.4.0 <1.5.0", "1.4"],
  ["release-1.3", "1.3"],
  ["1.4.0 - 1.4.5", "1.4"],
  [">=1.4.1 <=1.4.9 !=1.4.3", "1.4"],
  ["1.4.x || 1.5.x", undefined],
  ["1.4-hotfix", undefined],
  ["2026.01.15", undefined],
  ["^1.4.0", undefined],
  ["1.x", undefined],
  [">=1.4.0", undefined],
  [">=1.4.0 <2.0.0", undefined],
  [">=1.4.0, <1.6.0", undefined],
  ["HEAD", "HEAD"],
  ["refs/heads/feature/gates", "feature/gates"],
  ["deadbeef", undefined],
  ["1234567", undefined],
])("the version %j pins %s", (text, expected) => {
  expect(versionOf(text)).toBe(expected);
});

test.each([
  ["https://github.com/ray-project/kuberay.git//ray-operator/config/default/?ref=v1.4.2", "v1.4.2"],
  ["git@github.com:ray-project/kuberay/manifests/base?version=v1.1.0", "v1.1.0"],
  [
    "https://raw.githubusercontent.com/ray-project/kuberay/v1.3.0/ray-operator/config/crd/bases/ray.io_rayjobs.yaml",
    "v1.3.0",
  ],
  ["https://github.com/kubernetes-sigs/kueue/releases/latest/download/manifests.yaml", "latest"],
  ["https://github.com/ray-project/kuberay/apiserver/deploy/base?ref=v1.1.0", undefined],
  ["https://raw.githubusercontent.com/ray-project/kuberay/v1.3.0/ray-operator/config/samples/a.yaml", undefined],
])("the URL %s installs %s", (url, revision) => {
  expect(upstreamUrl(url)?.revision).toBe(revision);
});
