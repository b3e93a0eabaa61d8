// Runs the scheduled refresh of docs/tasks/ci.md, as it is written there.
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { shellWord } from '../../../src/base/text.js';
import { HOSTS, replyTo } from '../../fixtures/review/stand-in.js';
import { BIN, erdo, folder, ROOT, start } from '../../support/cli.js';
import { startOrigin } from '../../support/origin.js';
import { commitAll, git } from '../recordings.js';

const [, WORKFLOW] = /## Catching drift.*?```yaml\n(.*?)```/s.exec(
  readFileSync(join(ROOT, 'docs/tasks/ci.md'), 'utf8'),
);
const STEPS = parse(WORKFLOW).jobs.drift.steps.filter(({ run }) => run?.includes('erdo-proxy'));
const AGENT = [process.execPath, join(ROOT, 'tests/fixtures/review/agent.js'), 'refund', 'delivery'];

test.skipIf(process.platform === 'win32')(
  'the scheduled refresh passes when answers are reworded, and fails when the agent acts differently',
  async () => {
    let edit = (text) => text;
    const origin = await startOrigin(
      (req, res, body) => {
        res.setHeader('content-type', 'application/json');
        res.end(edit(JSON.stringify(replyTo(req.url, body.length > 0 ? JSON.parse(body) : undefined))));
      },
      { hosts: HOSTS },
    );
    const cwd = folder({
      'package.json': JSON.stringify({ scripts: { test: AGENT.map(shellWord).join(' ') } }),
      'erdo-proxy.yaml': JSON.stringify({
        'upstream-ca': origin.caFile,
        'connect-to': HOSTS.map((host) => `${host}=127.0.0.1:${origin.port}`),
      }),
    });
    mkdirSync(join(cwd, 'bin'));
    symlinkSync(BIN, join(cwd, 'bin/erdo-proxy'));
    expect((await erdo(['run', '--', ...AGENT], { cwd })).status).toBe(0);
    commitAll(cwd);

    const job = async () => {
      git(cwd, 'checkout', '.');
      const summary = join(folder({ 'summary.md': '' }), 'summary.md');
      const PATH = join(cwd, 'bin') + delimiter + process.env.PATH;
      const env = { PATH, CI: 'true', GITHUB_STEP_SUMMARY: summary };
      const statuses = [];
      for (const { run } of STEPS) statuses.push((await start('sh', ['-ec', run], { cwd, env }).done).status);
      return { statuses, summary: readFileSync(summary, 'utf8') };
    };

    edit = (text) => text.replace('should reach you', 'will arrive').replace('refunded in full', 'paid back');
    expect(await job()).toEqual({
      statuses: [0, 0],
      summary: expect.stringMatching(/Behaviour did not change.*<ins>will arrive<\/ins>/s),
    });
    expect((await erdo(['diff', '--exit-code'], { cwd })).status).toBe(1);

    edit = (text) => text.replace('Can a duplicate charge be refunded?', 'Can I close the account?');
    expect(await job()).toEqual({
      statuses: [0, 1],
      summary: expect.stringMatching(/#### Behaviour.*argument ask_policy\.question.*close the account/s),
    });
    const exitOn = async (kinds) => (await erdo(['diff', '--exit-on', kinds], { cwd })).status;
    expect([await exitOn('errors,shape'), await exitOn('errors,arguments'), await exitOn('words')]).toEqual([0, 1, 2]);
  },
  90_000,
);
