import { spawnSync } from "node:child_process";
import { expect } from "@jest/globals";
import fc from "fast-check";
import { check } from "../../src/index.js";
import { testWith } from "../support/harness.js";
import { folderWith } from "../support/processes.js";
import { pullRequest } from "../support/review.js";
import { FORMS } from "./repositories.js";
import { holds, TIMEOUT } from "./runs.js";
import { anyIndex, pick } from "./styles.js";

const onLine = (edit) => (path, text, index) => {
  const lines = text.trimEnd().split("\n");
  const at = index % lines.length;
  return { [path]: `${lines.toSpliced(at, 1, ...[edit(lines[at])].flat()).join("\n")}\n` };
};

/** Each gives what stands in the file's place. */
const ACCIDENTS = {
  deleted: () => ({}),
  renamed: (path, text) => ({ [path.replace(/(?=\.\w+$)/, "-old")]: text }),
  "given another ending": (path, text) => ({ [`${path}.bak`]: text }),
  emptied: (path) => ({ [path]: "" }),
  "cut short": (path, text, index) => ({ [path]: text.slice(0, index % text.length) }),
  "left in conflict": onLine((line) => ["<<<<<<< HEAD", line, "=======", line, ">>>>>>> main"]),
  "with a line indented": onLine((line) => ` ${line}`),
  "with a line not indented": onLine((line) => line.trimStart()),
  "with a tab": onLine((line) => `\t${line}`),
  "with a line lost": onLine(() => []),
  "with a colon lost": onLine((line) => line.replace(":", "")),
  "with a word misspelt": onLine((line) => line.replace(/(\w)(\w)(?=\w)/, "$2$1")),
  "with an open quote": onLine((line) => line.replace(/: |- /, '$&"')),
  "with a colour code": onLine((line) => `${line}\u001b[0m`),
  "with a stray separator": onLine((line) => ["---", line]),
};

const isBuilt = (files, builds) => {
  const options = { cwd: folderWith(files), env: { PATH: process.env.PATH }, stdio: "ignore" };
  return builds.every(([tool, ...args]) => spawnSync(tool, args, options).status === 0);
};

testWith("helm", "kustomize", "kubectl").each(Object.keys(FORMS))(
  "%s with one file corrupted, renamed or deleted is never green and silent, unless it still builds",
  async (form) => {
    const sound = FORMS[form]("");
    expect(isBuilt(sound.files, sound.builds)).toBe(true);
    expect(await check({ files: sound.files })).toMatchObject({
      failed: false,
      checked: [{ kind: "RayCluster" }],
      notChecked: [],
    });

    const accidents = fc.record({
      root: fc.constantFrom("", "ml/", "deploy/k8s/"),
      file: anyIndex,
      accident: fc.noBias(fc.constantFrom(...Object.keys(ACCIDENTS))),
      index: anyIndex,
    });
    const property = fc.asyncProperty(accidents, async ({ root, file, accident, index }) => {
      const { files: base, builds, entry, unread } = FORMS[form](root);
      const path = pick(
        Object.keys(base).filter((own) => own !== unread),
        file,
      );
      const { [path]: text, ...rest } = base;
      const head = { ...rest, ...ACCIDENTS[accident](path, text, index) };
      const { findings, notChecked, impacts } = await pullRequest({ base, head });
      if (findings.some(({ introduced, severity }) => introduced && severity !== "notice") || notChecked.length > 0)
        return;
      // To remove the file that everything starts from is to remove the deployment.
      if (path === entry && !head[path]?.trim()) return;
      // Argo CD, unlike kubectl, passes over a file that doesn't look like a manifest.
      if (
        form === "a folder by Argo CD" &&
        !["apiVersion:", "kind:", "metadata:"].every((key) => head[path]?.includes(key)) &&
        path.endsWith("notes.yaml")
      )
        return;
      // Flux, unlike kustomize, takes an empty kustomization for one that deploys nothing.
      if (form.endsWith("Flux") && path.endsWith("prod/kustomization.yaml") && head[path] === "") return;
      expect(isBuilt(head, builds) || { path, text: head[path], impacts }).toBe(true);
    });
    await holds(property, 0.6);
  },
  TIMEOUT * 2,
);
