import { fromPlain, toPlain } from '../base/json/value.js';
import { sum } from '../base/lists.js';
import type { Exchange, Reply, Request } from '../traffic/http/types.js';
import { withoutLongHistory } from '../traffic/match/history.js';
import { askedFor, newToolCall } from '../traffic/providers/mcp/tool-use.js';
import { AnswerReader } from '../traffic/providers/polls.js';
import { readPrompt } from '../traffic/providers/read.js';
import type { ToolCall } from '../traffic/providers/types.js';
import type { Call, PlainCall } from './outcome.js';

export type ModelFacts = Pick<Call, 'provider' | 'model' | 'inputTokens' | 'outputTokens' | 'toolCalls' | 'tool'>;

const plainCall = ({ name, arguments: given }: ToolCall) => ({ name, arguments: toPlain(given) });
const jsonCall = ({ name, arguments: given }: PlainCall) => ({ name, arguments: fromPlain(given) });

export function modelFacts(answers: AnswerReader, request: Request, reply?: Reply): ModelFacts {
  const prompt = readPrompt(withoutLongHistory(request));
  const answer = reply && answers.read(request, prompt, reply);
  if (!prompt && !answer) {
    const call = newToolCall(request);
    return call ? { tool: plainCall(call) } : {};
  }
  const toolCalls = answer?.toolCalls.map(plainCall);
  return {
    provider: prompt?.provider,
    model: prompt?.model ?? answer?.model,
    inputTokens: answer?.usage?.input,
    outputTokens: answer?.usage?.output,
    ...(toolCalls?.length ? { toolCalls } : {}),
  };
}

/** Input and output together, as far as the replies report them. */
export function tokensOf(exchanges: readonly Exchange[]): number {
  const answers = new AnswerReader();
  return sum(exchanges, ({ request, response }) => {
    const usage = answers.read(request, readPrompt(withoutLongHistory(request)), response)?.usage;
    return usage && usage.input + usage.output;
  });
}

/** Counts each tool that ran over MCP among the `toolCalls`, unless a model's call stands for it there. */
export function withMcpToolCalls(calls: Call[]): Call[] {
  if (!calls.some(({ tool }) => tool)) return calls;
  const made = calls.map(({ tool }) => tool && jsonCall(tool));
  const asked = askedFor(
    made,
    calls.flatMap(({ toolCalls = [] }) => toolCalls.map(jsonCall)),
  );
  return calls.map((call, index) => (call.tool && !asked[index] ? { ...call, toolCalls: [call.tool] } : call));
}
