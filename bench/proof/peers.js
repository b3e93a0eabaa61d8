// An upstream or a client that breaks the protocol.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { withRig } from './rig.js';

const HEAD = 'HTTP/1.1 200 OK\r\n';
const STREAM = `${HEAD}content-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n9\r\ndata: 1\n\n\r\n`;
const HALF = `${HEAD}content-length: 100\r\n\r\nhalf`;
// A TLS socket cannot send a reset itself; the TCP socket under it can.
const reset = (socket) => socket._parent.resetAndDestroy();
const close = (socket) => socket.end();
const hang = () => {};

/** What upstream sends, what it does next, and what the run must say. */
const UPSTREAM_FAULTS = {
  'reset-at-once': ['', reset, /upstream failed: .*(ECONNRESET|closed)/],
  'close-at-once': ['', close, /upstream failed: other side closed/],
  'reset-in-body': [HALF, reset, /upstream cut the reply off/],
  'reset-in-stream': [STREAM, reset, /upstream cut the reply off/],
  'hang-at-once': ['', hang, /upstream failed: .*--upstream-timeout/],
  'hang-in-stream': [STREAM, hang, /upstream cut the reply off/],
  'not-http': ['220 mail.example.test ready\r\n', close, /upstream failed: .*HTTP/],
  'bad-status': ['HTTP/1.1 2x0 OK\r\n\r\n', close, /upstream failed: .*status/i],
  'bad-header': [`${HEAD}no colon here\r\n\r\n`, close, /upstream failed: .*header/i],
  'two-lengths': [`${HEAD}content-length: 1\r\ncontent-length: 2\r\n\r\nab`, close, /upstream failed: .*length/i],
  'huge-header': [`${HEAD}x: ${'a'.repeat(300_000)}\r\n\r\n`, close, /upstream failed: .*Overflow/],
  'bad-chunk': [`${STREAM}zz\r\n`, close, /upstream cut the reply off/],
  'bad-gzip': [`${HEAD}content-encoding: gzip\r\ncontent-length: 4\r\n\r\noops`, close, /not valid gzip/],
};

const TARGET = 'http://api.example.test/ HTTP/1.1\r\n';
const CLIENT_FAULTS = [
  ['hello there\r\n\r\n', /^HTTP\/1.1 400.*malformed HTTP/s],
  ['\x16\x03\x01\x00\x05hello', /^HTTP\/1.1 400.*it is TLS/s],
  [`GET ${TARGET}no colon here\r\n\r\n`, /^HTTP\/1.1 400.*malformed HTTP/s],
  [`POST ${TARGET}content-length: -1\r\n\r\n`, /^HTTP\/1.1 400.*malformed HTTP/s],
  [`POST ${TARGET}content-length: 1\r\ntransfer-encoding: chunked\r\n\r\n`, /^HTTP\/1.1 400.*malformed HTTP/s],
  [`POST ${TARGET}transfer-encoding: chunked\r\n\r\nzz\r\n`, /^HTTP\/1.1 400.*malformed HTTP/s],
  [`POST ${TARGET}content-length: 100\r\n\r\nhalf`, /^HTTP\/1.1 400.*malformed HTTP/s],
  [`GET ${TARGET}x: ${'a'.repeat(300_000)}\r\n\r\n`, /^HTTP\/1.1 431/],
  ['GET ftp://api.example.test/ HTTP/1.1\r\n\r\n', /^HTTP\/1.1 400.*no valid http or https URL/s],
  ['CONNECT api.example.test:99999 HTTP/1.1\r\n\r\n', /^HTTP\/1.1 400/],
];

async function misbehave({ url, socket }, res) {
  const fault = UPSTREAM_FAULTS[url.slice(1)];
  if (!fault) return res.end(`reply to ${url}`);
  socket.write(fault[0]);
  await sleep(50);
  fault[1](socket);
}

/** After each fault the cassette is unchanged, and at the end the same proxy still records. */
export const badPeers = () =>
  withRig(async (rig) => {
    const dir = rig.folder();
    const proxy = await rig.proxy(dir, [...(await rig.origin(misbehave)), '--upstream-timeout', '2']);
    const cassette = () => readFileSync(join(dir, 'default.yaml'), 'utf8');
    await proxy.run(({ send }) => send('/before'));
    const before = cassette();

    const upstreamFault = async ([name, [sent, , message]]) => {
      const { counts, notices } = await proxy.run(async ({ send }) => {
        const reply = await send(`/${name}`).catch(() => 'broken');
        // Bytes that only fail to decompress are passed on, for the client to judge.
        if (name !== 'bad-gzip') assert.ok(reply === 'broken' || reply.status === 502, `${name} passed for a reply`);
        if (!sent) assert.match(reply.text, message);
      });
      assert.equal(counts.unstored, 1, name);
      assert.match(notices.join(), message);
    };
    await Promise.all(Object.entries(UPSTREAM_FAULTS).map(upstreamFault));

    for (const [sent, message] of CLIENT_FAULTS) {
      const socket = connect(proxy.port, '127.0.0.1');
      await once(socket, 'connect');
      assert.match(await text(socket.end(sent, 'latin1')), message, JSON.stringify(sent.slice(0, 80)));
    }

    assert.equal(cassette(), before);
    await proxy.run(({ send }) => send('/after'));
    assert.doesNotMatch(proxy.log, /^\s+at /m, 'a stack trace');
    await proxy.stop();
    assert.deepEqual(
      await rig.notReplayed(
        dir,
        ['/before', '/after'].map((path) => [path, `reply to ${path}`]),
      ),
      [],
    );
    return { upstreamFaults: Object.keys(UPSTREAM_FAULTS).length, clientFaults: CLIENT_FAULTS.length };
  });
