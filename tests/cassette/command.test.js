import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { erdo, folder } from '../support/cli.js';
import { chatChunk } from './samples.js';

const CLIENT = `
for (const path of ['/json', '/stream', '/file']) {
  const response = await fetch(process.argv[2] + path);
  const bytes = Buffer.from(await response.arrayBuffer());
  console.log(response.headers.get('content-disposition'), path === '/file' ? bytes.toString('hex') : bytes.toString());
}`;

const REPLIES = {
  '/json': [{ 'content-type': 'application/json' }, '{ "w" : "né" }'],
  '/stream': [
    { 'content-type': 'text/event-stream' },
    ['It', ' is', ' due'].map((content) => chatChunk({ content })).join(''),
  ],
  '/file': [{ 'content-disposition': 'inline; filename="a.bin"' }, Buffer.alloc(300, 0xff)],
};

test('what is recorded replays, also after hand edits and a save with CRLF', async () => {
  const origin = createServer(({ url }, response) => response.writeHead(200, REPLIES[url][0]).end(REPLIES[url][1]));
  await new Promise((resolve) => origin.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => origin.close());
  const cwd = folder({ 'client.mjs': CLIENT });
  const run = (...flags) =>
    erdo(['run', ...flags, '--', process.execPath, 'client.mjs', `http://127.0.0.1:${origin.address().port}`], { cwd });
  const recorded = await run();
  expect(recorded).toMatchObject({ status: 0, stdout: expect.stringContaining('"né"') });

  const file = join(cwd, 'cassettes/default.yaml');
  const text = readFileSync(file, 'utf8');
  writeFileSync(file, text.replace('"né"', '"déjà né"').replace('It is due', 'It is overdue').replaceAll('\n', '\r\n'));
  const stdout = recorded.stdout.replace('"né"', '"déjà né"').replace('" due"', '" overdue"');
  expect(await run('--offline')).toMatchObject({ status: 0, stdout });
});
