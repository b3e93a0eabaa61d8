// A local server that poses as api.openai.com, so that the demo and the tutorial need no key and no network.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { tsImport } from 'tsx/esm/api';

export const HOST = 'api.openai.com';

/**
 * Serves `answer(body, res)` on a free loopback port, with a certificate from a throwaway CA in `caDir`.
 * The proxy reaches it with the settings `upstream-ca` and `connect-to`, whose values this gives.
 */
export async function startStandIn(caDir, answer) {
  const { Authority } = await tsImport('../src/transports/tls/authority.ts', import.meta.url);
  const authority = await Authority.open(caDir);
  const server = createServer(await authority.leaf(HOST), (req, res) => {
    json(req)
      .then((body) => answer(body, res))
      .catch(() => res.writeHead(400).end('The stand-in has no script for this request.'));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, upstreamCa: authority.certFile, connectTo: `${HOST}=127.0.0.1:${server.address().port}` };
}
