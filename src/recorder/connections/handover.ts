// Whether upstream can take over a connection that a recording has answered so far.
import { jsonOf } from '../../traffic/connections/api.js';
import { rpcPartsOf } from '../../traffic/connections/rpc.js';
import { isWords } from '../../traffic/messages/two-way.js';
import { lacksRealSecret } from '../../traffic/redact/needs.js';
import type { ClientChannel, PassedMessage } from './channel.js';
import { messageRequest } from './messages.js';
import type { Handover } from './relay.js';

const isClients = ({ message }: PassedMessage): boolean => message.from === 'client';
const partsOf = ({ message }: PassedMessage) => rpcPartsOf(jsonOf(message));

function isSetUp({ message }: PassedMessage, { dialect }: ClientChannel): boolean {
  const json = jsonOf(message);
  return json !== undefined && dialect.api?.isSetUp?.(json) === true;
}

/** Each call stands alone, as over HTTP, so those that were answered are left out. */
function ofCalls(passed: readonly PassedMessage[], channel: ClientChannel): Handover | undefined {
  const latest = passed.at(-1);
  // Upstream never asked the question that this answers.
  if (!latest || partsOf(latest).method === undefined) return undefined;
  const unanswered = passed.filter((one) => one === latest || (isClients(one) && channel.isOpenCall(one)));
  const again = passed.filter((one) => isClients(one) && !unanswered.includes(one) && isSetUp(one, channel));
  const ids = new Set(again.flatMap((one) => partsOf(one).id ?? []));
  const answers = passed.filter((one) => !isClients(one) && !partsOf(one).method && ids.has(partsOf(one).id ?? ''));
  return { passed, setUp: [...again, ...answers], unanswered };
}

/** Upstream keeps the conversation, so a turn that it has not had cannot be left out, nor paid for again. */
function ofConversation(passed: readonly PassedMessage[], channel: ClientChannel): Handover | undefined {
  const answered = passed.findLastIndex((one) => !isClients(one)) + 1;
  const setUp = passed.slice(0, answered);
  if (!setUp.every((one) => !isClients(one) || isSetUp(one, channel))) return undefined;
  return { passed, setUp, unanswered: passed.slice(answered) };
}

export function handoverOf(passed: readonly PassedMessage[], channel: ClientChannel): Handover | undefined {
  const handover = channel.dialect.isRpc ? ofCalls(passed, channel) : ofConversation(passed, channel);
  const { live } = channel.arrival.parsed;
  const needsSecret = (one: PassedMessage): boolean =>
    isClients(one) && isWords(one.message) && lacksRealSecret(messageRequest(live, one.message.text));
  if (!handover || lacksRealSecret(live)) return undefined;
  return [...handover.setUp, ...handover.unanswered].some(needsSecret) ? undefined : handover;
}
