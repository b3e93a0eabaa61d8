import { join } from 'node:path';
import { expect, test } from 'vitest';
import { load } from '../../bench/client.js';
import { atLeast, atMost } from '../../bench/goals.js';
import { answering, startOrigin } from '../../bench/origin.js';
import { hasSameBytes } from '../../bench/servers.js';
import { exchangeOf, exchangesOf } from '../../bench/workload.js';
import { folder, ROOT, start } from '../support/cli.js';

const bench = (...args) => start(process.execPath, [join(ROOT, 'bench/bench.js'), ...args]).done;

test('measures erdo-proxy and the limit, and gives no verdict against a peer that was left out', async () => {
  const rows = ['repeats', 'first', 'streams', 'start', 'record-stream'];
  const { status, stdout, stderr } = await bench(...rows, '--smoke', '--peers', 'none', '--work', folder());
  expect(status, stderr).toBe(0);
  expect(stdout.match(/^\| [^|]+ \| [\d,.]+ \| [\d,.]+ \|$/gm)).toHaveLength(rows.length + 1);
  expect(stdout).toMatch(/repeats \| limit \| [\d.]+× \| at least 0.75× \| (reached|\*\*not reached\*\*) \|/);
  expect(stdout).toContain('| 2 KB requests, repeats | mitmproxy | – | at least 12× | not measured |');
});

test('refuses an unknown row, and to publish a partial run', async () => {
  expect(await bench('speed')).toMatchObject({ status: 2, stderr: expect.stringContaining('no row "speed"') });
  expect(await bench('start', '--write')).toMatchObject({ status: 2, stderr: expect.stringContaining('whole run') });
});

test.each(['short', 'stream'])('one wrong %s reply among right ones stops the benchmark', async (kind) => {
  const exchanges = exchangesOf(kind, 20);
  const wrong = { ...exchangeOf(kind, 99), request: exchanges[17].request };
  const origin = await startOrigin(answering(exchanges.with(17, wrong)));
  const server = { name: 'the origin', port: origin.port, isRight: hasSameBytes };
  expect(await load(server, exchanges.slice(0, 17))).toMatchObject({ sent: 17 });
  await expect(load(server, exchanges)).rejects.toThrow('the origin gave a wrong reply');
  origin.stop();
});

test('the workload has the sizes that the rows name, and no request twice', () => {
  const kilobytes = (kind) => Buffer.byteLength(exchangeOf(kind, 5).request) / 1000;
  expect(kilobytes('short')).toBeCloseTo(2, 0);
  expect(kilobytes('long')).toBeCloseTo(100, -1);
  expect(exchangeOf('stream', 5).events).toHaveLength(200);
  expect(new Set(exchangesOf('short', 500).map(({ request }) => request)).size).toBe(500);
});

test('a verdict follows the ratio', () => {
  const verdicts = [atLeast(2, 19, 10), atLeast(2, 21, 10), atMost(2, 19, 10), atMost(2, 21, 10)];
  expect(verdicts.map(({ reached }) => reached)).toEqual([false, true, true, false]);
});

test('records a conversation under both commands, and looks its last turn up', async () => {
  const rows = ['conversation', 'conversation-lookup'];
  const { status, stdout, stderr } = await bench(...rows, '--smoke', '--peers', 'none', '--work', folder());
  expect(status, stderr).toBe(0);
  expect(
    stdout.match(/ turns[^|]*\|.*\| at most (1\.5×|300 MB|3×) \| (reached|\*\*not reached\*\*) \|$/gm),
  ).toHaveLength(6);
});
