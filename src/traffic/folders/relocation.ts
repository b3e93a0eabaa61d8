// Puts this run's folders where a recording has placeholders.
import { cached, groupBy } from '../../base/lists.js';
import { isLong } from '../http/packed-body.js';
import type { Reply, Request } from '../http/types.js';
import type { Edit } from '../redact/spans.js';
import { type Folders, ROLES, type Role } from './folders.js';
import type { Mention, Mentions } from './mentions.js';
import { RequestEditor } from './request-editor.js';
import { type Editor, editReply, editRequest } from './rewrite.js';
import { isInUrl, type Placeholder, pathBelow, placeholdersIn, spellingsOf, writePlaceholder } from './spellings.js';

/** One placeholder in a recording. */
interface Place extends Placeholder {
  start: number;
  end: number;
  below: string;
  inUrl: boolean;
}

/** What a placeholder may stand for. */
interface Reading {
  folder: string;
  text: string;
  /** It is the folder as it was recorded, and none of this run's. */
  isLiteral: boolean;
}

interface Mentioned {
  all: (Mention & Reading)[];
  byPath: Map<string, (Mention & Reading)[]>;
}

/** A path in a request, and what its placeholder turned out to stand for. */
export type ReadPath = Pick<Place, 'role' | 'below'> & Pick<Reading, 'folder' | 'isLiteral'>;

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** The one whose path begins most like `below`. Of equals, the first. */
function closest<T extends { below: string }>(items: readonly T[], below: string): T | undefined {
  let best = items[0];
  for (const item of items) if (best && sharedLength(item.below, below) > sharedLength(best.below, below)) best = item;
  return best;
}

/** The folder for a path in a reply. Where a role was both literal and moved, only a literal path's own stay literal. */
function folderInReply({ role, below }: Place, paths: readonly ReadPath[]): string | undefined {
  const all = paths.filter((path) => path.role === role);
  const around = all.filter((path) => path.below === below || (path.below && below.startsWith(`${path.below}/`)));
  const nearest = closest(around, below)?.below;
  const bearing = nearest === undefined ? all : around.filter((path) => path.below === nearest);
  const moved = bearing.filter(({ isLiteral }) => !isLiteral);
  return closest(moved.length > 0 ? moved : bearing, below)?.folder;
}

function editOf(place: Place, reading: Reading | undefined): Edit & { place: Place } {
  const spelt = reading?.text ?? writePlaceholder(place);
  // The root is spelt as nothing before a separator.
  return { start: place.start, end: place.end, text: spelt || (place.below ? '' : place.form), place };
}

/** From the folders of a recording to those of a run. Recordings that were made in the same folders share one. */
export class Move {
  /** Gives each placeholder its likeliest reading. */
  readonly likeliest = new RequestEditor((text) =>
    this.placesIn(text).map((place) => editOf(place, this.readingsOf(place)[0])),
  );
  private readonly places = new Map<string, Place[]>();
  private readonly readings = new Map<string, Reading[]>();
  private readonly mentioned = new WeakMap<Mentions, Map<Reading[], Mentioned>>();
  /** All of `readings` but the likeliest. */
  private readonly unlikely: (Reading & Pick<Place, 'form'>)[] = [];
  private unlikelyTexts?: RequestEditor<Edit>;
  private lastAsked?: { requests: object; answer: boolean };

  constructor(
    private readonly recorded: Folders,
    private readonly own: Folders,
  ) {}

  /** Whether any of the folders is elsewhere in this run. */
  get hasMoved(): boolean {
    return ROLES.some((role) => this.recorded[role]?.some((folder) => this.own[role]?.includes(folder) === false));
  }

  editor(read: (place: Place) => Reading | undefined): Editor {
    return (text) => this.placesIn(text).map((place) => editOf(place, read(place)));
  }

  /** Where another request has any reading of such a placeholder. */
  mentionsLike(place: Place, mentions: Mentions): Mentioned {
    const readings = this.readingsOf(place);
    const byReadings = cached(this.mentioned, mentions, () => new Map<Reading[], Mentioned>());
    return cached(byReadings, readings, () => {
      const all = readings.flatMap((one) =>
        mentions.of(one.text, one.folder, place.form).map((mention) => ({ ...mention, ...one })),
      );
      const inOrder = all.toSorted((a, b) => a.at - b.at);
      const isOneReading = all.every(({ text }) => text === all[0]?.text);
      return { all: isOneReading ? all.slice(0, 1) : all, byPath: groupBy(inOrder, ({ below }) => below) };
    });
  }

  /** The likeliest first: this run's folder, then one that was the same folder when recorded, then the recorded one. */
  readingsOf({ role, form, inUrl }: Place): Reading[] {
    return cached(this.readings, `${role} ${form} ${inUrl}`, () => {
      const recorded = this.recorded[role] ?? [];
      const wasSame = (other: Role): boolean => this.recorded[other]?.some((path) => recorded.includes(path)) === true;
      const own = [role, ...ROLES.filter(wasSame)].flatMap((one) => this.own[one] ?? []);
      const spelt = [...new Set([...own, ...recorded])].flatMap((folder) =>
        spellingsOf(folder, form, inUrl).map((text) => ({ folder, text, isLiteral: !own.includes(folder) })),
      );
      // An agent may have read a cassette, and so send the placeholder itself.
      const all = [...spelt, { folder: '', text: writePlaceholder({ role, form }), isLiteral: true }];
      const readings = all.filter(({ text }, index) => all.findIndex((other) => other.text === text) === index);
      this.unlikely.push(...readings.slice(1).map((reading) => ({ ...reading, form })));
      [this.lastAsked, this.unlikelyTexts] = [undefined, undefined];
      return readings;
    });
  }

