import assert from 'node:assert/strict';
import { setImmediate as turn } from 'node:timers/promises';
import { poll, times, withRig } from './rig.js';

const EVENTS = 20;
/** Compiled code and each ended run's outcome stay. One wave's streams, if they were kept, come to several times this. */
const ALLOWED_GROWTH_MIB = 3;
const FILLER = 'word '.repeat(200);

const eventsFor = (owner, path) => [
  ...times(EVENTS, (index) => `data: {"for":"${owner}${path}","part":${index},"text":"${FILLER}"}\n\n`),
  'data: [DONE]\n\n',
];

/** Makes each caller wait until `count` have come. */
function barrier(count) {
  let waiting = [];
  return () =>
    new Promise((resolve) => {
      if (waiting.push(resolve) < count) return;
      for (const release of waiting) release();
      waiting = [];
    });
}

/** Every run sends the same requests, so only its credentials tell its replies from another's. */
export const streams = ({ runs, perRun, waves }) =>
  withRig(async (rig) => {
    const allOpen = barrier(runs * perRun);
    let upstreamCalls = 0;
    const flags = await rig.origin(async (req, res) => {
      upstreamCalls++;
      const [first, ...rest] = eventsFor(req.headers['x-owner'], req.url);
      res.writeHead(200, { 'content-type': 'text/event-stream', connection: 'close' }).write(first);
      await allOpen();
      for (const event of rest) await turn(res.write(event));
      res.end();
    });
    const proxy = await rig.proxy(rig.folder(), [...flags, '--pace', '20']);
    const allConnected = barrier(runs * perRun);
    let checked = 0;

    const wave = (name, action) =>
      times(runs, async (number) => {
        const owner = `${name}-${number}`;
        const stream = async ({ open }, path) => {
          const { body } = await open(path, { headers: { 'x-owner': owner } });
          await allConnected();
          assert.equal(await body.text(), eventsFor(owner, path).join(''), `a wrong reply reached ${owner}`);
          checked++;
        };
        const all = (client) => Promise.all(times(perRun, (index) => stream(client, `/${index}`)));
        assert.equal((await proxy.run(all, { cassette: owner })).counts[action], perRun);
      });
    const recordAndReplay = async (name) => {
      await Promise.all(wave(name, 'recorded'));
      await Promise.all(wave(name, 'replayed'));
    };

    const idle = await proxy.measure();
    const settled = () =>
      poll(
        () => proxy.measure(),
        ({ handles }) => handles <= idle.handles,
      );
    // The first wave loads and compiles the code, so memory's base is taken after it.
    await recordAndReplay('first');
    const base = await settled();
    for (let number = 1; number < waves; number++) await recordAndReplay(`wave${number}`);
    const after = await settled();

    assert.equal(upstreamCalls, waves * runs * perRun);
    assert.ok(after.handles <= idle.handles, `${idle.handles} handles became ${after.handles}`);
    assert.ok(after.held < base.held + ALLOWED_GROWTH_MIB, `${base.held} MiB became ${after.held}`);
    return {
      atOnce: runs * perRun,
      checked,
      handles: [idle.handles, after.handles],
      heldMiB: [idle.held, base.held, after.held],
      residentMiB: [idle.resident, base.resident, after.resident],
    };
  });
