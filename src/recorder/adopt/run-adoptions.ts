import { InputError, messageOf } from '../../base/error.js';
import { counted } from '../../base/text.js';
import { sameRequest } from '../../cassette/same.js';
import { keepInNewFile } from '../../cassette/store/aside.js';
import { updateCassette } from '../../cassette/store/cassettes.js';
import type { Interaction, Storable, StoredInteraction } from '../../cassette/types.js';
import { echo } from '../../traffic/match/echo.js';
import { looksNoisy } from '../near-recordings.js';
import type { Adopted } from '../outcome.js';
import type { RunParts } from '../parts.js';
import type { Hit } from '../playback/hit.js';
import { isRead } from '../playback/writes.js';
import type { Recording } from '../playlist.js';
import type { ParsedRequest } from '../request-reader.js';
import { editsTo } from './edits.js';
import { AdoptionPairing, type Paired } from './pairing.js';

interface Adoption {
  asked: ParsedRequest;
  reworded: boolean;
}

const NOT_ADOPTED = 'Not adopted:';
const HIDES_SECRET =
  'it has other text where its recording has a redacted value, and that may be a secret. Send a dummy there, or name its variable with --env-file.';

/** What one run adopts. Nothing is written until the run has passed. */
export class RunAdoptions {
  private pairing?: AdoptionPairing;
  private readonly adoptions = new Map<Recording, Adoption>();
  private readonly offers = new WeakMap<ParsedRequest, Paired>();
  /** Recordings that answered the request that they have. */
  private readonly matched = new Set<Recording>();
  /** Ids of the imported recordings that a request has matched exactly, which shows that they have not drifted. */
  private readonly confirmed = new Set<string>();

  /** `usedElsewhere` has the ids that other runs of this command have played from the same cassette. */
  constructor(
    private readonly run: RunParts,
    private readonly usedElsewhere: ReadonlySet<string>,
  ) {}

  pair(asked: ParsedRequest): Hit | undefined {
    const { playback, options } = this.run;
    if (playback.playlist.recordings.length === 0) return undefined;
    this.pairing ??= new AdoptionPairing(this.run);
    const isFree = ({ played, interaction: { id = '', test } }: Recording): boolean =>
      !played &&
      !this.usedElsewhere.has(id) &&
      (test === undefined || options.test === undefined || test === options.test);
    let paired = this.pairing.pair(asked, isFree);
    if ('refusal' in paired) paired = this.repeatOf(asked) ?? paired;
    else if (!editsTo(paired.recording, asked.request, this.run)) paired = { refusal: HIDES_SECRET };
    this.offers.set(asked, paired);
    return 'refusal' in paired ? undefined : { recording: paired.recording, doubts: [] };
  }

  /** A request that was adopted earlier in the run, and that playback will repeat from now on. */
  private repeatOf({ key, incoming }: ParsedRequest): Paired | undefined {
    const repeats = isRead(incoming) || this.run.options.allowRepeats;
    const earlier = [...this.adoptions].findLast(
      ([{ interaction }, { asked }]) => asked.key.masked === key.masked && (repeats || interaction.reusable),
    );
    return earlier && { recording: earlier[0], reworded: earlier[1].reworded };
  }

  saw(asked: ParsedRequest, hit?: Hit): void {
    const offer = this.offers.get(asked) ?? (hit && this.withOtherHeaders(hit));
    if (!offer) {
      if (!hit) return;
      const { imported, id = '' } = hit.recording.interaction;
      this.matched.add(hit.recording);
      if (imported && hit.doubts.length === 0 && !hit.provisional?.length) this.confirmed.add(id);
    } else if ('recording' in offer && !this.adoptions.has(offer.recording)) {
      this.adoptions.set(offer.recording, { asked, reworded: offer.reworded });
    }
  }

  whyNot(asked: ParsedRequest): string | undefined {
    const given = [...this.adoptions.keys()].find(({ key }) => key.masked === asked.key.masked);
    if (given)
      return `${NOT_ADOPTED} ${given.interaction.id} was played to an earlier request that is only like it. That one is new, so record it.`;
    const offer = this.offers.get(asked);
    return offer && 'refusal' in offer ? `${NOT_ADOPTED} ${offer.refusal}` : undefined;
  }

