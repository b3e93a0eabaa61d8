import { expect, test } from 'vitest';
import { erdo, everythingIn, folder } from '../support/cli.js';
import { startOrigin } from '../support/origin.js';

const SECRET = 'canary-7Hq1Zr-b3Nc';

/** Gives the secret in its first prompt and uses it as a key `GAP` calls later. Then the proxy is killed. */
const AGENT = `
  const { ORIGIN, GAP, NEW_KEYS } = process.env;
  const post = async (body, headers) => (await fetch(ORIGIN + '/chat', { method: 'POST', body, headers })).text();
  await post('Remember ${SECRET} for me.');
  for (let call = 0; call < Number(GAP); call++)
    await post('call ' + call, NEW_KEYS ? { 'x-api-key': 'one-call-key-Qx' + call } : {});
  await post('now', { 'x-api-key': '${SECRET}' });
  for (let call = 0; NEW_KEYS && call < 8; call++) await post('later ' + call);
  process.kill(process.ppid, 'SIGKILL');
`;

test.each([
  ['soon', { GAP: '2' }, 4],
  ['long after', { GAP: '100' }, 102],
  ['after a new key in every call', { GAP: '100', NEW_KEYS: 'yes' }, 110],
])('a value that proves to be a secret %s leaves the journal, and is not recovered', async (_, variables, calls) => {
  const origin = await startOrigin((_request, response) => response.end('ok'), { secure: false });
  const cwd = folder();
  const run = (script, env) => erdo(['run', '--', process.execPath, '--input-type=module', '-e', script], { cwd, env });
  await run(AGENT, { ORIGIN: origin.url, ...variables });
  expect(everythingIn(cwd)).toContain('Remember erdo-redacted for me.');
  expect((await run('')).stderr).toContain(`Recovered ${calls} recordings`);
  expect(everythingIn(cwd)).toContain('Remember erdo-redacted for me.');
  expect(everythingIn(cwd)).not.toContain(SECRET);
});
