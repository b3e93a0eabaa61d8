// An ordinary tool-using agent. Nothing in it knows about the proxy.
import OpenAI from 'openai';

const ORDERS = { 'A-1042': { item: 'desk lamp', status: 'shipped', parcel: 'P-77' } };
const PARCELS = { 'P-77': { location: 'Leeds depot', due: 'Thursday' } };

function lookUpTool(name, description, table) {
  const parameters = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
  const lookUp = ({ id }) => {
    console.log(`  ${name}(${id})`);
    return table[id] ?? { error: 'not found' };
  };
  return { type: 'function', function: { name, description, parameters, parse: JSON.parse, function: lookUp } };
}

const run = new OpenAI().chat.completions.runTools({
  model: 'gpt-5-mini',
  stream: true,
  messages: [
    { role: 'system', content: 'You answer questions about orders.\nUse the tools, and be brief.' },
    { role: 'user', content: process.argv[2] ?? 'Where is my order A-1042?' },
  ],
  tools: [
    lookUpTool('find_order', 'Look up an order.', ORDERS),
    lookUpTool('track_parcel', 'Locate a parcel.', PARCELS),
  ],
});

try {
  console.log(`  ${await run.finalContent()}`);
} catch (error) {
  console.error(`The agent failed: ${error.message}`);
  process.exitCode = 1;
}
