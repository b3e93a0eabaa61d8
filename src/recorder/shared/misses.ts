// What a miss says of shared recordings, and of a request that may want to be one.
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { InputError } from '../../base/error.js';
import { readText } from '../../base/read.js';
import { yamlQuoted } from '../../base/text.js';
import { decodeCassette } from '../../cassette/decode.js';
import { sourceOf } from '../../cassette/store/cassettes.js';
import { cassettePath, findCassettes, SHARED_CASSETTE } from '../../cassette/store/paths.js';
import { splitUrl } from '../../traffic/http/url.js';
import { readPrompt } from '../../traffic/providers/read.js';
import type { Redactor } from '../../traffic/redact/redactor.js';
import type { RunContext, RunOptions } from '../options.js';
import type { ParsedRequest } from '../request-reader.js';

const MOST_SEARCHES = 5;
const MOST_FILES = 200;
const MOST_BYTES = 8 * 2 ** 20;

export class SharingAdviser {
  /** By fingerprint: the other cassette that has the request, if one was found. */
  private readonly found = new Map<string, string | undefined>();

  constructor(
    private readonly file: string,
    private readonly options: RunOptions,
    private readonly context: RunContext,
    private readonly redactor: Redactor,
  ) {}

  /** Why the shared cassette lacks this request. */
  whyMissing(asked: ParsedRequest): string[] {
    const library = this.context.rules.downloadOf(asked.incoming.destination);
    const other = this.otherCassetteWith(asked);
    const state = existsSync(this.file) ? 'has no recording of it' : 'does not exist';
    const record = this.options.command([]);
    return [
      `It is ${library ? `a download of ${library}` : 'listed under "shared"'}, so it plays from ${this.file}, which ${state}.`,
      other
        ? `${other} has it, but only for runs on that cassette.`
        : `If ${library ?? 'the client'} had it in its cache when the tests were recorded, there was nothing to record.`,
      `To record it, run this with the client's cache empty, and commit the file: ${record}`,
    ];
  }

  /** For a miss on a run's own cassette. A call to a model belongs to its test, so it gets no such advice. */
  advise(asked: ParsedRequest): string[] {
    const isSettled = this.context.rules.shares(asked.incoming.destination) || readPrompt(asked.request);
    const other = isSettled ? undefined : this.otherCassetteWith(asked);
    if (!other) return [];
    const rule = asked.url.replace(/^\w+:\/\/|[?#].*/g, '');
    return [
      `${other} has a recording of this request. If the client caches the reply, only the first test to ask records it.`,
      `To let every test play it, put "shared: [${yamlQuoted(rule)}]" in erdo-proxy.yaml and record this test alone.`,
    ];
  }

  private otherCassetteWith(asked: ParsedRequest): string | undefined {
    const { masked } = asked.key;
    if (!this.found.has(masked) && this.found.size < MOST_SEARCHES) this.found.set(masked, this.search(asked));
    return this.found.get(masked);
  }

  /** Looks at the cassettes beside this one first. */
  private search(asked: ParsedRequest): string | undefined {
    const { dir } = this.context;
    const skipped = [this.file, cassettePath(dir, SHARED_CASSETTE)];
    const isFar = (file: string): number => Number(dirname(file) !== dirname(this.file));
    const files = unlessBroken(() => findCassettes([dir]))?.filter((file) => !skipped.includes(file)) ?? [];
    let bytesLeft = MOST_BYTES;
    for (const file of files.sort((a, b) => isFar(a) - isFar(b)).slice(0, MOST_FILES)) {
      const size = unlessBroken(() => statSync(file).size);
      if (size === undefined || size > bytesLeft) continue;
      bytesLeft -= size;
      if (unlessBroken(() => this.holds(file, asked))) return file;
    }
    return undefined;
  }

  private holds(file: string, { url, key, incoming }: ParsedRequest): boolean {
    const text = readText(file);
    const { hostname } = splitUrl(url);
    if (!text.includes(hostname)) return false;
    // What another cassette gives away as a secret must not change how this run matches.
    const redactor = this.redactor.fork();
    return decodeCassette(text, sourceOf(file)).interactions.some(
      ({ request }) =>
        request.method === incoming.method &&
        request.url.includes(hostname) &&
        this.context.matcher.key(redactor.request(request)).masked === key.masked,
    );
  }
}

/** Another cassette's fault is not this miss's business. */
function unlessBroken<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError || (error instanceof Error && 'syscall' in error)) return undefined;
    throw error;
  }
}
