import type { CrdFiles } from "../../config/facts.js";
import { SETTINGS_PATH } from "../../config/settings.js";
import { getOrCreate } from "../../data/collections.js";
import { startOf } from "../../data/place.js";
import { code } from "../../data/words.js";
import { OwnSchemas } from "../../model/kuberay/schema/own.js";
import type { SourceDiagnostic } from "../../repo/diagnostics.js";
import type { Tree } from "../../repo/tree.js";
import { type CrdFile, readCrdFile } from "../../sources/crds/index.js";
import type { Side } from "../compare/side.js";

interface Read {
  /** Undefined where anything is wrong: half of a schema would reject valid manifests. */
  schemas?: OwnSchemas;
  /** Each fault, with its file's place or else the index of its glob. */
  faults: ({ subject: string; problem: string } & ({ place: SourceDiagnostic["place"] } | { index: number }))[];
}

/** The CRDs that the settings name, each file read once however many trees hold it. */
export class OwnCrds {
  private readonly files = new Map<string, Map<string, Promise<CrdFile>>>();
  private readonly sets = new Map<CrdFiles, Promise<Read>>();

  constructor(private readonly trees: readonly Tree[]) {}

  async schemasOf(named: CrdFiles | undefined): Promise<OwnSchemas | undefined> {
    return named && (await this.read(named)).schemas;
  }

  async diagnosticsOf(side: Side): Promise<SourceDiagnostic[]> {
    const diagnostics: SourceDiagnostic[] = [];
    for (const { value, placeOf } of side.settings.crds) {
      for (const fault of (await this.read(side.crdFiles(value))).faults)
        diagnostics.push({
          rule: "settings/invalid-crd",
          place: ("place" in fault ? fault.place : placeOf(fault.index)) ?? startOf(SETTINGS_PATH),
          subject: fault.subject,
          offending: fault.problem,
          message: `${fault.problem}. The built-in schema is used until this is fixed.`,
        });
    }
    return diagnostics;
  }

  private read(named: CrdFiles): Promise<Read> {
    return getOrCreate(this.sets, named, async () => {
      const files = new Map<string, CrdFile>();
      for (const [path, hash] of Object.entries(named.hashes)) files.set(path, await this.file(path, hash));
      const faults: Read["faults"] = [...files].flatMap(([path, { fault }]) =>
        fault
          ? { subject: path, place: fault.place, problem: `\`kuberay.crds\` includes this file, but ${fault.reason}` }
          : [],
      );
      for (const { glob, index, paths } of named.matches) {
        if (paths.some((path) => files.get(path)?.fault ?? files.get(path)?.crds.length)) continue;
        const lack =
          paths.length === 0 ? "matches no file" : "matches no file that contains a CRD of the group `ray.io`";
        faults.push({ subject: glob, index, problem: `${code(glob)} in \`kuberay.crds\` ${lack}` });
      }
      const crds = [...files.values()].flatMap((file) => file.crds);
      return { faults, schemas: faults.length === 0 ? new OwnSchemas(crds) : undefined };
    });
  }

  private file(path: string, hash: string): Promise<CrdFile> {
    const versions = getOrCreate(this.files, path, () => new Map<string, Promise<CrdFile>>());
    return getOrCreate(versions, hash, () => {
      const tree = this.trees.find(({ snapshot }) => snapshot.files.get(path) === hash);
      if (!tree) throw new Error(`No tree of the review contains ${path}`);
      return readCrdFile(tree, path);
    });
  }
}
