// The names that a Python module defines, and the Serve deployments among them. In doubt, a name is taken to exist.
import { parser } from "@lezer/python";
import type { PythonModule, PythonName } from "../../model/neighbours/lookup.js";
import { LineIndex } from "../../yaml/lines.js";

type Syntax = ReturnType<typeof parser.parse>["topNode"];

const MAKES_NAMES = /\b(?:globals|locals|vars|exec|setattr)\s*\(|\bsys\.modules\b|^def __getattr__\b|\bimport +\*/m;
const ONLY_AS_SCRIPT = /^__name__\s*==\s*["']__main__["']$/;
const DEPLOYMENT = /^@?(?:(?:ray\.)?serve\.)?deployment\b/;

function childrenOf(node: Syntax): Syntax[] {
  const children: Syntax[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

function parameterCount(definition: Syntax): number {
  const parts = childrenOf(definition.getChild("ParamList") ?? definition);
  return parts.filter(({ name }, index) => name === "VariableName" && parts[index - 1]?.name !== "AssignOp").length;
}

class Reader implements PythonModule {
  readonly names = new Map<string, PythonName>();
  readonly deployments = new Map<string, number>();
  isDynamic: boolean;
  hasOtherDeployments = false;
  private readonly lines: LineIndex;
  private readonly imported = new Set<string>();
  private readonly decorated = new Set<string>();

  constructor(private readonly text: string) {
    this.lines = new LineIndex(text);
    this.isDynamic = MAKES_NAMES.test(text);
    const tree = parser.parse(text);
    const calls: Syntax[] = [];
    tree.iterate({
      enter: ({ type, node }) => {
        this.isDynamic ||= type.isError;
        if (type.name === "CallExpression") calls.push(node);
        if (type.name === "DecoratedStatement") this.readDecorated(node);
        if (type.name === "ImportStatement") for (const name of this.variablesIn(node)) this.imported.add(name);
        if (type.name === "ScopeStatement") for (const name of this.variablesIn(node)) this.define(name, node, "other");
      },
    });
    this.readStatements(tree.topNode);
    for (const call of calls) this.readCall(call);
    this.hasOtherDeployments ||= this.isDynamic;
  }

  private textOf(node: Syntax | null | undefined): string {
    return node ? this.text.slice(node.from, node.to) : "";
  }

  private lineOf({ from }: Syntax): number {
    return this.lines.span(from, from).line;
  }

  private variablesIn(node: Syntax): string[] {
    const names: string[] = [];
    node.cursor().iterate((inner) => {
      if (inner.name === "VariableName") names.push(this.textOf(inner.node));
    });
    return names;
  }

  /** What is defined twice may be either. */
  private define(name: string, node: Syntax, is: PythonName["is"], parameters?: number): void {
    const line = this.lineOf(node);
    this.names.set(name, this.names.has(name) ? { line, is: "other" } : { line, is, parameters });
  }

  private readStatements(block: Syntax): void {
    for (const node of childrenOf(block)) {
      const definition = node.name === "DecoratedStatement" ? (node.lastChild ?? node) : node;
      const name = this.textOf(definition.getChild("VariableName"));
      if (node.name === "FunctionDefinition") this.define(name, node, "function", parameterCount(node));
      else if (/^(?:Function|Class)Definition$/.test(definition.name))
        this.define(name, definition, DEPLOYMENT.test(this.textOf(node)) ? "deployment" : "other");
      else if (node.name === "AssignStatement") this.readAssignment(node);
      else if (node.name === "ImportStatement")
        for (const own of this.variablesIn(node)) this.define(own, node, "other");
      else if (node.getChild("Body") ?? node.getChild("MatchBody") ?? node.name === "MatchBody")
        this.readCompound(node);
    }
  }

  private readAssignment(node: Syntax): void {
    const parts = childrenOf(node);
    const value = parts.findLastIndex(({ name }) => name === "AssignOp");
    const isBound = this.textOf(parts.at(-1)?.firstChild).endsWith(".bind") && parts.at(-1)?.name === "CallExpression";
    const targets = parts
      .slice(0, Math.max(0, value))
      .filter(({ name }) => !/^(?:TypeDef|MemberExpression)$/.test(name));
    for (const name of targets.flatMap((target) => this.variablesIn(target)))
      this.define(name, node, isBound ? "application" : "other");
  }

  /** An `if`, a loop, a `try` or a `with`, whose header may bind names too. */
  private readCompound(node: Syntax): void {
    for (const part of childrenOf(node)) {
      if (part.name === "Body") {
        if (!ONLY_AS_SCRIPT.test(this.textOf(part.prevSibling))) this.readStatements(part);
      } else if (/^Match(?:Body|Clause)$/.test(part.name)) this.readCompound(part);
      else if (node.name !== "IfStatement")
        for (const name of this.variablesIn(part)) if (!this.names.has(name)) this.define(name, part, "other");
    }
  }

  /** The value of `name=`. `null` where the call sets it in a way that cannot be read. */
  private nameIn(list: Syntax | null): { name: string; line: number } | null | undefined {
    const parts = list ? childrenOf(list) : [];
    const index = parts.findIndex((part, at) => this.textOf(part) === "name" && parts[at + 1]?.name === "AssignOp");
    const value = index === -1 ? undefined : parts[index + 2];
    if (!value) return parts.some(({ name }) => name === "**") ? null : undefined;
    const name = /^["']([^"'\\]*)["']$/.exec(this.textOf(value))?.[1];
    return name === undefined ? null : { name, line: this.lineOf(value) };
  }

  private addDeployment(list: Syntax | null, otherwise?: { name: string; line: number }): void {
    const stated = this.nameIn(list);
    const own = stated === undefined ? otherwise : stated;
    if (own) this.deployments.set(own.name, own.line);
    this.hasOtherDeployments ||= own === null;
  }

  private readDecorated(node: Syntax): void {
    const decorator = node.getChildren("Decorator").find((own) => DEPLOYMENT.test(this.textOf(own)));
    const name = node.lastChild?.getChild("VariableName");
    if (!decorator || !name) return;
    this.decorated.add(this.textOf(name));
    this.addDeployment(decorator.getChild("ArgList"), { name: this.textOf(name), line: this.lineOf(name) });
  }

  private readCall(call: Syntax): void {
    const [callee, list] = [this.textOf(call.firstChild), call.getChild("ArgList")];
    const isOfDeployment = this.decorated.has(/^\w*/.exec(callee)?.[0] ?? "");
    if (callee.endsWith(".options") && isOfDeployment) this.addDeployment(list);
    if (!callee.endsWith(".bind") || !list) return;
    // An argument that the module doesn't bind itself may be an application from elsewhere.
    const isForeign = (name: string): boolean => this.imported.has(name) || this.names.get(name)?.is === "other";
    this.hasOtherDeployments ||= !isOfDeployment || this.variablesIn(list).some(isForeign);
  }
}

export function readModule(text: string): PythonModule {
  const { names, isDynamic, deployments, hasOtherDeployments } = new Reader(text);
  return { names, isDynamic, deployments, hasOtherDeployments };
}
