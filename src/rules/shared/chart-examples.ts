import { indented } from "./cluster-examples.js";

/** An Argo CD Application of the `ray-cluster` chart. */
export function application(version: string, helm: string, rest = ""): Record<string, string> {
  const text = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: train
spec:
  source:
    repoURL: https://ray-project.github.io/kuberay-helm/
    chart: ray-cluster
    targetRevision: ${version}
    helm:
${indented(helm, 6)}
${rest && `${indented(rest, 2)}\n`}`;
  return { "application.yaml": text };
}

export const withValues = (version: string, values: string, rest?: string): Record<string, string> =>
  application(version, `valuesObject:\n${indented(values, 2)}`, rest);