  /** The old recorder filtered headers or never compared them, and the hit would stay inexact for that. */
  private withOtherHeaders({ recording, doubts, provisional }: Hit): Paired | undefined {
    const { imported, id = '' } = recording.interaction;
    const differs = doubts.some(({ place }) => place.startsWith('header '));
    const isNeeded = this.matched.has(recording) || this.usedElsewhere.has(id);
    return imported && differs && !provisional?.length && !isNeeded ? { recording, reworded: false } : undefined;
  }

  /** Rewrites the cassette, or says why not. */
  async keep(passed: boolean): Promise<Adopted[]> {
    const { runLog, playback } = this.run;
    if (this.adoptions.size === 0 && (!passed || this.confirmed.size === 0)) return [];
    // A miss has been told already, with its cause.
    if (!runLog.ok) return [];
    const problem = passed ? this.doubt() : 'the test or the command failed.';
    try {
      if (problem === undefined) return await this.write();
      runLog.error(
        `${counted(this.adoptions.size, 'changed request')} played, but nothing was adopted in ${playback.file}, because ${problem}`,
      );
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      runLog.error(messageOf(error));
    }
    return [];
  }

  /** What only the whole run can show. */
  private doubt(): string | undefined {
    const { playback, options } = this.run;
    for (const [recording, { reworded }] of this.adoptions) {
      const { id = '', test } = recording.interaction;
      if (this.matched.has(recording) || this.usedElsewhere.has(id))
        return `another request needs ${id} as well. Record the new one.`;
      const isOwn = options.exclusive || (test !== undefined && test === options.test);
      if (reworded && !isOwn && playback.playlist.recordings.some(({ played }) => !played))
        return `other words are asked than in ${id}, and the run left recordings unused, so it may be another test's. Run all that uses the cassette, or use --per-test.`;
    }
    return undefined;
  }

  private rewritten(recording: Recording, { request, key }: ParsedRequest, old: StoredInteraction): Storable {
    const { playback, redactor } = this.run;
    const { line: _line, format: _format, imported: _imported, folders: _folders, ...kept } = old;
    // The reply as it was played: with this run's folders, and the values that masks echo.
    const response = echo(playback.folders.replyOf(recording.interaction, recording.relocation), recording.key, key);
    return playback.folders.portable(redactor.exchange<Interaction>({ ...kept, request, response, adopted: true }));
  }

  private async write(): Promise<Adopted[]> {
    const { playback, redactor, context, options } = this.run;
    const { file } = playback;
    const byId = new Map([...this.adoptions].map((entry) => [entry[0].interaction.id, entry]));
    const before = (playback.loaded?.cassette?.interactions ?? []).filter(({ id }) => byId.has(id));
    let copy: Promise<string> | undefined;
    const beforeWrite = async (): Promise<void> => {
      if (before.length === 0) return;
      const interactions = before.map((one) => redactor.exchange(one));
      copy ??= keepInNewFile(context.dir, 'replaced', options.cassette, { interactions });
      await copy;
    };
    await updateCassette(
      file,
      ({ agent, interactions }) => {
        const now = new Map(interactions.map(({ id, request }) => [id, request]));
        const changed = before.find(({ id, request }) => {
          const current = now.get(id);
          return !current || !sameRequest(current, request);
        });
        if (changed)
          throw new InputError(`${changed.id} changed during the run, so nothing was adopted. Run it again.`, { file });
        const adopt = (old: StoredInteraction): Storable => {
          const entry = byId.get(old.id);
          if (entry) return this.rewritten(entry[0], entry[1].asked, old);
          return this.confirmed.has(old.id ?? '') ? { ...old, imported: undefined } : old;
        };
        return { agent, interactions: interactions.map(adopt) };
      },
      { beforeWrite },
    );
    return [...this.adoptions].map(([recording, { asked, reworded }]) => {
      // Again, since a later request can show that a value in this one is a secret.
      const sent = redactor.request(asked.request);
      const edits = (editsTo(recording, sent, this.run) ?? []).map((line) => redactor.text(line));
      const noisy = looksNoisy(recording.request, sent, context.matcher);
      return { id: recording.interaction.id ?? '', method: sent.method, url: sent.url, reworded, noisy, edits };
    });
  }
}
