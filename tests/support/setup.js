// No test, and no process that it starts, inherits the machine's CI flag, proxy, trust settings or secrets.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll } from 'vitest';

const INHERITED = /^(CI|GITHUB_.*|ERDO_.*|NODE_OPTIONS|JAVA_TOOL_OPTIONS|PYTHONPATH|VIRTUAL_ENV|FORCE_COLOR)$/;
const NETWORK_OR_SECRET = /_PROXY$|CERT|CA_?(BUNDLE|INFO)|SSL|KEY|TOKEN|SECRET|PASSWORD|^(OPENAI|ANTHROPIC|AWS)_/i;

for (const name of Object.keys(process.env)) {
  if (INHERITED.test(name) || NETWORK_OR_SECRET.test(name)) delete process.env[name];
}

const state = mkdtempSync(join(tmpdir(), 'erdo-state-'));
process.env.XDG_STATE_HOME = state;
process.env.NO_COLOR = '1';
afterAll(() => rmSync(state, { recursive: true, force: true }));

fc.configureGlobal({ seed: 20_261_225, numRuns: 200 });
