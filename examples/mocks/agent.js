// A small tool loop. It leans on the SDK's retries and handles nothing else, which `erdo-proxy chaos` shows.
import OpenAI from 'openai';

const client = new OpenAI({ apiKey: process.env.OPENAI_API_KEY ?? 'dummy', timeout: 2000 });
const parameters = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
const tools = [{ type: 'function', function: { name: 'get_weather', parameters } }];
const messages = [{ role: 'user', content: 'Do I need a coat in Oslo?' }];

async function getWeather({ city }) {
  const reply = await fetch(`https://weather.example/v1/cities/${encodeURIComponent(city)}`);
  if (!reply.ok) throw new Error(`The weather service answered ${reply.status}.`);
  return reply.json();
}

for (;;) {
  const { choices } = await client.chat.completions.create({ model: 'gpt-5-mini', messages, tools });
  const { message } = choices[0];
  if (!message.tool_calls) {
    console.log(message.content);
    break;
  }
  messages.push(message);
  for (const call of message.tool_calls) {
    const weather = await getWeather(JSON.parse(call.function.arguments));
    messages.push({ role: 'tool', tool_call_id: call.id, content: JSON.stringify(weather) });
  }
}
