import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, folder, ROOT, start } from '../support/cli.js';

const PYTHON = join(ROOT, '.cache/venv/pytest/bin/python');

const COUNTER = `import signal, time
seen = []
signal.signal(signal.SIGINT, lambda *_: seen.append(1))
print("ready", flush=True)
while not seen: time.sleep(0.01)
time.sleep(1)
print("interrupts:", len(seen))`;

/** Runs its arguments on a terminal, with stdin led elsewhere, and types Ctrl-C. */
const TERMINAL = `import os, pty, sys
pid, terminal = pty.fork()
if pid == 0:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.execv(sys.argv[1], sys.argv[1:])
lines = open(terminal)
lines.readline()
os.write(terminal, b"\\x03")
print(lines.readline())
os.waitpid(pid, 0)`;

test('one Ctrl-C reaches the command once, though stdin is not the terminal', async () => {
  const command = [process.execPath, BIN, 'run', '--', PYTHON, '-c', COUNTER];
  const { stdout } = await start(PYTHON, ['-c', TERMINAL, ...command], { cwd: folder() }).done;
  expect(stdout).toContain('interrupts: 1');
});
