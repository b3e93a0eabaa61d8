// Threading: which earlier exchange each request carries on from.
import { hash } from 'node:crypto';
import { ItemMap } from '../../base/json/long-lists.js';
import { addToGroup } from '../../base/lists.js';
import { isConnection } from '../connections/api.js';
import { callsIn } from '../connections/turns.js';
import { type Exchange, NO_REPLY, type Request } from '../http/types.js';
import { askedFor, newToolCall, readToolUse, type ToolUse } from '../providers/mcp/tool-use.js';
import { textAt } from '../providers/pick.js';
import { readAnswer, readPrompt } from '../providers/read.js';
import type { Answer, Message, Prompt, ToolCall } from '../providers/types.js';
import { callText, messageText } from './text.js';

/** One exchange. It has a `prompt` when a model was asked. */
export interface Turn {
  interaction: Exchange & { id?: string };
  /** Its place among the exchanges, from 0. */
  position: number;
  prompt?: Prompt;
  answer?: Answer;
  parent?: Turn;
  /** It names its parent's reply or thread by id, repeats that answer or part of it, or only shares earlier messages. */
  link?: 'id' | 'answer' | 'history';
  /** Several, where conversations that begin alike part ways. */
  children: Turn[];
  /** For a tool that ran over MCP: the model's call that it carries out. Only `conversationsOf` sets it. */
  askedAs?: ToolCall;
  /** The messages that the earlier turns of its conversation have not shown. */
  newMessages: Message[];
}

/** Turns that each carry on from the last. A request that asks no model is a conversation of one turn. */
export type Conversation = [Turn, ...Turn[]];

type Strip = (request: Request) => Request;

/** A connection is replaced whole, so it is one turn: all that the user said on it, and the last answer. */
function readConnection(connection: Exchange, strip?: Strip): Pick<Turn, 'prompt' | 'answer'> {
  const turns = thread(callsIn(connection) ?? [], strip).filter(({ prompt }) => prompt);
  const [first, last] = [turns[0]?.prompt, turns.at(-1)];
  if (!first || !last?.prompt) return {};
  const messages = turns.flatMap(({ newMessages }) => newMessages);
  return { prompt: { ...last.prompt, messages, follows: first.follows }, answer: last.answer };
}

function readExchange({ request, response }: Exchange): Pick<Turn, 'prompt' | 'answer'> {
  const prompt = readPrompt(request);
  return { prompt, answer: prompt && readAnswer(response) };
}

/** A turn on its own, not threaded. */
export function readTurn(interaction: Exchange, position = 0, strip?: Strip): Turn {
  const { prompt, answer } = isConnection(interaction)
    ? readConnection(interaction, strip)
    : readExchange(strip ? { ...interaction, request: strip(interaction.request) } : interaction);
  return { interaction, position, prompt, answer, children: [], newMessages: prompt?.messages ?? [] };
}

/** A turn and all that carry on from it, parents first. */
export function withLaterTurns(turn: Turn, follows: (child: Turn) => boolean = () => true): Turn[] {
  const turns = [turn];
  for (const { children } of turns) turns.push(...children.filter(follows));
  return turns;
}

/** Whether a turn would be another request if its parent had been answered differently. */
export const needsAnswer = ({ link }: Turn): boolean => link === 'id' || link === 'answer';

export const toolUseOf = ({ interaction }: Turn): ToolUse | undefined =>
  readToolUse(interaction.request, interaction.response);

export const modelOf = ({ prompt, answer }: Turn): string | undefined => prompt?.model ?? answer?.model;

/** How much of an earlier turn's answer a prompt hands back. Agents often leave out its text or its spacing. */
function repeated({ messages }: Prompt, { prompt, answer }: Turn, at = prompt?.messages.length ?? 0) {
  const message = messages[at];
  if (message?.role !== 'assistant' || !answer) return undefined;
  const [whole, given] = [answer.text.replace(/\s+/g, ''), message.text.replace(/\s+/g, '')];
  const calls = new Set(answer.toolCalls.map(callText));
  if (!whole.includes(given) || !message.toolCalls.every((call) => calls.has(callText(call)))) return undefined;
  return whole === given && message.toolCalls.length === answer.toolCalls.length ? 'whole' : 'part';
}

/** Whether a prompt hands back an earlier turn's answer, wherever it has it. */
export const takesUpAnswer = (prompt: Prompt, earlier: Turn): boolean =>
  prompt.messages.some(
    ({ text, toolCalls }, at) =>
      (text || toolCalls.length > 0 || !earlier.answer?.text) && repeated(prompt, earlier, at),
  );

/** Turns share their messages, so each message's key is worked out once for the history before it. */
const lastKeys = new ItemMap<Message, { before: string; key: string }>();

