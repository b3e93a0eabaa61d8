import { basename, dirname, resolve } from 'node:path';
import { unlessBadInput } from '../../base/error.js';
import { isFolder, statOf } from '../../base/folders.js';
import { readBytes, readText } from '../../base/read.js';
import { decodeText } from '../../base/text.js';
import type { InvokedAgent } from '../../recorder/protocol.js';
import { agentDigest, digestOf } from '../manifest/digest.js';
import { definesAgents, entriesUnder, findCandidates, isPython } from '../manifest/find.js';
import { loadAgents } from '../manifest/load.js';
import type { Agent } from '../manifest/model.js';
import { calleeNames, findAgent } from './names.js';
import { ProjectAgents } from './project-agents.js';
import { type AgentStamp, agreeOn, joinStamps } from './stamp.js';

export interface DefinitionSettings {
  agent?: string;
  /** Files and folders, by a glob over cassette names. */
  agents: Record<string, string>;
  python?: string;
  /** The folder in which an agent that is not named is looked for. Absent, it is not looked for. */
  project?: () => string;
  /** When false, no Python file is run that was not named. */
  findAgents?: boolean;
}

/** Text with `\n` line ends, or the bytes of a file that is not text. */
function contentOf(file: string): string {
  const bytes = readBytes(file);
  return unlessBadInput(() => decodeText(bytes, file)) ?? bytes.toString('latin1').replaceAll('\r', '\0r');
}

/** A file's text, or the texts of a folder's files by their paths within it. */
function textsAt(path: string): string | Map<string, string> {
  if (!isFolder(path)) return contentOf(path);
  const root = resolve(path);
  const files = entriesUnder(root).filter(({ entry }) => entry.isFile() && !entry.name.startsWith('.'));
  return new Map(files.map(({ file }) => [file.slice(root.length).replaceAll('\\', '/'), contentOf(file)]));
}

/** Changes when any of the files is saved. */
function versionOf(files: readonly string[]): string {
  const stats = files.map(statOf);
  return stats.map((stat) => `${stat?.mtimeMs}:${stat?.size}`).join();
}

type Finder = (name: string, near: readonly Agent[]) => Promise<Agent | undefined>;

/** The stamp of this agent and every one that it invokes, directly or not, as far as its definition is at hand. */
async function stampOf(first: Agent, find: Finder): Promise<AgentStamp> {
  const reached = [first];
  const sought = new Set<string>();
  for (const agent of reached) {
    for (const name of calleeNames(agent)) {
      const callee = sought.has(name) ? undefined : await find(name, reached);
      sought.add(name);
      if (callee && !reached.includes(callee)) reached.push(callee);
    }
  }
  return { name: first.key ?? first.name, digest: digestOf(reached.map(agentDigest)) };
}

/** The agent definitions that a run knows of. Each is read once, and again after one of its files changes. */
export class Definitions {
  readonly #loaded = new Map<string, { agents: Promise<Agent[]>; isCurrent: () => boolean }>();
  readonly #project: ProjectAgents | undefined;
  /** The agents that were found in the project. Their sub-agents are looked for there, and not beside them. */
  readonly #found = new WeakSet<Agent>();

  constructor(
    private readonly settings: DefinitionSettings,
    private readonly warn: (text: string) => void,
  ) {
    this.#project = settings.project && new ProjectAgents(settings.project(), (file) => this.#unnamed(file), warn);
  }

