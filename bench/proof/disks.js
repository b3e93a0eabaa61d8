import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, chownSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BIN, times, withRig } from './rig.js';

const NOBODY = 65_534;

/** A folder with one stored recording, and an origin whose reply to `/NAME/LINES` has that many lines. */
async function prepare(rig, dir) {
  const setting = { asked: [], replies: new Map(), cassette: () => readFileSync(join(dir, 'default.yaml'), 'utf8') };
  setting.flags = await rig.origin(({ url }, res) => {
    setting.asked.push(url);
    res.end(times(Number(url.split('/')[2]), (line) => `line ${line} of ${url}\n`).join(''));
  });
  setting.ask = async ({ send }, path) => {
    const { status, text } = await send(path);
    if (status === 200) setting.replies.set(path, text);
    return text;
  };
  const proxy = await rig.proxy(dir, setting.flags);
  await proxy.run(async (client) => {
    for (let number = 0; number < 20; number++) await setting.ask(client, `/stored${number}/50`);
  });
  await proxy.stop();
  return { ...setting, before: setting.cassette() };
}

/** The disk fills in the middle of a run, so the journal has the recording and the cassette cannot be written. */
export const fullDisk = () =>
  withRig(async (rig) => {
    const dir = rig.folder();
    const mount = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=512k', 'tmpfs', dir], { encoding: 'utf8' });
    if (mount.status !== 0) return { skipped: `cannot mount a tmpfs: ${mount.error?.message ?? mount.stderr.trim()}` };
    rig.cleanUps.push(() => execFileSync('umount', [dir]));
    const { flags, ask, asked, replies, cassette, before } = await prepare(rig, dir);
    const proxy = await rig.proxy(dir, flags);
    const filler = join(dir, 'filler');
    const { ok, errors } = await proxy.run(async (client) => {
      await ask(client, '/paid/5');
      assert.throws(() => writeFileSync(filler, Buffer.alloc(2 ** 20)), /ENOSPC/);
    });
    assert.equal(ok, false);
    assert.match(errors.join(), /default\.yaml: cannot write this: the disk is full.*The next start recovers/);
    await proxy.run(async (client) => assert.match(await ask(client, '/unpaid/5'), /the disk is full/));
    assert.ok(!asked.includes('/unpaid/5'), 'a request went upstream with nowhere to keep its reply');
    assert.equal(await proxy.stop(), 1);
    assert.equal(cassette(), before);
    rmSync(filler);
    assert.deepEqual(await rig.notReplayed(dir, replies), []);
    return { replayed: replies.size };
  });

/** As a full disk, where nothing may be mounted: the journal fits under the limit and the cassette does not. */
export const fileSizeLimit = () =>
  withRig(async (rig) => {
    const dir = rig.folder();
    const { flags, ask, replies, cassette, before } = await prepare(rig, dir);
    const proxy = await rig.proxy(dir, flags, { launcher: ['sh', '-c', 'ulimit -f 16 && exec "$@"', 'sh'] });
    const { errors } = await proxy.run((client) => ask(client, '/paid/5'));
    assert.match(errors.join(), /default\.yaml: cannot write this: the file size limit.*The next start recovers/);
    assert.equal(await proxy.stop(), 1);
    assert.equal(cassette(), before);
    assert.deepEqual(readdirSync(dir).sort(), ['.erdo', 'default.yaml']);
    assert.deepEqual(await rig.notReplayed(dir, replies), []);
    return { replayed: replies.size };
  });

/** Permissions do not bind root, so root runs the proxy as nobody. */
export const readOnlyFolder = () =>
  withRig(async (rig) => {
    const uid = process.getuid() === 0 ? NOBODY : undefined;
    if (spawnSync(process.execPath, [BIN, '--version'], { uid }).status !== 0) {
      return { skipped: 'no user but root can run this checkout' };
    }
    const [dir, caDir] = [rig.folder(), rig.folder()];
    const { flags, ask, asked, replies, cassette, before } = await prepare(rig, dir);
    if (uid) chownSync(caDir, uid, uid);
    rmSync(join(dir, '.erdo'), { recursive: true });
    chmodSync(dir, 0o555);
    rig.cleanUps.push(() => chmodSync(dir, 0o755));
    const proxy = await rig.proxy(dir, flags, { uid, caDir });
    const { counts } = await proxy.run(async (client) => {
      for (const [path, text] of replies) assert.equal((await client.send(path)).text, text);
      assert.match(await ask(client, '/unpaid/5'), /cannot write this: permission denied/);
    });
    assert.ok(!asked.includes('/unpaid/5'), 'a request went upstream with nowhere to keep its reply');
    assert.equal(cassette(), before);
    return { replayed: counts.replayed };
  });
