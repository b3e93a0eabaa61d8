import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { folder, ROOT, start } from '../support/cli.js';
import { openProxy } from '../support/in-process.js';
import { startOrigin } from '../support/origin.js';
import { API, recorded } from '../support/proxy.js';

const echoing = () => startOrigin((req, res, body) => res.end(`<${req.url} ${body.length}>`));
const post = (path, body) =>
  `POST ${path} HTTP/1.1\r\nhost: api.example.test\r\ncontent-length: ${body.length}\r\n\r\n${body}`;

/** The proxy finds all that `send` wrote at once, as it does under load. */
async function whilePaused({ child }, send) {
  child.kill('SIGSTOP');
  try {
    send();
    await sleep(50);
  } finally {
    child.kill('SIGCONT');
  }
}

test('requests that arrive together each get their own reply', async () => {
  const paths = Array.from({ length: 8 }, (_, index) => `/${index}`);
  const proxy = await recorded(await echoing(), (client) => Promise.all(paths.map((path) => client.send(API + path))));
  const agents = await Promise.all(paths.map(() => proxy.connection(API)));
  const askAll = () => Promise.all(paths.map((path, index) => proxy.send(API + path, { agent: agents[index] })));
  await askAll();
  let replies;
  await whilePaused(proxy, () => (replies = askAll()));
  expect((await replies).map((reply) => reply.text)).toEqual(paths.map((path) => `<${path} 0>`));
});

test('a client that closes its side after its one request gets the reply', async () => {
  const proxy = await recorded(await echoing(), (client) => client.send(`${API}/a`, { body: 'hi' }));
  const socket = await proxy.secure(API);
  await whilePaused(proxy, () => socket.end(post('/a', 'hi')));
  expect(await text(socket)).toContain('</a 2>');
});

test('a large request does not pass a small one, and both come before the end of their run', async () => {
  const proxy = await openProxy({ upstream: () => ({ body: 'ok' }) });
  const bodies = { first: 'a', small: 'b', large: 'c '.repeat(20_000) };
  const send = (client, name) => client.send(`${API}/${name}`, { body: bodies[name] });
  await proxy.run(async (client) => {
    for (const name of Object.keys(bodies)) await send(client, name);
  });
  const run = await proxy.start();
  await send(run, 'first');
  const waiting = [send(run, 'small'), send(run, 'large')];
  const { calls } = await run.end();
  await Promise.all(waiting);
  expect(calls.map(({ url, action }) => [url, action])).toEqual(
    Object.keys(bodies).map((name) => [`${API}/${name}`, 'replayed']),
  );
});

test('a proxy inside a test’s process answers while the timers are faked', async () => {
  const source = `
    const { Agent, get } = require('node:http');
    const { text } = require('node:stream/consumers');
    require('node:test').mock.timers.enable({ apis: ['setImmediate'] });
    require('node:module').syncBuiltinESMExports();
    const { startProxy } = require(${JSON.stringify(join(ROOT, 'dist/index.cjs'))});
    setTimeout(() => process.exit(3), 20_000);
    startProxy({ mode: 'manual' }).then(async (proxy) => {
      const { port } = new URL(proxy.url);
      const options = { host: '127.0.0.1', port, path: 'http://api.example.test/a', agent: new Agent({ keepAlive: true }) };
      for (let call = 0; call < 3; call++) console.log(await text(await new Promise((done) => get(options, done))));
      process.exit(0);
    });`;
  const cwd = folder({ 'a.cjs': source });
  const { status, stdout, stderr } = await start(process.execPath, ['a.cjs'], { cwd }).done;
  expect(status, stderr).toBe(0);
  expect(stdout.match(/No mock answers/g)).toHaveLength(3);
});
