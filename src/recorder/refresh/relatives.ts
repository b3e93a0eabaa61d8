import type { Interaction } from '../../cassette/types.js';
import { isConnection } from '../../traffic/connections/api.js';
import { historyKeys, readTurn } from '../../traffic/conversations/turns.js';
import { NO_REPLY } from '../../traffic/http/types.js';
import { textAt } from '../../traffic/providers/pick.js';
import type { Prompt } from '../../traffic/providers/types.js';

/** Its members share one list. */
type Member = { interaction: Interaction; family: Member[] };

/** Only a connection needs its reply for this. */
const promptOf = (one: Interaction): Prompt | undefined =>
  readTurn(isConnection(one) ? one : { request: one.request, response: NO_REPLY }).prompt;

function join({ family: one }: Member, { family: other }: Member): void {
  if (one === other) return;
  const [smaller, larger] = one.length < other.length ? [one, other] : [other, one];
  for (const member of smaller) {
    member.family = larger;
    larger.push(member);
  }
}

/** Sorts recordings into families that `thread` never links to each other, so that one can be threaded alone. */
export class Relatives {
  private readonly byHistory = new Map<string | undefined, Member>();
  private readonly byId = new Map<string | undefined, Member>();
  /** Those whose replies have not been read for their ids, since no request has named one since. */
  private unread: Member[] = [];

  /** `read` gives a recording as it is to be threaded. */
  constructor(private readonly read: (stored: Interaction) => Interaction) {}

  add(interaction: Interaction): void {
    const member: Member = { interaction, family: [] };
    member.family.push(member);
    const prompt = promptOf(this.read(interaction));
    for (const other of this.linkedTo(prompt)) join(member, other);
    const whole = prompt && historyKeys(prompt).at(-1);
    if (whole) this.byHistory.set(whole, member);
    this.unread.push(member);
  }

  /** Of recordings that it does not have. */
  of(interactions: readonly Interaction[]): Interaction[] {
    const families = new Set(interactions.flatMap((one) => this.linkedTo(promptOf(one))).map(({ family }) => family));
    return [...families].flat().map(({ interaction }) => interaction);
  }

  private linkedTo(prompt: Prompt | undefined): Member[] {
    if (!prompt) return [];
    const ids = [prompt.follows, prompt.thread].filter(Boolean);
    if (ids.length > 0) this.readIds();
    const found = [...ids.map((id) => this.byId.get(id)), ...historyKeys(prompt).map((key) => this.byHistory.get(key))];
    return found.filter((member) => member !== undefined);
  }

  private readIds(): void {
    for (const member of this.unread) {
      const interaction = this.read(member.interaction);
      const [{ prompt, answer }, { body }] = [readTurn(interaction), interaction.response];
      const ids = prompt ? [prompt.thread, answer?.id] : [body.kind === 'json' ? textAt(body.value, 'id') : undefined];
      for (const id of ids.filter(Boolean)) {
        join(member, this.byId.get(id) ?? member);
        this.byId.set(id, member);
      }
    }
    this.unread = [];
  }
}
