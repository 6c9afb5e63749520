// What the sources say is deployed, in the terms that the renderers take.
import type { Place } from "../data/place.js";
import { Unknown, type ValueMap } from "../data/value.js";
import type { Delivery } from "../model/environment.js";
import type { Component } from "../model/releases.js";
import type { SourceDiagnostic, Unchecked } from "../repo/diagnostics.js";
import type { Node } from "../repo/node.js";
import type { WrittenOrigin } from "../repo/origin.js";
import type { Tree } from "../repo/tree.js";
import type { Rewrites } from "./gitops/rewrites.js";
import type { PinCandidate } from "./pins/settle.js";

/** An entry of the settings' `helm` key. */
export interface HelmSetting {
  chart: string;
  version?: string;
  releaseName?: string;
  common?: string[];
  values: string[];
  /** Undefined where the settings are not a file of this tree. */
  place?: Place;
}

/** A values file, an inline block or a list of parameters. */
export interface ValuesLayer {
  value: ValueMap;
  origin: WrittenOrigin;
  /** Set a path at a time, as by `--set`: whole numbers stay whole, and no key can be added to it. */
  isAssignments?: boolean;
  /** An overlay's patch on the object that contains the values writes it. */
  isPatch?: boolean;
}

export interface Values {
  /** Later layers win. */
  layers: ValuesLayer[];
  /** Some values are outside the tree, so any key that the layers omit may be set. */
  incomplete?: boolean;
  /** The deployer may add values that were not read. Ray's resources are checked as read, but a pin is incomplete. */
  isUncertain?: boolean;
  diagnostics: SourceDiagnostic[];
  /** Where this contains anything, the release is not rendered. */
  unchecked: Unchecked[];
  /** What is left unchecked although the release is rendered. */
  gaps?: Unchecked[];
  /** The values disable the dependency that this release installs. */
  isDisabled?: boolean;
}

/** Where a deployer puts what it applies. */
export interface Placement {
  /** For objects that name none. It may be a placeholder. */
  namespace?: string;
  /** It also replaces the namespaces that objects name. */
  isForced?: boolean;
  /** The same for all files that one Application or Flux Kustomization applies. */
  application?: string;
  /** What Argo CD sets on the namespace. */
  namespaceMetadata?: Node;
}

/** The chart of KubeRay's operator, of Kueue or of YuniKorn. */
export interface OperatorChart {
  component: Component;
  /** As it is written: a version, a range or a Git revision. */
  version?: string;
  /** Where the version is written, or else the line that names the chart. */
  place: Place;
  /** The flags and the image that patches give the operator once it is rendered. */
  amendment?: PinCandidate;
}

/** A Ray chart that is not in the tree. */
export interface PublishedChart {
  name: string;
  version?: string;
  /** The folder in which the repository has another version of it. */
  workingCopy?: string;
}

/** A chart with the values that it is really deployed with. */
export interface HelmRelease {
  id: string;
  root: string;
  label?: string;
  /** The line that names the chart. */
  place: Place;
  chart: { folder: string } | PublishedChart | OperatorChart;
  /** It may make a pin, but no target. */
  pinsOnly?: true;
  evidence?: PinCandidate["evidence"];
  /** A script or a workflow installs it when someone runs it. */
  isScripted?: true;
  /** The name that the chart goes by as another's dependency. */
  alias?: string;
  /** It is known to deploy Ray, so it is checked or listed whatever the chart is called. */
  isListed?: boolean;
  name: string | Unknown;
  /** The line that gives the release its name. */
  namePlace?: Place;
  namespace?: string;
  namespaceMetadata?: Node;
  /** What the deployer states for `.Capabilities`. For what it leaves out, it passes the cluster's own. */
  capabilities?: { kubeVersion?: string; apiVersions?: string[] };
  /** Its values stand in place of the chart's own `values.yaml`. */
  replacesDefaults?: boolean;
  /** Helm is told not to hold the values against `values.schema.json`. */
  skipsSchema?: boolean;
  delivery?: Delivery;
  rewrites?: Rewrites;
  /** The files that its values come from. The chart's own are not among them. */
  inputs: string[];
  /** Those of its inputs that are values, where its installer has other files too. */
  valuesFiles?: string[];
  /** The values files that no other deployment reads. */
  ownFiles?: string[];
  /** The same for the releases that send one deployment to several clusters. */
  family?: string;
  /** Values files that other charts read too. */
  sharedFiles?: ReadonlySet<string>;
  /** Top-level keys that are read by something other than the chart's templates. */
  otherKeys?: string[];
  values(tree: Tree): Promise<Values>;
}

/** A release without a name or values, in the file that names its chart. */
export function plainRelease(place: Place, chart: HelmRelease["chart"]): HelmRelease {
  const values = (): Promise<Values> => Promise.resolve({ layers: [], diagnostics: [], unchecked: [] });
  return { id: place.file, root: place.file, place, chart, name: new Unknown(), inputs: [place.file], values };
}

/** A folder of manifests, or with a kustomization, that Argo CD or Flux deploys. The root is `""`. */
export interface DeployedFolder {
  folder: string;
  delivery: Delivery;
  /** Whether something may fill in placeholders on the way: Flux's `postBuild`, or an Argo CD plugin. */
  substitutes: boolean;
  /** What Flux's `postBuild` defines. With `hasMore`, it takes others from a ConfigMap or a Secret. */
  variables?: { names: string[]; hasMore: boolean; place: Place };
  /** Its files are applied as they are, even if a kustomization is among them. */
  isPlain?: boolean;
  placement: Placement;
  rewrites: Rewrites;
}

/** A folder that is deployed, with which of the files under it are. */
export interface DeployedDirectory extends DeployedFolder {
  /** @param path Relative to the folder. */
  takes(path: string): boolean;
  /** The patches on Ray resources that the Application or Flux Kustomization itself contains, or adds as components. */
  rayPatches: Place[];
}
