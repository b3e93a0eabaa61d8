import { InputError } from '../base/error.js';
import { didYouMean } from '../base/suggest.js';
import { printable } from '../base/text.js';
import { HTTP_TOKEN } from '../traffic/http/headers.js';
import { pack } from '../traffic/http/packed-body.js';
import type { Body, Reply, Request } from '../traffic/http/types.js';
import { bodyKey, REQUEST_BODY_KEYS, readBody } from './body.js';
import { CHANGE_KEYS, Changes } from './continuation/apply.js';
import { staleTurns } from './continuation/stale.js';
import { BrokenLink, Field, FormatError } from './field.js';
import { withoutUploadFraming } from './framed-uploads.js';
import { IdMaker } from './ids.js';
import { MARK_KEYS, readMarks } from './marks.js';
import { readHeaders } from './pairs.js';
import { readHead, readReply, withLazyBody } from './reply.js';
import { sameRequest } from './same.js';
import { SharedValues } from './shared/read.js';
import { SideFileReader } from './side-files.js';
import type { Cassette, StoredInteraction, Unusable } from './types.js';
import { parseFast } from './yaml/fast.js';
import { parseFull, placeIn } from './yaml/full.js';
import type { ParsedYaml } from './yaml/types.js';

export const FORMAT_VERSION = 2;
/** A secret that is a whole address leaves only its placeholder. */
export const REQUEST_URL = /^(?:https?|wss?|stdio):\/\/[^/]|^erdo-redacted/;

const INTERACTION_KEYS = ['id', ...MARK_KEYS, 'stamp', 'unusable', 'request', 'response'];
const REQUEST_KEYS = ['continues', 'method', 'url', 'headers', ...REQUEST_BODY_KEYS, ...CHANGE_KEYS];
const STALE =
  'it was recorded after another version of the turns that it continues, as a merge of two branches can leave it. ' +
  'Record it again, then delete it.';
const NO_BYTES = new Uint8Array();

export interface CassetteSource {
  file: string;
  readSideFile(name: string): Uint8Array;
  sizeOfSideFile?: (name: string) => number;
  /** A request that is in memory already, and is taken in place of the one with this id if the two are the same. */
  heldRequest?(id: string): Request | undefined;
}

function versionOf(root: Field): number {
  const field = root.get('version');
  const [first] = Array.isArray(root.get('interactions').value) ? root.get('interactions').items() : [];
  if (root.get('http_interactions').given || root.get('log').given || first?.get('request').get('uri').given) {
    root.fail('this is a cassette of another recorder. Convert it with "erdo-proxy import".');
  }
  if (typeof field.value === 'number' && field.value > FORMAT_VERSION) {
    field.fail(
      `this cassette has format ${field.value}, and this erdo-proxy reads up to ${FORMAT_VERSION}. Upgrade erdo-proxy.`,
    );
  }
  root.mapping(['version', 'agent', 'shared', 'interactions']);
  return field.integer(1, FORMAT_VERSION, `the number ${FORMAT_VERSION}`);
}

class CassetteReader {
  private readonly requests = new Map<string, Request>();
  readonly changes = new Changes();
  private readonly files: SideFileReader;
  /** Stands in for `files` while a reply's structure is checked, so that its side files are read only if it plays. */
  private readonly noFiles = new SideFileReader(() => NO_BYTES);
  private readonly hasReferences: boolean;
  version = FORMAT_VERSION;
  /** Each item of `interactions`, in order. */
  readonly read: (StoredInteraction | Unusable)[] = [];
  /** How many interactions so far have each id. */
  private readonly holders = new Map<string, number>();
  private shared: SharedValues | undefined;
  private ids: IdMaker | undefined;
  private items: Field[] = [];

  constructor(
    private readonly text: string,
    private readonly source: CassetteSource,
  ) {
    this.files = new SideFileReader((name) => source.readSideFile(name), source.sizeOfSideFile);
    this.hasReferences = text.includes('$file');
  }

