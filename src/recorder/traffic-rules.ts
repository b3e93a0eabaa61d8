import { isIP, isIPv6 } from 'node:net';
import { InputError } from '../base/error.js';
import { fitsGlob } from '../base/glob.js';
import { withoutBrackets } from '../base/text.js';
import { hostMatcher } from '../traffic/http/url.js';
import { presetsFor } from '../traffic/presets/list.js';

export interface Destination {
  hostname: string;
  port: number;
  /** With the query, as the client sent it. A tunnel has none. */
  path?: string;
}

interface Rule {
  setting: 'passthrough' | 'ignore' | 'shared';
  host: string;
  onHost: ReturnType<typeof hostMatcher>;
  /** Empty for the whole host. */
  path: string;
}

export interface Telemetry {
  preset: string;
  status?: number;
  /** The body that the client takes for success, if it needs one. */
  json?: string;
}

/** The presets' rules for one host. */
interface HostRules extends Destination {
  telemetry: (Telemetry & { rule: Rule })[];
  downloads: { preset: string; rule: Rule }[];
}

const RULE_PARTS = /^(?:[a-z]+:\/\/)?(?:([^/]*)@)?([^/?#]*)([^?#]*)(.*)$/is;
const HOST = /^(\[[\da-f:.*]+\]|[\w.*-]+)(?::(\d+))?$/i;
const ESCAPE = /%[\da-f]{2}/gi;
const MOST_DECODINGS = 3;

/** The path as the most lenient server would read it. Undefined if it may climb out of its folder. */
function lenientReading(path: string): string | undefined {
  let decoded = path;
  for (let times = 0; decoded.search(ESCAPE) !== -1; times++) {
    if (times === MOST_DECODINGS) return undefined;
    decoded = decoded.replace(ESCAPE, (code) => String.fromCharCode(Number.parseInt(code.slice(1), 16)));
  }
  const slashed = decoded.replaceAll('\\', '/');
  if (/\/\.\.(?![\w.-])/.test(slashed)) return undefined;
  return slashed
    .replace(/[?#\0].*/s, '')
    .replace(/;[^/]*/g, '')
    .replace(/\/(\.?\/)+/g, '/');
}

const withCapitalEscapes = (path: string): string => path.replace(ESCAPE, (code) => code.toUpperCase());

const isAtOrUnder = (glob: string, path: string): boolean =>
  fitsGlob(glob, path) || fitsGlob(`${glob.replace(/\/$/, '')}/*`, path);

/** The path must fit both as written and as a server may read it, so that no spelling of another path gets in. */
function coversPath(glob: string, target: string): boolean {
  const path = withCapitalEscapes(target.replace(/\?.*/s, ''));
  if (!isAtOrUnder(glob, path)) return false;
  const reading = lenientReading(path);
  return reading !== undefined && isAtOrUnder(lenientReading(glob) ?? glob, reading);
}

function whyUnusable(text: string): string | undefined {
  const [, login, host = '', path = '', query] = RULE_PARTS.exec(text) ?? [];
  const [, name, port = '1'] = HOST.exec(host) ?? [];
  if (login !== undefined) return 'a rule has no user or password. Give the host and the path alone.';
  if (query) return 'a rule does not look at the query. End it before the "?" or "#".';
  if (!host) return `it names no host. For that path on every host, write "*${path}".`;
  if (!(name || isIPv6(host)) || /\s/.test(path) || Number(port) < 1 || Number(port) > 65_535)
    return 'write HOST, HOST:PORT or HOST/PATH, such as api.example.com/v1/traces.';
  if (/^\/\d{1,3}$/.test(path) && isIP(host))
    return 'a rule takes no address range. Use "*", as in 10.0.*, or add the port if this is a path.';
  if (lenientReading(path) === undefined) return 'no rule covers a path with "..". Write the path that it leads to.';
  return undefined;
}

function parseRule(setting: Rule['setting'], text: string): Rule {
  const [, , host = '', written = ''] = RULE_PARTS.exec(text) ?? [];
  const problem = whyUnusable(text);
  // A pasted URL may have a key in its login or its query, so neither is shown.
  if (problem) throw new InputError(`--${setting} cannot use the rule for "${host}${written}": ${problem}`);
  const path = /^[/*]*$/.test(written) ? '' : withCapitalEscapes(written.replace(/[^ -~]+/g, encodeURI));
  return { setting, host, onHost: hostMatcher([host]), path };
}

/** Whether every host that `inner` names is one of `outer`'s. */
function includesHosts(outer: Rule, inner: Rule): boolean {
  const [, name = inner.host, port = 0] = HOST.exec(inner.host) ?? [];
  const names = [name.replace(/^\./, '*.'), name.replace(/^\./, '')];
  return names.every((one) => outer.onHost(withoutBrackets(one), Number(port)));
}

const covers = (rule: Rule, { hostname, port, path = '' }: Destination): boolean =>
  rule.onHost(hostname, port) && (!rule.path || coversPath(rule.path, path));

/** The `passthrough`, `ignore` and `shared` settings, and the presets' rules. What is passed through never reaches a run. */
export class TrafficRules {
  /** The first that covers a request decides: the longest path, and then `passthrough`, `ignore`, `shared`. */
  private readonly rules: Rule[];
  private readonly telemetryRules: HostRules['telemetry'];
  private readonly downloadRules: HostRules['downloads'];
  private lastHost?: HostRules;

  /** Throws `InputError` for a rule that can match nothing. */
  constructor(
    settings: Record<'passthrough' | 'ignore', readonly string[]> & { shared?: readonly string[]; presets?: boolean },
  ) {
    const presets = presetsFor(settings);
    this.telemetryRules = presets.flatMap(({ name: preset, telemetry = [] }) =>
      telemetry.map(({ rule, ...answer }) => ({ preset, ...answer, rule: parseRule('ignore', rule) })),
    );
    this.downloadRules = presets.flatMap(({ name: preset, downloads = [] }) =>
      downloads.map((rule) => ({ preset, rule: parseRule('ignore', rule) })),
    );
    const passed = settings.passthrough.map((text) => parseRule('passthrough', text));
    const ignored = settings.ignore.map((text) => parseRule('ignore', text));
    const shared = (settings.shared ?? []).map((text) => parseRule('shared', text));
    for (const rule of [...ignored.filter(({ path }) => path), ...shared]) {
      const tunnelled = passed.find((other) => !other.path && includesHosts(other, rule));
      if (!tunnelled) continue;
      throw new InputError(
        `--${rule.setting} ${rule.host}${rule.path} can match nothing: --passthrough ${tunnelled.host} leaves the whole host unread. Drop one of them, or give --passthrough a path.`,
      );
    }
    this.rules = [...passed, ...ignored, ...shared].sort((a, b) => b.path.length - a.path.length);
  }

  passesThrough(destination: Destination): boolean {
    return this.ruleFor(destination)?.setting === 'passthrough';
  }

  ignores(destination: Destination): boolean {
    return this.ruleFor(destination)?.setting === 'ignore';
  }

  telemetry(destination: Destination): Telemetry | undefined {
    return this.presetRulesOn(destination).telemetry.find(({ rule }) => covers(rule, destination));
  }

  /** The name of the preset that lists this among its client's downloads. */
  downloadOf(destination: Destination): string | undefined {
    return this.presetRulesOn(destination).downloads.find(({ rule }) => covers(rule, destination))?.preset;
  }

  /** Whether its recording belongs in the folder's shared cassette. */
  shares(destination: Destination): boolean {
    const rule = this.ruleFor(destination);
    return rule ? rule.setting === 'shared' : this.downloadOf(destination) !== undefined;
  }

  /** Every request is asked about several times, and most go to the same host as the one before. */
  private presetRulesOn({ hostname, port }: Destination): HostRules {
    if (this.lastHost?.hostname === hostname && this.lastHost.port === port) return this.lastHost;
    const onHost = ({ rule }: { rule: Rule }): boolean => rule.onHost(hostname, port);
    this.lastHost = {
      hostname,
      port,
      telemetry: this.telemetryRules.filter(onHost),
      downloads: this.downloadRules.filter(onHost),
    };
    return this.lastHost;
  }

  private ruleFor(destination: Destination): Rule | undefined {
    return this.rules.find((rule) => covers(rule, destination));
  }
}