/** A digest of the first message, of the first two, and so on. */
export function historyKeys({ provider, messages }: Prompt): string[] {
  let key = provider;
  return messages.map((message, index) => {
    const before = key;
    const last = lastKeys.get(message, index);
    if (last?.before === before) key = last.key;
    else {
      key = hash('sha256', `${before} ${message.role} ${messageText(message)}`, 'base64');
      lastKeys.set(message, { before, key }, index);
    }
    return key;
  });
}

/** Of earlier turns with one history: the one whose answer was taken up, not yet continued, with these instructions. */
function likeliest(earlier: readonly Turn[], prompt: Prompt): Turn | undefined {
  const score = (turn: Turn): number =>
    4 * ['part', 'whole'].indexOf(repeated(prompt, turn) ?? '') +
    2 * Number(turn.prompt?.system === prompt.system) +
    Number(turn.children.length === 0);
  const scores = earlier.map(score);
  return earlier[scores.lastIndexOf(scores.reduce((a, b) => Math.max(a, b), Number.NEGATIVE_INFINITY))];
}

function opensThread({ prompt, interaction: { response } }: Turn, thread: string): boolean {
  return !prompt && response.body.kind === 'json' && textAt(response.body.value, 'id') === thread;
}

/** A branch, and a turn after the request that only opened its thread, each begin a conversation of their own. */
const continues = (turn: Turn): boolean => turn.parent?.prompt !== undefined && turn.parent.children[0] === turn;

/** Links each call to a model with the exchange that it carries on from. Prompts are read from what `strip` leaves. */
export function thread(interactions: readonly Exchange[], strip?: Strip): Turn[] {
  return linked(interactions.map((interaction, position) => readTurn(interaction, position, strip)));
}

function linked(turns: Turn[]): Turn[] {
  const byHistory = new Map<string | undefined, Turn[]>();
  const byId = new Map<string, Turn>();
  const namedBy = ({ follows, thread: id }: Prompt, position: number): Turn | undefined =>
    byId.get(follows ?? '') ??
    (id ? (byId.get(id) ?? turns.slice(0, position).findLast((turn) => opensThread(turn, id))) : undefined);
  for (const turn of turns) {
    const { prompt, answer } = turn;
    if (!prompt) continue;
    const keys = historyKeys(prompt);
    const whole = keys.pop();
    const named = namedBy(prompt, turn.position);
    const parent = named ?? likeliest(byHistory.get(keys.findLast((key) => byHistory.has(key))) ?? [], prompt);
    if (parent) {
      const shared = named ? 0 : (parent.prompt?.messages.length ?? 0);
      const repeats = repeated(prompt, parent, shared);
      turn.parent = parent;
      turn.link = named ? 'id' : repeats ? 'answer' : 'history';
      parent.children.push(turn);
      if (continues(turn)) turn.newMessages = prompt.messages.slice(shared + (repeats ? 1 : 0));
    }
    if (whole) addToGroup(byHistory, whole, turn);
    for (const id of [prompt.thread, answer?.id]) if (id) byId.set(id, turn);
  }
  return turns;
}

/** By name and arguments alone, since a connection's calls all stand where it began. */
function withToolsAsked(turns: Turn[]): Turn[] {
  const made = turns.map(({ interaction }) => newToolCall(interaction.request));
  const asked = askedFor(
    made,
    turns.flatMap(({ answer }) => answer?.toolCalls ?? []),
  );
  for (const [index, turn] of turns.entries()) if (asked[index]) turn.askedAs = asked[index];
  return turns;
}

/** The conversations, in the order in which they began. */
export function conversationsOf(interactions: readonly Exchange[], read = readTurn): Conversation[] {
  return withToolsAsked(linked(interactions.map((interaction, position) => read(interaction, position))))
    .filter((turn) => !continues(turn))
    .map((first) => {
      const turns: Conversation = [first];
      for (let next = first.children[0]; next && continues(next); next = next.children[0]) turns.push(next);
      return turns;
    });
}

/** Which turn of its conversation a request is, from 1, if it asks a model. `earlier` gives what came before it. */
export function turnNumber(request: Request, earlier: () => readonly Exchange[]): number | undefined {
  const prompt = readPrompt(request);
  const asked = { request, response: NO_REPLY };
  let first = prompt?.follows || prompt?.thread ? thread([...earlier(), asked]).at(-1) : undefined;
  let number = 1;
  for (; first?.link === 'id' && first.parent?.prompt; first = first.parent) number++;
  const history = (first?.prompt ?? prompt)?.messages;
  return history && number + history.filter(({ role }) => role === 'assistant').length;
}