  /** The agents in a file that nobody named. */
  async #unnamed(file: string): Promise<Agent[]> {
    if (this.settings.findAgents === false && isPython(file)) {
      this.warn(
        `${file} may define a sub-agent, but --no-find-agents keeps it from running. To use it, name its folder.`,
      );
      return [];
    }
    return this.agentsAt(file, (run) =>
      this.warn(`Running ${run} to read its agents. To use only the definitions that you name, add --no-find-agents.`),
    );
  }

  get searchesProject(): boolean {
    return this.#project !== undefined;
  }

  /** `--agent` first, then the config's. */
  get paths(): string[] {
    const { agent, agents } = this.settings;
    return [...new Set([...(agent === undefined ? [] : [agent]), ...Object.values(agents)])];
  }

  /** Empty when the file or folder is not an Erdo definition. */
  agentsAt(path: string, onRun?: (file: string) => void): Promise<Agent[]> {
    const known = this.#loaded.get(resolve(path));
    if (known?.isCurrent()) return known.agents;
    const entry = { agents: this.#load(path, onRun), isCurrent: () => true };
    this.#loaded.set(resolve(path), entry);
    entry.agents.then(
      (agents) => {
        const files = [path, ...agents.flatMap(({ file, sources }) => [file, ...sources])];
        const version = versionOf(files);
        entry.isCurrent = () => versionOf(files) === version;
      },
      () => this.#loaded.delete(resolve(path)),
    );
    return entry.agents;
  }

  async #load(path: string, onRun?: (file: string) => void): Promise<Agent[]> {
    // Loading a Python definition runs it, which must never happen to another framework's program.
    const isErdo = isFolder(path) ? findCandidates(path).length > 0 : definesAgents(path, contentOf(path));
    return isErdo ? loadAgents([path], { python: this.settings.python, onRun }) : [];
  }

  /** The stamp of the agents at `path` and of those that they invoke. Any other file or folder counts by its text. */
  async stamp(path: string): Promise<AgentStamp> {
    const agents = await this.agentsAt(path);
    if (agents.length === 0) return { name: basename(path), digest: digestOf(textsAt(path)) };
    const stamps: AgentStamp[] = [];
    // What else the project holds does not count here, so that a cassette's stamp follows from what was named.
    const find: Finder = async (name, near) => findAgent(agents, name) ?? this.#nearby(name, near);
    for (const agent of agents) stamps.push(await stampOf(agent, find));
    return joinStamps(stamps);
  }

  /** What a recording of a call to this agent is tied to. */
  async identify(agent: Agent): Promise<InvokedAgent> {
    const own = await stampOf(agent, (name, near) => this.find(name, near));
    return { ...own, file: agent.file, isIn: (stamp) => agreeOn([own.name], stamp, own) };
  }

  async all(): Promise<Agent[]> {
    return (await Promise.all(this.paths.map((path) => this.agentsAt(path)))).flat();
  }

  /** The agent that a call names. */
  async invoked(key: string): Promise<Agent | undefined> {
    return (await this.#named(key)) ?? this.#inProject(key);
  }

  /** A sub-agent of those in `near`. */
  async find(name: string, near: readonly Agent[]): Promise<Agent | undefined> {
    return (await this.#nearby(name, near)) ?? this.#inProject(name);
  }

  async #inProject(key: string): Promise<Agent | undefined> {
    const agent = await this.#project?.find(key);
    if (agent) this.#found.add(agent);
    return agent;
  }

  /** Loaded definitions are tried first, which spares running the rest. */
  async #named(key: string): Promise<Agent | undefined> {
    for (const path of this.paths.filter((each) => this.#loaded.has(resolve(each)))) {
      const agent = (await this.agentsAt(path)).find((each) => each.key === key);
      if (agent) return agent;
    }
    return findAgent(await this.all(), key);
  }

  /** Looks in `near` and the configured definitions, then in the files beside `near` that mention `name`. */
  async #nearby(name: string, near: readonly Agent[]): Promise<Agent | undefined> {
    const named = findAgent(near, name) ?? (await this.#named(name));
    if (named) return named;
    const own = new Set(near.filter((agent) => !this.#found.has(agent)).map(({ file }) => resolve(file)));
    const searched = new Set([...own, ...(await this.all()).map(({ file }) => resolve(file))]);
    const mention = name.slice(name.indexOf('.') + 1);
    for (const { file } of [...new Set([...own].map(dirname))].flatMap(findCandidates)) {
      const found =
        !searched.has(resolve(file)) && readText(file).includes(mention) && findAgent(await this.#unnamed(file), name);
      if (found) return found;
    }
    return undefined;
  }
}
