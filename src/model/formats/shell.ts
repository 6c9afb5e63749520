// Reads a line as bash does, far enough to tell words from operators and quoted text from what gets expanded.

export interface Expansion {
  /** `$NAME` and `${NAME}` are variables. `$(…)` is a command, or a variable of the container's that Kubernetes fills in. */
  form: "variable" | "parentheses" | "backticks";
  /** The variable's name, or the command. */
  body: string;
}

export interface Word {
  /** Without quotes and escapes. Expansions stay as they are written. */
  text: string;
  raw: string;
  expansions: Expansion[];
  /** Bash makes several words of an unquoted `{a,b}`. */
  hasBraceList: boolean;
}

export interface Command {
  words: Word[];
  /** The operators that send its input or output elsewhere. Their files are among the words. */
  redirections: string[];
  /** What separates it from the next, such as `&&`, a line break or a parenthesis. */
  end?: string;
}

export interface Script {
  commands: Command[];
  /** Why the reading stopped before the end. */
  stop?: "unclosed" | "comment" | "here-document";
}

const BLANK = /(?:[ \t]|\\\n)+/y;
const REDIRECTION = /\d?[<>]&[\d-]|&>>?|<<<|<<|\d?>>|\d?>|</y;
const SEPARATOR = /&&|\|\||\|&|[;&|()\n]/y;
const PLAIN = /[^ \t\n;&|()<>'"`$\\]+/y;
const PLAIN_IN_QUOTES = /[^"`$\\]+/y;
const NAME = /[A-Za-z_]\w*|[\d@*#?$!-]/y;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;
const PREFIXES = new Set(["exec", "sudo", "env", "nohup", "time", "then", "do", "else", "{"]);

class Reader {
  index = 0;
  isUnclosed = false;

  constructor(readonly source: string) {}

  get next(): string | undefined {
    return this.source[this.index];
  }

  take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.index;
    const found = pattern.exec(this.source)?.[0];
    this.index += found?.length ?? 0;
    return found;
  }

  /** From an opening character to its partner, giving what is between. */
  private enclosed(close: string, escapes: boolean): string {
    const open = this.source[this.index++];
    const start = this.index;
    for (let depth = 1; this.next !== undefined; this.index++) {
      if (escapes && this.next === "\\") this.index++;
      else if (this.next === close && --depth === 0) return this.source.slice(start, this.index++);
      else if (this.next === open) depth++;
    }
    this.isUnclosed = true;
    return this.source.slice(start);
  }

  private expansion(word: Word): void {
    const start = this.index;
    if (this.next === "`") word.expansions.push({ form: "backticks", body: this.enclosed("`", true) });
    else {
      const opening = this.source[++this.index];
      if (opening === "(") word.expansions.push({ form: "parentheses", body: this.enclosed(")", true) });
      else {
        const body = opening === "{" ? this.enclosed("}", true) : this.take(NAME);
        if (body !== undefined) word.expansions.push({ form: "variable", body });
      }
    }
    word.text += this.source.slice(start, this.index);
  }

  private escaped(): string {
    const character = this.source[this.index + 1] ?? "";
    this.index += 2;
    return character === "\n" ? "" : character;
  }

  private doubleQuoted(word: Word): void {
    for (this.index++; this.next !== undefined && this.next !== '"';) {
      if (this.next === "\\") {
        const character = this.escaped();
        word.text += '"`$\\'.includes(character) ? character : `\\${character}`;
      } else if (this.next === "$" || this.next === "`") this.expansion(word);
      else word.text += this.take(PLAIN_IN_QUOTES) ?? "";
    }
    this.isUnclosed ||= this.next === undefined;
    this.index++;
  }

  word(): Word {
    const start = this.index;
    const word: Word = { text: "", raw: "", expansions: [], hasBraceList: false };
    let unquoted = "";
    for (;;) {
      if (this.next === "'") word.text += this.enclosed("'", false);
      else if (this.next === '"') this.doubleQuoted(word);
      else if (this.next === "\\") word.text += this.escaped();
      else if (this.source.startsWith("$'", this.index)) {
        this.index++;
        word.text += this.enclosed("'", true);
      } else if (this.next === "$" || this.next === "`") this.expansion(word);
      else {
        const plain = this.take(PLAIN);
        if (plain === undefined) break;
        word.text += plain;
        unquoted += plain;
      }
    }
    const opening = unquoted.indexOf("{");
    word.hasBraceList = opening >= 0 && unquoted.slice(opening, unquoted.lastIndexOf("}") + 1).includes(",");
    word.raw = this.source.slice(start, this.index);
    return word;
  }
}

/** The last command has no `end`, and no words where the text ends in a separator. */
export function readScript(source: string): Script {
  const reader = new Reader(source);
  let command: Command = { words: [], redirections: [] };
  const commands = [command];
  for (reader.take(BLANK); reader.next !== undefined; reader.take(BLANK)) {
    if (reader.next === "#") {
      reader.index = source.indexOf("\n", reader.index);
      if (reader.index < 0) return { commands, stop: "comment" };
    }
    const redirection = reader.take(REDIRECTION);
    if (redirection !== undefined) {
      command.redirections.push(redirection);
      if (redirection === "<<") return { commands, stop: "here-document" };
      continue;
    }
    command.end = reader.take(SEPARATOR);
    if (command.end === undefined) command.words.push(reader.word());
    else commands.push((command = { words: [], redirections: [] }));
  }
  return { commands, stop: reader.isUnclosed ? "unclosed" : undefined };
}

/** A command's words from the program on: without assignments, and without keywords such as `then` and `exec`. */
export function invocationOf({ words }: Command): Word[] {
  const first = words.findIndex(({ raw }) => !ASSIGNMENT.test(raw) && !PREFIXES.has(raw));
  return first < 0 ? [] : words.slice(first);
}

export function programName(path: string | undefined): string {
  return path?.slice(path.lastIndexOf("/") + 1) ?? "";
}

/** Where the script is in the arguments of `bash -c SCRIPT`, if that is what they are. */
export function scriptIndexOf(argv: readonly string[]): number | undefined {
  const index = argv.findIndex((argument, position) => position > 0 && !argument.startsWith("-"));
  if (index < 0 || !/^(?:ba|da|z)?sh$/.test(programName(argv[0]))) return undefined;
  return argv.slice(1, index).some((flag) => /^-[^-]/.test(flag) && flag.includes("c")) ? index : undefined;
}

export const textsOf = (command: Command): string[] => invocationOf(command).map(({ text }) => text);

/** The program's name and its first arguments. */
export function openingOf(command: Command): string {
  const [program, ...rest] = textsOf(command);
  return [programName(program), ...rest.slice(0, 3)].join(" ");
}

const OPENS_BLOCK = /^(?:for|while|until|if|case|select|function|\{|\[\[|!)$/;

/** What keeps a shell from parsing a whole script, as far as that is certain without its grammar of blocks. */
export function syntaxFaultOf(source: string): string | undefined {
  const { commands, stop } = readScript(source);
  if (stop === "unclosed") return "a quote or bracket that is never closed";
  if (stop === "here-document" || commands.some(({ words }) => OPENS_BLOCK.test(words[0]?.raw ?? ""))) return undefined;
  const isEmpty = (command?: Command): boolean => command?.words.length === 0 && command.redirections.length === 0;
  const count = (end: string): number => commands.filter((command) => command.end === end).length;
  const isStray = (command: Command, index: number): boolean => {
    const { end, words, redirections } = command;
    const definesFunction = words.length === 1 && commands[index + 1]?.end === ")" && isEmpty(commands[index + 1]);
    const isArray = ASSIGNMENT.test(words.at(-1)?.raw ?? "") && /^(?:declare|local|export)$/.test(words[0]?.raw ?? "");
    return end === "(" && redirections.length === 0 && invocationOf(command).length > 0 && !definesFunction && !isArray;
  };
  if (commands.some(isStray) || count(")") !== count("(")) return "a parenthesis outside quotes";
  const [first, before, last] = [commands[0], commands.at(-2)?.end ?? "", commands.at(-1)];
  if (isEmpty(first) && /^[;&|]/.test(first?.end ?? "")) return `\`${first?.end ?? ""}\` at its start`;
  if (isEmpty(last) && /^(?:&&|\|)/.test(before)) return `\`${before}\` at its end`;
  return !stop && /(?:^|\s)[<>]+\s*$/.test(source) ? "a redirection without a file" : undefined;
}
