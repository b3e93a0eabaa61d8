import { expect, test } from 'vitest';
import { erdo, folder } from '../support/cli.js';

const ARGUMENTS = ['--', '--api-key', 'canary', "it's one word", ''];

test("the plug-ins' advice is whole, though a secret was taken out of the command", async () => {
  const code = 'console.log(JSON.parse(process.env.ERDO_PROXY_PER_TEST).refresh)';
  const flags = ['--per-test', '--dir', 'my tapes'];
  const { stdout } = await erdo(['run', ...flags, '--', process.execPath, '-e', code, ...ARGUMENTS], { cwd: folder() });
  expect(stdout).toBe("erdo-proxy run --refresh --per-test --dir 'my tapes' --\n");
});

test.each([
  ['a miss', `fetch('http://api.example.test/')`, `--api-key erdo-redacted 'it'\\''s one word' ''`],
  ['no request', '0', 'made no request'],
])("after %s, chaos shows none of the command's secrets", async (_, code, advice) => {
  const { stderr } = await erdo(['chaos', '--', process.execPath, '-e', code, ...ARGUMENTS], { cwd: folder() });
  expect(stderr).toContain(advice);
  expect(stderr).not.toContain('canary');
});