  /** Whether a folder is named in any but its likeliest reading. Each recording asks in turn, so the answer is kept. */
  isReadOtherwiseIn(requests: Mentions | readonly Mentions[]): boolean {
    if (this.lastAsked?.requests === requests) return this.lastAsked.answer;
    const isReadOtherwise = (mentions: Mentions): boolean =>
      this.mayHaveUnlikely(mentions.request) &&
      this.unlikely.some(({ text, folder, form }) => mentions.of(text, folder, form).length > 0);
    const answer = [requests].flat().some(isReadOtherwise);
    this.lastAsked = { requests, answer };
    return answer;
  }

  /** A first look, which reads each message of a long conversation only once. */
  private mayHaveUnlikely(request: Request): boolean {
    if (!isLong(request.body)) return true;
    const holds = (text: string): boolean => this.unlikely.some((one) => one.text !== '' && text.includes(one.text));
    this.unlikelyTexts ??= new RequestEditor((text) => (holds(text) ? [{ start: 0, end: 0, text: '' }] : []));
    return this.unlikelyTexts.edit(request).edits.length > 0;
  }

  private placesIn(text: string): Place[] {
    if (!text.includes('erdo-')) return [];
    const find = (): Place[] =>
      placeholdersIn(text).map((found) => ({
        ...found,
        below: pathBelow(text, found.end, found.form),
        inUrl: isInUrl(text, found.start),
      }));
    return cached(this.places, text, () => find().filter(({ role }) => this.recorded[role]));
  }
}

/** One recording in one run. A path may have equalled a folder by chance, so each placeholder has several readings. */
export class Relocation {
  private read?: { request: Request; hasPlaces: boolean; places?: Place[] };
  /** Undefined while each place has its likeliest reading. */
  private chosen?: (Reading | undefined)[];

  constructor(
    private readonly stored: Request,
    private readonly move: Move,
  ) {}

  /** The recorded request as this run would send it. */
  get request(): Request {
    return this.state.request;
  }

  get hasMoved(): boolean {
    return this.move.hasMoved;
  }

  get paths(): ReadPath[] {
    return this.places.flatMap((place, index) => {
      const [{ role, below }, reading] = [place, this.readingAt(place, index)];
      return reading ? { role, below, folder: reading.folder, isLiteral: reading.isLiteral } : [];
    });
  }

  /** False where `fitTo` would change nothing. */
  mayFitAnew(requests: Mentions | readonly Mentions[]): boolean {
    // The move knows only the readings of places that have been found.
    if (!this.state.hasPlaces) return false;
    return this.chosen !== undefined || this.move.isReadOtherwiseIn(requests);
  }

  /** Reads each placeholder as another request has that path. Returns whether `request` has changed. */
  fitTo(mentions: Mentions): boolean {
    if (!this.mayFitAnew(mentions)) return false;
    const seen = new Map<string, number>();
    const { places } = this;
    const chosen = places.map((place) => {
      const readings = this.move.readingsOf(place);
      const { all, byPath } = this.move.mentionsLike(place, mentions);
      if (all.length < 2) return all[0] ?? readings[0];
      const path = writePlaceholder(place) + place.below;
      const [same, nth] = [byPath.get(place.below), seen.get(path) ?? 0];
      seen.set(path, nth + 1);
      // A path that has no equal may differ in what a mask hides.
      return same?.[nth] ?? same?.at(-1) ?? closest(all, place.below) ?? readings[0];
    });
    if (places.every((place, index) => chosen[index]?.text === this.readingAt(place, index)?.text)) return false;
    this.chosen = chosen;
    let next = 0;
    this.state.request = editRequest(
      this.stored,
      this.move.editor(() => chosen[next++]),
    );
    return true;
  }

  /** `earlier` are the paths of other requests, for a folder that this one does not name. */
  reply(stored: Reply, earlier: readonly ReadPath[] = []): Reply {
    const { paths } = this;
    const editor = this.move.editor((place) => {
      const folder = folderInReply(place, paths) ?? folderInReply(place, earlier);
      const readings = this.move.readingsOf(place);
      return readings.find((reading) => reading.folder === folder) ?? readings[0];
    });
    return editReply(stored, editor);
  }

  /** Those of a long history are not kept, since each turn has those of all before it. */
  private get places(): Place[] {
    return this.state.places ?? this.move.likeliest.edit(this.stored).edits.map(({ place }) => place);
  }

  private get state(): NonNullable<Relocation['read']> {
    if (this.read) return this.read;
    const { request, edits } = this.move.likeliest.edit(this.stored);
    const places = isLong(request.body) ? undefined : edits.map(({ place }) => place);
    this.read = { request, hasPlaces: edits.length > 0, places };
    return this.read;
  }

  private readingAt(place: Place, index: number): Reading | undefined {
    return this.chosen ? this.chosen[index] : this.move.readingsOf(place)[0];
  }
}
