import { MODES, type Mode } from '../../recorder/mode.js';
import type { Mask } from '../../traffic/match/rules.js';
import type { RedactRules } from '../../traffic/redact/rules.js';

/** Dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  'cached-input'?: number;
}

/** Settings that only the config file can hold. */
export interface FileSettings {
  redact: RedactRules;
  /** By model name; `*` stands for any text. */
  prices: Record<string, Price>;
  check: { rules?: Record<string, 'off' | 'warning' | 'error'> };
  /** Agent definition files, by a glob over cassette names. */
  agents: Record<string, string>;
}

export interface Setting<Value = unknown> {
  /** In the config file a `path` is relative to that file. A `list` takes commas, or the flag several times. */
  kind: 'text' | 'path' | 'switch' | 'number' | 'list';
  /** What `--help` calls the value. */
  value?: string;
  help: string;
  default: Value;
  choices?: readonly string[];
  max?: number;
}

const toggle = (help: string): Setting<boolean> => ({ kind: 'switch', help, default: false });
const list = <Item = string>(value: string, help: string): Setting<Item[]> => ({
  kind: 'list',
  value,
  help,
  default: [],
});
const single =
  <Value>(kind: Setting['kind']) =>
  (value: string, help: string): Setting<Value | undefined> => ({ kind, value, help, default: undefined });
const [text, path, number] = [single<string>('text'), single<string>('path'), single<number>('number')];

/** One row gives the flag `--env-file`, the variable `ERDO_PROXY_ENV_FILE` and the config key `env-file`. */
const ROWS = {
  dir: { ...path('dir', 'folder that holds the cassettes'), default: 'cassettes' },
  cassette: { ...text('name', 'cassette to use'), default: 'default' },
  mode: {
    ...text('mode', 'replay records what is missing, live stores nothing, and manual uses only mocks'),
    choices: MODES,
    default: 'replay' as Mode,
  },
  offline: toggle('only replay, and never contact the real servers; on when CI is set'),
  strict: toggle('also fail on a doubtful match (an inexact hit), an unused recording or unrecorded traffic'),
  refresh: toggle('ask the real servers again and replace the recordings'),
  adopt: toggle('accept changed requests and keep their old replies, without contacting a server'),
  prune: toggle('after a passing run, drop the recordings that it did not use'),
  recordErrors: toggle('also store 401, 403, 408, 429, 5xx, timeouts and broken connections'),
  allowRepeats: toggle('repeat the last reply once a request has used up its recordings'),
  pace: { ...number('ms', 'delay between the events of a replayed stream'), max: 60_000, default: 0 },
  mask: list<Mask>('names', 'leave out of matching: timestamp, date, uuid, tmpdir, port, line-endings'),
  presets: { ...toggle('ignore the telemetry, ids and dates that known agents send; on by default'), default: true },
  literalPaths: toggle('store the project, home and temporary folders as they are, to replay only there'),
  allDifferences: toggle('show every difference in a miss, and not only the first few'),
  matchHeaders: list('names', 'more request headers that count in matching'),
  matchCredentials: toggle('tell apart requests that differ only in a credential, such as two users'),
  keepHeaders: list('names', 'more headers to store'),
  passthrough: list('host[/path]', 'let this traffic through unrecorded, offline too'),
  ignore: list('host[/path]', 'answer this traffic with an empty success and store nothing'),
  shared: list('host[/path]', 'record this traffic once, for every cassette in the folder'),
  descriptorSet: path('file', 'a protobuf descriptor set, to store gRPC messages by field name'),
  mocks: path('file', 'answer the requests that this file names; in manual mode, all of them'),
  fault: list('fault', 'inject a fault, such as 429 or cut@2'),
  agent: path('file', "re-record when this agent's definition changes"),
  findAgents: {
    ...toggle("look for an invoked Erdo agent in the project's manifests and agents/ folder"),
    default: true,
  },
  python: text('program', "the Python interpreter; by default the active environment's"),
  maxRequests: number('n', 'stop a run after this many requests'),
  maxTokens: number('n', 'stop a run after this many tokens'),
  envFile: path('file', "the agent's .env file, so that the secrets in it are redacted too"),
  host: { ...text('address', 'address to listen on'), default: '127.0.0.1' },
  port: { ...number('port', 'port to listen on; 0 picks a free one'), max: 65_535, default: 8080 },
  allow: list('cidr', 'accept clients from here as well as from loopback'),
  reverse: list('port=url', 'also serve this URL on a port, for clients that take a base URL'),
  caDir: path('dir', 'folder for ca.pem and its key; by default in your state folder'),
  upstreamCa: path('file', 'more CA certificates to trust upstream'),
  connectTo: list('host=addr:port', 'reach this host at another address'),
  upstreamProxy: text('url', 'reach upstream through this proxy'),
  upstreamTimeout: {
    ...number('seconds', 'how long upstream may be silent; 0 is for ever'),
    max: 86_400,
    default: 600,
  },
  report: path('file', 'write the outcome of each call to this JSON file'),
};

export type SettingName = keyof typeof ROWS;

export type FlagSettings = { [Name in SettingName]: (typeof ROWS)[Name]['default'] };

export interface Settings extends FlagSettings, FileSettings {
  /** The config file that was read, if any. */
  configFile?: string;
  /** Tests' cassettes are named by their files' paths from this folder. By default it is the current one. */
  testRoot?: string;
}

export const SETTINGS: Record<SettingName, Setting> = ROWS;

export const SETTING_NAMES = Object.keys(SETTINGS) as SettingName[];

const flagDefaults = Object.fromEntries(SETTING_NAMES.map((name) => [name, SETTINGS[name].default])) as FlagSettings;

export const DEFAULTS: Settings = { ...flagDefaults, redact: {}, prices: {}, check: {}, agents: {} };

/** `env-file` for `envFile`. */
export const keyOf = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

export const variableOf = (name: string): string => `ERDO_PROXY_${keyOf(name).replaceAll('-', '_').toUpperCase()}`;
