import { at, type Ref } from "../../data/ref.js";
import { code, listed } from "../../data/words.js";
import { embeddedStorageOf, STORAGE_MOUNT } from "../../model/kuberay/pod-additions.js";
import { each, findKnown, has, known } from "../../model/kubernetes/unknown.js";
import { headContainerOf } from "../../model/ray/containers.js";
import { remove, type RuleFix, type RuleTable, set, unsafeFix } from "../rule.js";
import { eachClashingMount, headEnv } from "../shared/env-and-mounts.js";
import { reject } from "../shared/rejection.js";

const SETTINGS = "kuberay:\n  featureGates:\n    GCSFaultToleranceEmbeddedStorage: true";
const ROCKSDB = "gcsFaultToleranceOptions:\n  backend: rocksdb";

export const clusterEmbeddedStorage: RuleTable = {
  title: "GCS fault tolerance with embedded storage",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "cluster/wrong-storage-backend",
      severity: "error",
      summary: "A fault tolerance option belongs to the other backend",
      explanation:
        "With the default backend, `redis`, the operator rejects `storage`. With `rocksdb`, it rejects `redisAddress`, `redisUsername`, `redisPassword` and `externalStorageNamespace`.",
      example: { in: "cluster", settings: SETTINGS, bad: `${ROCKSDB}\n  redisAddress: redis:6379`, good: ROCKSDB },
      cluster({ spec: { gcsFaultToleranceOptions: options } }, context) {
        if (!options) return;
        const backend = at(options, "backend");
        const also = [{ at: backend, message: "The backend" }];
        if (options.backend === "rocksdb")
          each(["redisAddress", "redisUsername", "redisPassword", "externalStorageNamespace"] as const, (field) => {
            if (!options[field]) return;
            reject(context, {
              at: at(options, field),
              also,
              offending: "",
              problem: `${code(field)} is for Redis, but the backend is \`rocksdb\`.`,
              advice: "Remove it, or set `backend: redis`.",
            });
          });
        else if (options.storage)
          reject(context, {
            at: at(options, "storage"),
            also,
            problem: "`storage` is for the `rocksdb` backend, but this cluster uses Redis.",
            advice: "Remove it, or set `backend: rocksdb`.",
            fix:
              options.backend || has(options, "redisAddress")
                ? undefined
                : unsafeFix("Use `rocksdb`", set(backend, "rocksdb")),
          });
      },
    },
    {
      id: "cluster/storage-claim-conflict",
      severity: "error",
      summary: "`storage` both refers to an existing claim and describes a new one",
      explanation:
        "With `claimName`, the operator doesn't create a claim, and rejects `size`, `storageClassName` and `accessModes`.",
      example: {
        in: "cluster",
        settings: SETTINGS,
        bad: `${ROCKSDB}\n  storage:\n    claimName: gcs\n    size: 10Gi`,
        good: `${ROCKSDB}\n  storage:\n    claimName: gcs`,
      },
      cluster({ spec }, context) {
        const storage = embeddedStorageOf(spec);
        if (!storage?.claimName) return;
        const surplus = ["size", "storageClassName", "accessModes"].filter(
          (field) => has(storage, field) && (field !== "accessModes" || storage.accessModes?.length),
        );
        if (surplus.length === 0) return;
        reject(context, {
          at: at(storage, "claimName"),
          also: surplus.map((field) => ({ at: at(storage, field), message: "Describes a new claim" })),
          problem: `\`claimName\` refers to an existing claim, but \`storage\` also describes a new one with ${listed(surplus.map(code))}.`,
          advice: "Keep only one of them.",
          fix: unsafeFix("Keep the existing claim", ...surplus.map((field) => remove(at(storage, field)))),
        });
      },
    },
    {
      id: "cluster/storage-set-by-hand",
      severity: "error",
      summary: "The head sets what the operator adds for embedded storage",
      explanation:
        "With `backend: rocksdb`, the operator gives the head the volume `gcs-storage` at `/data/gcs`, and the variables `RAY_gcs_storage` and `RAY_gcs_storage_path`. It rejects a head that already has any of them.",
      example: {
        in: "cluster",
        settings: SETTINGS,
        bad: `${ROCKSDB}\nheadGroupSpec:\n  template:\n    spec:\n      volumes:\n        - name: gcs-storage\n          emptyDir: {}`,
        good: ROCKSDB,
      },
      cluster({ spec }, context) {
        const options = spec.gcsFaultToleranceOptions;
        if (options?.backend !== "rocksdb") return;
        const taken = (ref: Ref, subject: string, fix?: RuleFix): void =>
          reject(context, {
            at: ref,
            also: [{ at: at(options, "backend"), message: "The backend" }],
            fix,
            problem: `${subject}, which the operator sets up itself for \`rocksdb\`.`,
            advice: fix ? "Remove it." : "Change it, or set your own claim in `storage.claimName`.",
          });
        each(["RAY_gcs_storage", "RAY_gcs_storage_path"], (name) => {
          const env = headEnv(spec, name);
          if (env) taken(env.ref, `The head has ${code(name)}`, unsafeFix("Remove the variable", env.removal));
        });
        const volume = known(() =>
          findKnown(spec.headGroupSpec.template.spec?.volumes, ({ name }) => name === STORAGE_MOUNT.name),
        );
        if (volume) taken(at(volume, "name"), `A volume is named ${code(STORAGE_MOUNT.name)}`);
        else eachClashingMount(headContainerOf(spec), STORAGE_MOUNT, taken);
      },
    },
  ],
};
