// Mocked, so these need no key; drop `mocks` to record instead.
import assert from 'node:assert';
import { assertToolCalled, jsonPathEquals } from 'erdo-proxy';
import OpenAI from 'openai';

const client = new OpenAI();

async function ask(content: string) {
  const { choices } = await client.chat.completions.create({
    model: 'gpt-5-mini',
    messages: [{ role: 'user', content }],
  });
  return choices[0]?.message.content;
}

export async function agent_test_looks_up_the_order() {
  await ask('Where is order A-17?');
  await assertToolCalled('find_order', { id: 'A-17' });
}
agent_test_looks_up_the_order.options = { mocks: 'mocks.yaml' };

export async function agent_test_labels() {
  assert(jsonPathEquals(await ask('Label as JSON: I was charged twice.'), 'labels[0]', 'billing'));
}
agent_test_labels.options = {
  mocks: { 'llm.message': { status: 'success', output: { content: '{"labels": ["billing"]}' } } },
};
