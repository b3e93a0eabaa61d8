// What the demo's stand-in answers: two tool calls and then a sentence, streamed as OpenAI streams a chat.
import { setTimeout as sleep } from 'node:timers/promises';

/** Made-up delays that play the part of a model's. */
export const FIRST_TOKEN_MS = 800;
export const TOKEN_MS = 25;

function toolCall(name, id) {
  const opening = { index: 0, id: `call_${name}`, type: 'function', function: { name, arguments: '' } };
  const pieces = ['{"id":', `"${id}"`, '}'].map((text) => ({ index: 0, function: { arguments: text } }));
  return { deltas: [opening, ...pieces].map((call) => ({ tool_calls: [call] })), finish: 'tool_calls' };
}

function nextTurn(messages) {
  const [order, parcel] = messages.filter(({ role }) => role === 'tool').map(({ content }) => JSON.parse(content));
  if (!order) return toolCall('find_order', /A-\d+/.exec(messages.at(-1).content)?.[0]);
  if (!parcel) return toolCall('track_parcel', order.parcel);
  const answer = `Your ${order.item} is at the ${parcel.location} and is due on ${parcel.due}.`;
  return { deltas: answer.split(/(?= )/).map((content) => ({ content })), finish: 'stop' };
}

export async function answer({ messages }, res) {
  const { deltas, finish } = nextTurn(messages);
  const head = { id: `chatcmpl-${messages.length}`, object: 'chat.completion.chunk', model: 'local-stand-in' };
  const send = (delta, finish_reason = null) =>
    res.write(`data: ${JSON.stringify({ ...head, choices: [{ index: 0, delta, finish_reason }] })}\n\n`);

  await sleep(FIRST_TOKEN_MS);
  res.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const delta of [{ role: 'assistant' }, ...deltas]) {
    send(delta);
    await sleep(TOKEN_MS);
  }
  send({}, finish);
  res.end('data: [DONE]\n\n');
}
