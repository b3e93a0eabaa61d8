// Chat requests and replies, the same on every run. Exchange `index` of a kind never depends on how many there are.
export const HOST = 'api.example.test';
export const PATH = '/v1/chat/completions';

const WORDS = `the of and to a in that is for it with as was on be at by this have from or not but what all were when we
  there can an your which their if will each about how up out them then many some would into has more could than first
  been customer invoice refund order shipment account balance quarterly report warehouse delayed payment subscription
  renewal discount policy support request summary revenue forecast region product catalogue inventory supplier contract
  approved pending cancelled explain compare estimate confirm schedule deadline meeting analysis dashboard metric growth
  decline average yesterday Tuesday March Berlin Lisbon don’t it’s café 14 250 2031 $49.90 12%`.split(/\s+/);
const NOUNS = WORDS.filter((word) => /^[a-z]{6,}$/.test(word));

/** Makes up text from a seed. */
export class Writer {
  constructor(seed) {
    this.state = Math.imul(seed + 1, 0x9e3779b1);
  }

  below(bound) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * bound);
  }

  pick(list) {
    return list[this.below(list.length)];
  }

  fill(length, piece) {
    let text = '';
    while (text.length < length) text += piece();
    return text.trimEnd();
  }

  prose(length) {
    return this.fill(length, () => {
      const sentence = Array.from({ length: 5 + this.below(10) }, () => this.pick(WORDS)).join(' ');
      return sentence[0].toUpperCase() + sentence.slice(1) + this.pick(['. ', '. ', ', too. ', '? ', ':\n', '.\n\n']);
    });
  }

  code(length) {
    return this.fill(length, () => {
      const [a, b, c] = [this.pick(NOUNS), this.pick(NOUNS), this.pick(NOUNS)];
      return `def load_${a}(${b}: str, limit=${this.below(500)}) -> dict:\n    """${this.prose(40)}"""
    rows = client.get(f"https://example.com/api/v2/${a}/{${b}}?sort=${c}&page=1")
    return {"${c}": [row.${b}_total for row in rows if row.${c} > 0]}\n\n`;
    });
  }

  rows(length) {
    const row = () => ({
      id: this.below(1e6),
      [this.pick(NOUNS)]: this.below(1e5) / 100,
      url: `https://example.com/${this.pick(NOUNS)}/${this.below(1e4)}`,
      note: this.prose(60),
    });
    return JSON.stringify(Array.from({ length: Math.round(length / 175) }, row));
  }

  tool(number) {
    const properties = {
      [this.pick(NOUNS)]: { type: 'string', description: this.prose(25) },
      limit: { type: 'integer', minimum: 1 },
    };
    const parameters = { type: 'object', properties, required: ['limit'] };
    const name = `find_${this.pick(NOUNS)}_${number}`;
    return { type: 'function', function: { name, description: this.prose(50), parameters } };
  }
}

/** One of eight agents, each with its own instructions and tools. */
function agentFor(index, promptLength, toolCount) {
  const writer = new Writer(-2 - (index % 8));
  const tools = Array.from({ length: toolCount }, (_, number) => writer.tool(number));
  return { system: { role: 'system', content: writer.prose(promptLength) }, tools };
}

function toolRound(writer, { function: { name } }, content) {
  const id = `call_${writer.below(2 ** 30).toString(36)}`;
  const call = { id, type: 'function', function: { name, arguments: `{"limit":${writer.below(50)}}` } };
  return [
    { role: 'assistant', content: null, tool_calls: [call] },
    { role: 'tool', tool_call_id: id, content },
  ];
}

/** About 2 KB. */
function shortChat(writer, index) {
  const { system, tools } = agentFor(index, 380, 2);
  const turns = [
    { role: 'user', content: writer.prose(200) },
    { role: 'assistant', content: writer.prose(200) },
  ];
  return { messages: [system, ...turns], tools };
}

/** About 100 KB: a third each of prose, source code and JSON, none of it shared with another request. */
function longChat(writer, index) {
  const { system, tools } = agentFor(index, 3000, 10);
  const turns = Array.from({ length: 10 }, () => [
    { role: 'user', content: writer.prose(2850) },
    ...toolRound(writer, writer.pick(tools), writer.code(2800)),
    ...toolRound(writer, writer.pick(tools), writer.rows(2700)),
  ]);
  return { messages: [system, ...turns.flat()], tools };
}

const envelope = (index, object) => ({ id: `chatcmpl-${index}`, object, created: 1767225600, model: 'gpt-5-mini' });

export function completion(index, content) {
  const choices = [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }];
  const usage = { prompt_tokens: 480, completion_tokens: 90, total_tokens: 570 };
  return JSON.stringify({ ...envelope(index, 'chat.completion'), choices, usage });
}

export const STREAM_EVENTS = 200;
export const DELTA_LENGTH = 4;

function streamOf(index, answer) {
  const event = (delta, finish_reason = null) =>
    JSON.stringify({ ...envelope(index, 'chat.completion.chunk'), choices: [{ index: 0, delta, finish_reason }] });
  const deltas = answer.match(new RegExp(`.{${DELTA_LENGTH}}`, 'gs')).map((content) => event({ content }));
  const events = [event({ role: 'assistant', content: '' }), ...deltas, event({}, 'stop'), '[DONE]'];
  return events.map((data) => `data: ${data}\n\n`);
}

/** `kind` is short, long or stream. `question` and `answer` are for aimock, which stores no more than those. */
export function exchangeOf(kind, index) {
  const writer = new Writer(index);
  const { messages, tools } = (kind === 'long' ? longChat : shortChat)(writer, index);
  const question = `Ticket ${index}: ${writer.prose(120)}`;
  const stream = kind === 'stream';
  const body = { model: 'gpt-5-mini', messages: [...messages, { role: 'user', content: question }], tools, stream };
  const request = JSON.stringify({ ...body, temperature: 0.2 });
  const answer = stream ? writer.prose(900).slice(0, (STREAM_EVENTS - 3) * DELTA_LENGTH) : writer.prose(400);
  const events = stream ? streamOf(index, answer) : undefined;
  const type = stream ? 'text/event-stream' : 'application/json';
  return { request, question, answer, events, type, reply: events?.join('') ?? completion(index, answer) };
}

export function exchangesOf(kind, count, from = 0) {
  return Array.from({ length: count }, (_, index) => exchangeOf(kind, from + index));
}
