// What Kubernetes requires of each kind of volume.
import { at } from "../../data/ref.js";
import { code } from "../../data/words.js";
import type * as k8s from "../../model/kubernetes/generated/kubernetes-types.js";
import { parseQuantity } from "../../model/kubernetes/quantity.js";
import {
  ABSOLUTE_PATH,
  MAX_LABEL_LENGTH,
  PATH_WITHOUT_BACKSTEPS,
  PROJECTED_PATH,
  RELATIVE_PATH,
  SUBDOMAIN,
  type Syntax,
} from "../../model/kubernetes/syntaxes.js";
import { each, has, known, knownField } from "../../model/kubernetes/unknown.js";
import { remove, unsafeFix, writeFix } from "../rule.js";
import type { Checks } from "../shared/checks.js";
import { checkAccessModes, checkLabelSelector } from "../shared/common-fields.js";
import { checkFieldRef, checkResourceFieldRef } from "./downward-api.js";

const HOST_PATH_TYPES = [
  "Directory",
  "DirectoryOrCreate",
  "File",
  "FileOrCreate",
  "Socket",
  "CharDevice",
  "BlockDevice",
];
const PROJECTIONS = ["secret", "configMap", "downwardAPI", "serviceAccountToken", "clusterTrustBundle"] as const;
const AZURE_DISK_KINDS = ["Shared", "Dedicated", "Managed"];
const SHORTEST_TOKEN_SECONDS = 600;

const ISCSI_NAME: Syntax = {
  fault: (name) => (/^(?:iqn|eui|naa)/.test(name) ? undefined : "must start with `iqn`, `eui` or `naa`"),
};

const DRIVER_NAME: Syntax = {
  fault: (name) =>
    name.length > MAX_LABEL_LENGTH
      ? `is longer than ${MAX_LABEL_LENGTH} characters`
      : SUBDOMAIN.fault(name.toLowerCase()),
};

/** The fields that must not be empty, where Kubernetes requires little else of a kind. */
const REQUIRED_FIELDS: Partial<Record<string, string[]>> = {
  awsElasticBlockStore: ["volumeID"],
  azureDisk: ["diskName", "diskURI"],
  azureFile: ["secretName", "shareName"],
  cephfs: ["monitors"],
  cinder: ["volumeID"],
  configMap: ["name"],
  ephemeral: ["volumeClaimTemplate"],
  flexVolume: ["driver"],
  gcePersistentDisk: ["pdName"],
  gitRepo: ["repository"],
  glusterfs: ["endpoints", "path"],
  iscsi: ["targetPortal", "iqn"],
  nfs: ["server"],
  persistentVolumeClaim: ["claimName"],
  photonPersistentDisk: ["pdID"],
  portworxVolume: ["volumeID"],
  quobyte: ["registry", "volume"],
  rbd: ["monitors", "image"],
  scaleIO: ["gateway", "system", "volumeName"],
  secret: ["secretName"],
  storageos: ["volumeName"],
  vsphereVolume: ["volumePath"],
};

type File = k8s.KeyToPath | k8s.DownwardAPIVolumeFile;

/** The files that a volume lists one by one. */
export function filesOf(volume: k8s.Volume): File[] {
  const files: File[] = [];
  const collect = (owner: k8s.Volume | k8s.VolumeProjection): void =>
    each(["secret", "configMap", "downwardAPI"] as const, (kind) =>
      each<File>(owner[kind]?.items, (file) => files.push(file)),
    );
  collect(volume);
  known(() => each(volume.projected?.sources, collect));
  return files;
}

function checkDownwardFiles(source: k8s.DownwardAPIProjection | undefined, check: Checks): void {
  each(source?.items, (file) => {
    check.exactlyOne(file, ["fieldRef", "resourceFieldRef"], "The file");
    checkFieldRef(file.fieldRef, "file", check);
    check.required(file.resourceFieldRef, "containerName", "The file's `resourceFieldRef`");
    checkResourceFieldRef(file.resourceFieldRef, check);
  });
}

function checkProjection(source: k8s.VolumeProjection, check: Checks): void {
  check.atMostOne(source, PROJECTIONS, "The projected source");
  check.required(source.secret, "name", "The projected Secret");
  check.required(source.configMap, "name", "The projected ConfigMap");
  check.syntax(source.serviceAccountToken, "path", PROJECTED_PATH, "token path", "rejected");
  check.range(source.serviceAccountToken, "expirationSeconds", SHORTEST_TOKEN_SECONDS, 2 ** 32);
  checkDownwardFiles(source.downwardAPI, check);
}

function checkDataSource(source: k8s.TypedLocalObjectReference | undefined, check: Checks): void {
  if (!source) return;
  check.required(source, "name", "The data source");
  check.required(source, "kind", "The data source");
  check.syntax(source, "apiGroup", SUBDOMAIN, "API group");
  const { kind, apiGroup } = source;
  if (apiGroup || !kind || kind === "PersistentVolumeClaim" || !check.isWhole(source)) return;
  const ref = at(source, "apiGroup");
  check.reject(ref, `A data source of kind ${code(kind)} requires an \`apiGroup\``, {
    also: [{ at: at(source, "kind"), message: "Only `PersistentVolumeClaim` works without an `apiGroup`" }],
    fix: kind === "VolumeSnapshot" ? writeFix(ref, "snapshot.storage.k8s.io") : undefined,
  });
}