  /** Runs `read`, giving any fault its line. */
  explained<T>(read: () => T): T {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof FormatError)) throw error;
      throw new InputError(printable(error.message), placeIn(this.text, this.source.file, error.path));
    }
  }

  cassette({ value, itemLines }: ParsedYaml): Cassette {
    if (value === null) return { interactions: [] };
    const root = new Field(value);
    this.version = versionOf(root);
    this.items = root.get('interactions').items();
    if (this.version > 1 && this.text.includes('$shared')) {
      const withSideFiles = (field: Field): Field => this.resolved(field, this.files);
      this.shared = new SharedValues(root.get('shared'), withSideFiles, this.text.includes('$$shared'));
    }
    const stale = staleTurns(this.version > 1 ? this.items.map((item) => item.value) : []);
    for (const [index, item] of this.items.entries())
      this.read.push(this.item(item, itemLines[index] ?? 1, stale.has(index)));
    [this.items, this.shared] = [[], undefined];
    const interactions = this.read.filter((item) => 'request' in item);
    const unusable = this.read.filter((item) => 'problem' in item);
    const content = unusable.length > 0 ? { interactions, unusable } : { interactions };
    const agent = root.get('agent');
    if (!agent.given) return content;
    agent.mapping(['name', 'digest', 'stamp']);
    return { agent: { name: agent.get('name').text(), digest: agent.get('digest').text() }, ...content };
  }

  private writtenIds(): string[] {
    return this.items.flatMap((item) => (item.get('id').given ? [item.get('id').text()] : []));
  }

  private id(field: Field, request: Request): string {
    if (!field.given) {
      this.ids ??= new IdMaker(this.writtenIds());
      return this.ids.next(request);
    }
    return field.text();
  }

  private item(item: Field, line: number, isStale: boolean): StoredInteraction | Unusable {
    const members = item.mapping(INTERACTION_KEYS);
    const written = item.get('id');
    const id = written.given ? written.matching(/^[^\n]+$/, 'a name on one line, such as chat-1') : undefined;
    try {
      if (members.get('unusable')) {
        throw new BrokenLink(`${item.get('unusable').text()} If you mend it, take out its "unusable" line.`);
      }
      if (id !== undefined) {
        const earlier = this.holders.get(id) ?? 0;
        this.holders.set(id, earlier + 1);
        if (earlier > 0)
          throw new BrokenLink(`the id "${id}" is used twice. Rename this one, here and where it is continued.`);
      }
      if (isStale) throw new BrokenLink(STALE);
      return this.interaction(item, line);
    } catch (error) {
      if (!(error instanceof BrokenLink)) throw error;
      return { id: id ?? 'an interaction', line, problem: printable(error.message) };
    }
  }

  private interaction(item: Field, line: number): StoredInteraction {
    const own = this.resolved(item.get('request'), this.files);
    const read = this.request(this.shared && own.value ? own.holding(this.shared.moveIn(own.value)) : own);
    const id = this.id(item.get('id'), read);
    const held = this.source.heldRequest?.(id);
    const request = held && sameRequest(held, read) ? held : read;
    this.requests.set(id, request);
    const interaction: StoredInteraction = {
      id,
      line,
      request,
      response: this.reply(item.get('response')),
      ...readMarks(item),
    };
    if (this.version === 1) interaction.format = 1;
    if (interaction.format === 1) interaction.request = withoutUploadFraming(request);
    return interaction;
  }

  private resolved(field: Field, files: SideFileReader): Field {
    return this.hasReferences ? files.moveIn(field) : field;
  }

  private continued(field: Field): Request {
    const id = field.text();
    const base = this.requests.get(id);
    const holders = this.holders.get(id) ?? 0;
    if (holders > 1) throw new BrokenLink(`it continues "${id}", and two interactions have that id. Rename one.`);
    if (base) return base;
    if (this.read.some((item) => item.id === id))
      throw new BrokenLink(`it continues "${id}", which cannot be used either.`);
    if (this.writtenIds().includes(id))
      throw new BrokenLink(`"${id}" does not come before this request. Move it above.`);
    const way = 'Restore it, or write this request out in full.';
    throw new BrokenLink(`there is no interaction "${id}" to continue.${didYouMean(id, this.requests.keys())} ${way}`);
  }

  private request(field: Field): Request {
    const members = field.mapping(REQUEST_KEYS);
    const base = members.has('continues') ? this.continued(field.get('continues')) : undefined;
    const inherits = (key: string): Request | undefined => (members.has(key) ? undefined : base);
    return {
      method:
        inherits('method')?.method ?? field.get('method').matching(HTTP_TOKEN, 'a method such as POST').toUpperCase(),
      url: inherits('url')?.url ?? field.get('url').matching(REQUEST_URL, 'a full address, from http:// or https://'),
      headers: inherits('headers')?.headers ?? readHeaders(field.get('headers')),
      body: this.requestBody(field, base),
    };
  }

  private requestBody(field: Field, base: Request | undefined): Body {
    const change = CHANGE_KEYS.find((key) => field.mapping().has(key));
    const own = bodyKey(field);
    if (!change) return base && !own ? base.body : readBody(field, own, this.files);
    if (own) field.get(change).fail(`"${change}" changes the continued body, and "${own}" replaces it. Remove one.`);
    if (base?.body.kind === 'json') return pack({ kind: 'json', value: this.changes.apply(base.body.value, field) });
    return field.get(change).fail(`"${change}" needs "continues" to name a request with a "json" body.`);
  }

  private reply(written: Field): Reply {
    const uses = this.noFiles.uses;
    const outline = readReply(this.resolved(written, this.noFiles), this.noFiles);
    if (this.noFiles.uses === uses) return outline;
    const head = readHead(written, (member) => this.resolved(member, this.files));
    const load = (): Body => this.explained(() => readReply(this.resolved(written, this.files), this.files).body);
    return withLazyBody(head, load);
  }
}

export interface Decoded {
  cassette: Cassette;
  yaml: ParsedYaml;
  version: number;
  /** The usable interactions and the others, in the file's order. */
  items: (StoredInteraction | Unusable)[];
  /** False for YAML in which one item may bear on another's meaning, as an anchor or a `|+` scalar does. */
  isUsualYaml: boolean;
  /** How many items its continuations copy, of `MAX_COPIED_ITEMS`. */
  copied: number;
}

/** The cassette, and the YAML that it was read from. */
export function decodeWithLayout(text: string, source: CassetteSource): Decoded {
  const usual = parseFast(text);
  const yaml = usual ?? parseFull(text, source.file);
  const reader = new CassetteReader(text, source);
  const cassette = reader.explained(() => reader.cassette(yaml));
  const { version, read: items, changes } = reader;
  return { cassette, yaml, version, items, isUsualYaml: usual !== undefined, copied: changes.copied };
}

/** `text` has been through `decodeText`. Throws `InputError`, with the line, for a broken edit. */
export function decodeCassette(text: string, source: CassetteSource): Cassette {
  return decodeWithLayout(text, source).cassette;
}
