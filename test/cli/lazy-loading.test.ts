import fs from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "@jest/globals";
import { WorkerPool } from "../../src/app/worker-pool.js";
import { snapshotOfTexts } from "../../src/sources/index.js";
import { forkedCrd } from "../support/crds.js";
import { SERVED, withCode } from "../support/neighbours.js";
import { folderWith, runProgram } from "../support/processes.js";
import { settings, SOUND } from "../support/review.js";

const PLAIN = { "ray.yaml": SOUND };
const WITH_CRDS = { ...PLAIN, ...settings("kuberay: {crds: [crd.json]}"), "crd.json": forkedCrd() };

/** A copy of the build, beside every package but those of one scope. */
function buildWithout(scope) {
  const root = folderWith({ "package.json": fs.readFileSync("package.json") });
  fs.cpSync("dist", join(root, "dist"), { recursive: true });
  fs.mkdirSync(join(root, "node_modules"));
  for (const name of fs.readdirSync("node_modules").filter((entry) => entry !== scope))
    fs.symlinkSync(resolve("node_modules", name), join(root, "node_modules", name));
  return join(root, "dist");
}

async function node(args, files) {
  const { status, stderr } = await runProgram(process.execPath, args, {
    cwd: folderWith(files),
    input: JSON.stringify(files),
  });
  if (status !== 0) throw new Error(stderr);
}

const ENTRIES = {
  command: (dist, files) => node([join(dist, "cli.js"), "check"], files),
  library: (dist, files) => {
    const script = `import(process.argv[1]).then(({ check }) => check({ files: JSON.parse(fs.readFileSync(0)) }))`;
    return node(["-e", script, pathToFileURL(join(dist, "index.js")).href], files);
  },
  worker: async (dist, files) => {
    const pool = new WorkerPool(pathToFileURL(join(dist, "worker.js")), { seconds: 30, megabytes: 512 });
    await pool.review({ head: snapshotOfTexts(files) }).finally(() => pool.close());
  },
};

test.each(Object.entries(ENTRIES))("the %s loads CEL only for a team's own CRDs", async (_name, run) => {
  const withoutCel = buildWithout("@bufbuild");
  await expect(run(withoutCel, PLAIN)).resolves.toBeUndefined();
  await expect(run(withoutCel, WITH_CRDS)).rejects.toMatchObject({ message: expect.stringContaining("@bufbuild/") });
  await expect(run(resolve("dist"), WITH_CRDS)).resolves.toBeUndefined();
});

test.each(Object.entries(ENTRIES))(
  "the %s loads Python's parser only for a module that is imported",
  async (_name, run) => {
    const withoutParser = buildWithout("@lezer");
    await expect(run(withoutParser, { ...PLAIN, "app.py": SERVED })).resolves.toBeUndefined();
    await expect(run(withoutParser, withCode(SERVED))).rejects.toMatchObject({
      message: expect.stringContaining("@lezer/"),
    });
    await expect(run(resolve("dist"), withCode(SERVED))).resolves.toBeUndefined();
  },
);
