// Which clusters a file reaches: up through the kustomizations and charts that contain it, to what deploys those.
import { groupBy, uniqueBy } from "../../data/collections.js";
import type { Pin, Route } from "../../data/pin.js";
import { folderOf, foldersAbove } from "../../repo/paths.js";
import { perTree } from "../../repo/tree.js";
import type { HelmRelease } from "../deployers.js";
import { extract, type Extracted } from "../extract.js";
import type { Target } from "../source.js";
import { DeployedFolders } from "./directories.js";
import { overlaysOf } from "./extract.js";
import type { Overlays } from "./overlays.js";

/** A file that contains or deploys another. */
interface Parent {
  file: string;
  /** Set where it is an Application or a Flux object. */
  delivery?: { destination?: string };
}

export class Routes {
  private readonly releasesOfChart: Map<string | undefined, HelmRelease[]>;

  constructor(
    private readonly overlays: Overlays,
    private readonly folders: DeployedFolders,
    private readonly kustomizations: ReadonlySet<string>,
    releases: readonly HelmRelease[],
  ) {
    this.releasesOfChart = groupBy(
      releases.filter(({ delivery }) => delivery),
      ({ chart }) => ("folder" in chart ? chart.folder : undefined),
    );
  }

  /** None where nothing in the repository is seen to deploy it. */
  ofTarget({ root, delivery, isRelease }: Target): Route[] {
    return this.climb(root, isRelease && delivery ? { destination: delivery.destination, top: root } : undefined);
  }

  /** The pins with their routes. An overlay that makes a pin of its own replaces another in the clusters that it leads to. */
  ofPins(all: readonly Pin[]): Pin[] {
    const homeOf = ({ home, place }: Pin): string => home ?? place.file;
    const inOverlays = groupBy(
      all.filter((pin) => this.layers(homeOf(pin))),
      ({ component }) => component,
    );
    const homes = new Map([...inOverlays].map(([component, own]) => [component, new Set(own.map(homeOf))]));
    return all.map((pin) => {
      const start = { destination: pin.destination, top: homeOf(pin) };
      return { ...pin, routes: this.climb(start.top, start, homes.get(pin.component)) };
    });
  }

  private layers(file: string): boolean {
    return this.kustomizations.has(file) || this.overlays.isFluxKustomization(file);
  }

  private parentsOf(file: string): Parent[] {
    const users = this.overlays.usersOf(this.kustomizations.has(file) ? folderOf(file) : file);
    const releases = foldersAbove(file).flatMap((folder) => this.releasesOfChart.get(folder) ?? []);
    return [
      ...users.map((user) => ({ file: user })),
      ...this.folders.deployersOf(file).map(({ delivery }) => ({ file: delivery.place.file, delivery })),
      ...releases.map(({ root, delivery }) => ({ file: root, delivery })),
    ];
  }

  /** The innermost destination counts: an Application for "this cluster" means the one that it is itself sent to. */
  private climb(start: string, own: Route | undefined, blocked: ReadonlySet<string> = new Set()): Route[] {
    const routes: Route[] = [];
    const seen = new Set<string>();
    const visit = (file: string, route: Route | undefined, below: readonly string[]): void => {
      const key = JSON.stringify([file, route]);
      if (seen.has(key)) return;
      seen.add(key);
      // The object that bootstraps a cluster deploys itself.
      const parents = this.parentsOf(file).filter((parent) => parent.file !== file && !below.includes(parent.file));
      if (parents.length === 0 && route) routes.push(route);
      for (const { file: parent, delivery } of parents.filter((one) => !blocked.has(one.file))) {
        const next = delivery ? { destination: route?.destination ?? delivery.destination, top: parent } : route;
        visit(parent, next, [...below, file]);
      }
    };
    visit(start, own, []);
    return uniqueBy(routes, (route) => JSON.stringify(route));
  }
}

export async function routesOf({ tree, directories, releases }: Extracted): Promise<Routes> {
  const kustomizations = await tree.withTrait("kustomization");
  const folders = new DeployedFolders(directories, kustomizations);
  return new Routes(await overlaysOf(tree), folders, new Set(kustomizations), releases);
}

export const routesIn = perTree(async (whole) => routesOf(await extract(whole)));
