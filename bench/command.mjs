import fs from "node:fs";
import { join } from "node:path";
import { filesOf, withFiles } from "./files.mjs";
import { manifest } from "./manifests.mjs";
import { against, beside, check, inTurns, isOnPath, peakMegabytes, run } from "./timing.mjs";

/** kubeconform's `-schema-location` for KubeRay's schemas. Without them it only parses. */
const SCHEMAS = process.env.KUBECONFORM_SCHEMAS;
/** A folder of manifests of your own, which are repeated. */
const OWN = process.env.BENCH_MANIFESTS;

function row(label, count, textOf, rounds, expected) {
  return withFiles(filesOf(count, ".", textOf), (folder) => {
    // By default, kubeconform fetches schemas.
    const schemas = SCHEMAS ?? join(folder, "none", "{{ .ResourceKind }}.json");
    const other = [
      "kubeconform",
      "-strict",
      "-summary",
      "-ignore-missing-schemas",
      "-schema-location",
      schemas,
      folder,
    ];
    const { ours, bare, kubeconform } = inTurns(rounds, {
      ours: () => run(check(folder), { expected }).seconds,
      bare: () => run([process.execPath, beside("bare-parse.mjs"), folder], { expected: `^${count}\n` }).seconds,
      ...(isOnPath("kubeconform") && { kubeconform: () => run(other, { expected: `in ${count} file` }).seconds }),
    });
    return [
      `check, ${label}`,
      `${ours.toFixed(3)} s`,
      `${peakMegabytes(check(folder))} MB`,
      against(ours, bare, "bare parse"),
      ...(kubeconform ? [against(ours, kubeconform, `kubeconform${SCHEMAS ? "" : " without schemas"}`)] : []),
    ];
  });
}

/** Whole processes of `ray-review check`, beside the bare parse and kubeconform. */
export function* commandRows() {
  yield row("1 sound file", 1, manifest, 31, "No findings in 1 resource");
  yield row("1 file with an error", 1, () => manifest(3), 31, "\n1 error");
  yield row("2,000 files", 2000, manifest, 11, "\n250 errors");
  if (OWN) {
    const names = fs.readdirSync(OWN).filter((name) => /\.ya?ml$/.test(name));
    const textOf = (index) => fs.readFileSync(join(OWN, names[index % names.length]));
    yield row(`${names.length} given files, repeated to 2,000`, 2000, textOf, 11, "KubeRay");
  }
  yield row("20,000 files", 20_000, manifest, 3, "\n2500 errors");
}
