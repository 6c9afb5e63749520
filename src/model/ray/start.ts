// How a group's pods start Ray, and what `ray start` then receives. Reading what is unknown throws, as a field does.
import { getOrCreate } from "../../data/collections.js";
import { at, type Ref } from "../../data/ref.js";
import { derived } from "../derived.js";
import { pythonInt } from "../formats/python.js";
import type { Version } from "../formats/version.js";
import { type Group, hasSelector, jobOf, rayContainerOf } from "../kuberay/views.js";
import type { Container, PodSpec } from "../kubernetes/generated/kubernetes-types.js";
import { has, known, placeholderAt } from "../kubernetes/unknown.js";
import { misplacedRayContainer } from "./containers.js";
import { defaultPortOf, FLAGS, SERVER_PORTS } from "./flags.js";
import { versionedImageOf } from "./image.js";
import { type Launch, launchOf } from "./launch.js";
import { type Argument, argumentOf, argumentText, completedParam, switchValue } from "./params.js";
import { type Amount, nodeAmount } from "./resources.js";

export class StartCommand implements Launch {
  readonly argv: string[] = [];
  readonly isOwnCommand: boolean = false;
  readonly line: Launch["line"] = "unknown";
  readonly expansion: Launch["expansion"];
  readonly own: Launch["own"];
  /** Where an image shows it. */
  readonly ray: Version | undefined;
  readonly derived = new Map<unknown, unknown>();
  private readonly arguments = new Map<string, Argument | null>();
  private readonly amounts = new Map<string, Amount>();

  constructor(
    readonly group: Group,
    readonly pod: PodSpec,
    readonly container: Container,
  ) {
    known(() => Object.assign(this, launchOf(group, container)));
    this.ray = versionedImageOf(group)?.ray ?? versionedImageOf(group.cluster.head)?.ray;
  }

  /** Nothing but the operator's line runs in the container. */
  get isPlain(): boolean {
    return this.line === "parsed" && this.argv.length === 0;
  }

  get hasSidecar(): boolean {
    return this.pod.containers.length > 1;
  }

  /** Every flag that `ray start` receives. Undefined where the container has its own, which cannot be read. */
  get flags(): ReadonlyMap<string, Argument> | undefined {
    if (this.line === "unused") return this.own?.flags;
    const flags = new Map<string, Argument>();
    for (const name of [...FLAGS.keys(), ...this.paramKeys].sort()) {
      const argument = this.flag(name);
      if (argument) flags.set(name, argument);
    }
    return flags;
  }

  /** What `ray start` receives for one flag. Undefined where it doesn't get the flag. */
  flag(name: string): Argument | undefined {
    return getOrCreate(this.arguments, name, () => this.readFlag(name) ?? null) ?? undefined;
  }

  private readFlag(name: string): Argument | undefined {
    const { line, own } = this;
    if (line === "unused") return own ? own.flags.get(name) : { is: "unknown" };
    const value = completedParam(this, name);
    const isOn = switchValue(this.group, name, value);
    if (value === undefined || isOn === false) return undefined;
    return isOn ? { is: "bare" } : argumentOf(this, value);
  }

  /** A port flag's number, or else Ray's default, even if it is out of range. */
  portNumber(name: string): number | undefined {
    const argument = this.flag(name);
    return argument || name === "metrics-export-port" ? pythonInt(argumentText(argument)) : defaultPortOf(name);
  }

  /** The port in effect. Undefined where it is random, or cannot be read. */
  port(name: string): number | undefined {
    const port = this.portNumber(name);
    return port !== undefined && port > 0 && port <= 65535 ? port : undefined;
  }

  /** The same, where this node runs that server. */
  listeningPort(name: string): number | undefined {
    return this.group.role === "head" || FLAGS.get(name)?.server !== "head" ? this.port(name) : undefined;
  }

  /** The flag of the server that listens on a port of this node. */
  serverOn(port: number): string | undefined {
    return SERVER_PORTS.find((name) => known(() => this.listeningPort(name)) === port);
  }

  /** What the node offers to Ray's scheduler, by Ray's name: `CPU`, `GPU`, `memory` or a custom one. */
  resource(name: string): Amount {
    return getOrCreate(this.amounts, name, () => nodeAmount(this, name));
  }

  get paramKeys(): string[] {
    return Object.keys(this.group.spec.rayStartParams ?? {});
  }

  hasParam(key: string): boolean {
    return has(this.group.spec.rayStartParams, key);
  }

  /** An entry of `rayStartParams`, as it is written. */
  param(key: string): string | undefined {
    return this.group.spec.rayStartParams?.[key];
  }

  /** What the shell leaves of it, where that is plain text. */
  paramText(key: string): string | undefined {
    const written = this.param(key);
    return written === undefined ? undefined : argumentText(argumentOf(this, written));
  }

  /** The variable that it refers to. */
  paramVariable(key: string): string | undefined {
    return /\$[{(]?(\w+)/.exec(placeholderAt(this.group.spec.rayStartParams ?? {}, key) ?? "")?.[1];
  }

  paramRef(key: string): Ref {
    return at(this.group.spec, "rayStartParams", key);
  }

  argvRef(index: number): Ref {
    const commands = this.container.command?.length ?? 0;
    return index < commands ? at(this.container, "command", index) : at(this.container, "args", index - commands);
  }
}

/** Undefined where no pod is created from the group, or where Ray's container is misplaced and everything else follows from that. */
export const startCommand = derived((group: Group): StartCommand | undefined => {
  const [pod, container] = [group.spec.template.spec, rayContainerOf(group.spec)];
  if (!pod || !container || hasSelector(jobOf(group.cluster.resource))) return undefined;
  return known(() => misplacedRayContainer(pod)) ? undefined : new StartCommand(group, pod, container);
});

export const isLoopback = (host: string | undefined): boolean => /^(?:localhost|127\.0\.0\.1|::1)$/.test(host ?? "");