function checkClaimSpec(spec: k8s.PersistentVolumeClaimSpec, check: Checks): void {
  check.required(spec, "accessModes", "The claim template");
  check.syntax(spec, "storageClassName", SUBDOMAIN, "StorageClass name");
  check.choice(spec, "volumeMode", ["Filesystem", "Block"], "rejected");
  check.syntax(spec, "volumeAttributesClassName", SUBDOMAIN, "VolumeAttributesClass name");
  checkLabelSelector(spec.selector, check);
  each(["dataSource", "dataSourceRef"] as const, (key) => checkDataSource(spec[key], check));
  checkAccessModes(spec, check);
  const { resources } = spec;
  const size = resources?.requests?.storage;
  const ref = at(spec, "resources", "requests", "storage");
  if (size === undefined ? check.isWhole(resources?.requests ?? resources ?? spec) : (parseQuantity(size) ?? 1n) <= 0n)
    check.reject(ref, "The claim template requires a `storage` request above zero");
}

function checkClaimTemplate(template: k8s.PersistentVolumeClaimTemplate | undefined, check: Checks): void {
  if (!template) return;
  known(() => checkClaimSpec(template.spec, check));
  const { metadata } = template;
  if (!metadata) return;
  each(["name", "namespace", "finalizers"] as const, (key) => {
    if (metadata[key]?.length)
      check.reject(at(metadata, key), `A claim template can have labels and annotations, but not ${code(key)}`, {
        fix: unsafeFix("Remove it", remove(Object.keys(metadata).length > 1 ? at(metadata, key) : at(metadata))),
      });
  });
  check.labels(metadata.labels, "label");
  check.annotations(metadata.annotations);
}

function checkAzureDisk(disk: k8s.AzureDiskVolumeSource, check: Checks): void {
  check.choice(disk, "cachingMode", ["None", "ReadOnly", "ReadWrite"], "rejected");
  check.choice(disk, "kind", AZURE_DISK_KINDS, "rejected");
  const { kind = "Shared", diskURI } = disk;
  const prefix = kind === "Managed" ? "/subscriptions/" : "https://";
  if (diskURI && AZURE_DISK_KINDS.includes(kind) && !diskURI.startsWith(prefix) && check.isWhole(disk))
    check.reject(at(disk, "diskURI"), `The \`diskURI\` of a ${code(kind)} disk must start with ${code(prefix)}`, {
      advice: diskURI.startsWith("/subscriptions/") ? "Set `kind: Managed`." : undefined,
      also: [{ at: at(disk, "kind"), message: "The disk's kind" }],
    });
}

function checkDisk({ gcePersistentDisk, awsElasticBlockStore, azureDisk, iscsi, fc }: k8s.Volume, check: Checks): void {
  check.range(gcePersistentDisk ?? awsElasticBlockStore, "partition", 0, 255);
  check.range(iscsi ?? fc, "lun", 0, 255);
  check.syntax(iscsi, "iqn", ISCSI_NAME, "iSCSI name");
  if (iscsi?.chapAuthDiscovery || iscsi?.chapAuthSession) check.required(iscsi, "secretRef", "The volume with CHAP");
  if (azureDisk) checkAzureDisk(azureDisk, check);
  if (!fc) return;
  if (!fc.targetWWNs?.length === !fc.wwids?.length) {
    if (check.isWhole(fc)) check.reject(at(fc), "An `fc` volume must have exactly one of `targetWWNs` and `wwids`");
  } else if (fc.targetWWNs?.length) check.required(fc, "lun", "The `fc` volume");
}

export function checkVolumeSource(volume: k8s.Volume, check: Checks): void {
  for (const kind of Object.keys(volume)) {
    const source = knownField(volume, kind) as Record<string, unknown> | undefined;
    for (const field of REQUIRED_FIELDS[kind] ?? []) check.required(source, field, `The ${code(kind)} volume`);
  }
  const files = filesOf(volume);
  for (const file of files) {
    check.syntax(file, "path", PROJECTED_PATH, "file path", "rejected");
    if (has(file, "key")) check.required(file as k8s.KeyToPath, "key", "The item");
  }
  if (has(volume, "projected")) check.unique(files, "path", "file path");
  each(volume.projected?.sources, (source) => checkProjection(source, check));
  checkDownwardFiles(volume.downwardAPI, check);
  checkClaimTemplate(volume.ephemeral?.volumeClaimTemplate, check);
  check.syntax(volume.hostPath, "path", PATH_WITHOUT_BACKSTEPS, "host path", "rejected");
  check.choice(volume.hostPath, "type", HOST_PATH_TYPES);
  check.syntax(volume.nfs, "path", ABSOLUTE_PATH, "NFS path", "rejected");
  check.syntax(volume.csi, "driver", DRIVER_NAME, "driver name", "rejected");
  check.syntax(volume.csi?.nodePublishSecretRef, "name", SUBDOMAIN, "Secret name", "required");
  check.syntax(volume.gitRepo, "directory", RELATIVE_PATH, "directory");
  checkDisk(volume, check);
  const { emptyDir } = volume;
  if (emptyDir && (parseQuantity(emptyDir.sizeLimit) ?? 0n) < 0n)
    check.reject(at(emptyDir, "sizeLimit"), "`sizeLimit` must not be negative");
}
