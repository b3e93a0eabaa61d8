// One long conversation of a coding agent, in which each request holds all the turns before it.
import { check, headOf } from './client.js';
import { hasSameBytes } from './servers.js';
import { completion, PATH, Writer } from './workload.js';

const CACHE_MARK = { cache_control: { type: 'ephemeral' } };

/** What the model says and calls in a turn, and what the tool returns. `folder` is the project's. */
function turnOf(number, folder) {
  const writer = new Writer(7e6 + number);
  const input = { path: `${folder}/src/module_${writer.below(400)}.py` };
  const result = [writer.prose(200), writer.code(150), writer.rows(175)][number % 3];
  return { id: `call_${writer.below(2 ** 30).toString(36)}`, said: writer.prose(40), input, result };
}

const SHAPES = {
  openai: {
    path: PATH,
    head: (system, tools) => ({ model: 'gpt-5-mini', tools, messages: [{ role: 'system', content: system }] }),
    task: (content) => ({ role: 'user', content }),
    asks: ({ id, said, input }) => ({
      role: 'assistant',
      content: said,
      tool_calls: [{ id, type: 'function', function: { name: 'read', arguments: JSON.stringify(input) } }],
    }),
    returns: ({ id, result }) => ({ role: 'tool', tool_call_id: id, content: result }),
    marked: (message) => message,
    reply(number, message) {
      const choices = [{ index: 0, message, finish_reason: 'tool_calls' }];
      return { ...JSON.parse(completion(number, '')), choices };
    },
  },
  anthropic: {
    path: '/v1/messages',
    head: (text, tools) => ({
      model: 'claude-sonnet-4-5',
      max_tokens: 4096,
      system: [{ type: 'text', text, ...CACHE_MARK }],
      tools: tools.map(({ function: { parameters, ...tool } }) => ({ ...tool, input_schema: parameters })),
      messages: [],
    }),
    task: (text) => ({ role: 'user', content: [{ type: 'text', text }] }),
    asks: ({ id, said, input }) => ({
      role: 'assistant',
      content: [
        { type: 'text', text: said },
        { type: 'tool_use', id, name: 'read', input },
      ],
    }),
    returns: ({ id, result }) => ({
      role: 'user',
      content: [{ type: 'tool_result', tool_use_id: id, content: result }],
    }),
    // The mark moves to the newest message in each turn.
    marked: ({ role, content: [block] }) => ({ role, content: [{ ...block, ...CACHE_MARK }] }),
    reply(number, message) {
      const usage = { input_tokens: 480, output_tokens: 90 };
      return { id: `msg_${number}`, type: 'message', ...message, stop_reason: 'tool_use', usage };
    },
  },
};

/** Each turn's `reply`, and `request()`, which makes its body: all of them at once would fill the memory. */
export function conversationOf(shapeName, turns, folder) {
  const shape = SHAPES[shapeName];
  const writer = new Writer(-100);
  const tools = Array.from({ length: 10 }, (_, number) => writer.tool(number));
  const head = shape.head(writer.prose(3000), tools);
  const opening = JSON.stringify(head).slice(0, -']}'.length) + (head.messages.length > 0 ? ',' : '');
  const pieces = [Buffer.from(opening)];
  let [history, size, last] = [undefined, pieces[0].length, shape.task(writer.prose(300))];
  return Array.from({ length: turns }, (_, number) => {
    const turn = turnOf(number, folder);
    const [before, ending] = [size, Buffer.from(`${JSON.stringify(shape.marked(last))}]}`)];
    pieces.push(Buffer.from(`${JSON.stringify(last)},${JSON.stringify(shape.asks(turn))},`));
    [size, last] = [size + pieces.at(-1).length, shape.returns(turn)];
    const request = () => {
      history ??= Buffer.concat(pieces);
      return Buffer.concat([history.subarray(0, before), ending]);
    };
    const reply = JSON.stringify(shape.reply(number, shape.asks(turn)));
    return { path: shape.path, size: before + ending.length, request, type: 'application/json', reply };
  });
}

export function ask(connection, { path }, body) {
  connection.socket.write(headOf(path, body));
  return connection.ask(body);
}

export async function converse(connection, turns) {
  const server = { name: 'erdo-proxy', isRight: hasSameBytes };
  for (const turn of turns) check(server, turn, await ask(connection, turn, turn.request()));
}
