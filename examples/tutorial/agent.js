import OpenAI from 'openai';

const reply = await new OpenAI().chat.completions.create({
  model: 'gpt-5-mini',
  messages: [
    { role: 'system', content: 'You work for a lamp shop. Be brief.' },
    { role: 'user', content: 'My lamp arrived broken.' },
  ],
});
console.log(reply.choices[0].message.content);
