import { InputError, messageOf, unlessThrown } from '../../base/error.js';
import { fromPlain, type Json } from '../../base/json/value.js';
import { writeJson } from '../../base/json/write.js';
import { didYouMean } from '../../base/suggest.js';
import type { Cassette } from '../../cassette/types.js';
import { MODES } from '../../recorder/mode.js';
import type { Handling, Protocol } from '../../recorder/protocol.js';
import { headerValue } from '../../traffic/http/headers.js';
import type { Request } from '../../traffic/http/types.js';
import { without } from '../../traffic/providers/pick.js';
import type { Trace } from '../coverage/trace.js';
import type { DefinitionSettings, Definitions } from './definitions.js';
import { type AgentStamp, agreeOn } from './stamp.js';

const INVOKE = /\/bots\/([^/?]+)\/invoke(-from-thread)?(?:\?|$)/;
const REFRESH = fromPlain({ mode: 'replay', refresh: true });

export interface ErdoSettings extends DefinitionSettings {
  /** The cassette folder, under which coverage is kept. */
  dir: string;
}

function modeOf(written: Json | undefined): Pick<Handling, 'mode' | 'refresh'> {
  const name = (written instanceof Map ? written.get('mode') : written) ?? '';
  const refresh = written instanceof Map && written.get('refresh') === true;
  const mode = MODES.find((each) => each === name);
  if (mode || name === '') return { mode, refresh };
  const hint = typeof name === 'string' ? didYouMean(name, MODES) : '';
  throw new InputError(`the call's mode cannot be ${writeJson(name)}. Use one of: ${MODES.join(', ')}.${hint}`);
}

const decoded = (segment: string): string => unlessThrown(() => decodeURIComponent(segment)) ?? segment;

/** Erdo's `invoke`. The simulator and the definitions are loaded only when a call needs them. */
class ErdoProtocol implements Protocol {
  #loaded: Promise<Definitions> | undefined;
  readonly #said = new Set<string>();

  constructor(
    private readonly settings: ErdoSettings,
    private readonly warn: (text: string) => void,
  ) {}

  /** The stamp of the definition at `path`, which is read once for this and for the calls. */
  async stamp(path: string): Promise<AgentStamp> {
    return (await this.#definitions()).stamp(path);
  }

  /** Whether the cassette still holds although the definition changed, because it invokes only agents that did not. */
  survives({ agent: before, interactions }: Cassette, now: AgentStamp): boolean {
    const keys = interactions.flatMap(({ request }) => INVOKE.exec(request.url)?.[1] ?? []).map(decoded);
    return before !== undefined && keys.length > 0 && agreeOn(keys, before, now);
  }

  handles(method: string, url: string): boolean {
    return method === 'POST' && INVOKE.test(url);
  }

  async inspect(request: Request): Promise<Handling | undefined> {
    const [, segment, fromThread] = INVOKE.exec(request.url) ?? [];
    if (segment === undefined || request.body.kind !== 'json' || !(request.body.value instanceof Map)) return undefined;
    const [key, body] = [decoded(segment), request.body.value];

    const rewritable = !fromThread && !headerValue(request.headers, 'content-encoding');
    return {
      request: { ...request, body: { ...request.body, value: without(body, 'mode') } },
      ...modeOf(body.get('mode')),
      // Erdo's server has a cache of its own, which would hand the old answer back.
      upstreamBody: (refreshing) =>
        refreshing && rewritable ? Buffer.from(writeJson(new Map(body).set('mode', REFRESH))) : undefined,
      answer: async (mocks) => {
        const [{ answerManually }, keep] = await Promise.all([import('./manual.js'), this.#keeper()]);
        return answerManually({ key, request, body }, mocks, await this.#definitions(), keep);
      },
      ...(await this.#tiedTo(key)),
    };
  }

  readonly #warnOnce = (text: string): void => {
    if (this.#said.size < this.#said.add(text).size) this.warn(text);
  };

  #definitions(): Promise<Definitions> {
    this.#loaded ??= import('./definitions.js').then(
      ({ Definitions }) => new Definitions(this.settings, this.#warnOnce),
    );
    return this.#loaded;
  }

  /** Coverage is a by-product, so failing to note it never fails a call. */
  async #keeper(): Promise<(trace: Trace) => void> {
    const { saveTrace } = await import('../coverage/trace.js');
    return (trace) => {
      try {
        saveTrace(this.settings.dir, trace);
      } catch (error) {
        this.warn(`Coverage was not saved: ${messageOf(error)}`);
      }
    };
  }

  /** The agent's digest and coverage. Everything is loaded beforehand: the run may end as soon as the reply does. */
  async #tiedTo(key: string): Promise<Pick<Handling, 'agent' | 'observe'>> {
    const { agent: named, agents, project } = this.settings;
    if (named === undefined && Object.keys(agents).length === 0 && !project) return {};
    try {
      const definitions = await this.#definitions();
      const agent = await definitions.invoked(key);
      if (!agent) return {};
      const [{ traceOfReply }, keep] = await Promise.all([import('../coverage/trace.js'), this.#keeper()]);
      return { agent: await definitions.identify(agent), observe: (reply) => keep(traceOfReply(agent, reply)) };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const lost = `A change to the agent "${key}" would go unnoticed, and its coverage is not saved`;
      return { observe: () => this.#warnOnce(`${lost}: ${error.message}`) };
    }
  }
}

export function erdoProtocol(settings: ErdoSettings, warn: (text: string) => void = () => {}): ErdoProtocol {
  return new ErdoProtocol(settings, warn);
}
