import { request } from 'node:http';
import { connect, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { codeOf, InputError, messageOf } from '../../base/error.js';
import { parseEmbedded } from '../../base/json/parse.js';
import { withoutBrackets } from '../../base/text.js';
import { textAt } from '../../traffic/providers/pick.js';
import { LINK_PATH, LINK_PROTOCOL, PASSED_THROUGH, packWords, WORDS_HEADER } from './link.js';

const TIMEOUT_MS = 30_000;

/** Opens the link to the run that `proxy` names, unless the server is passed through. Rejects with an `InputError`. */
export function openLink(proxy: URL, name: string, words: readonly string[]): Promise<Socket | undefined> {
  return new Promise((resolve, reject) => {
    const unusable = (cause: string): void => {
      const wayOut = 'Start it, or unset ERDO_PROXY_URL to use the server itself.';
      reject(new InputError(`cannot use the proxy at ${proxy.origin} (${cause}). ${wayOut}`));
    };
    const login = Buffer.from(`${proxy.username}:${proxy.password}`).toString('base64');
    const asked = request({
      path: `${LINK_PATH}?name=${name}`,
      headers: {
        host: proxy.host,
        connection: 'upgrade',
        upgrade: LINK_PROTOCOL,
        [WORDS_HEADER]: packWords(words),
        'proxy-authorization': `Basic ${login}`,
      },
      // With no agent, no proxy variable applies.
      createConnection: () =>
        connect({ host: withoutBrackets(proxy.hostname), port: Number(proxy.port || 80), noDelay: true }),
    });
    const timer = setTimeout(() => asked.destroy(new Error(`no reply in ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS).unref();
    asked
      .on('error', (error) => unusable(codeOf(error) ?? messageOf(error)))
      .on('upgrade', (_reply, link, head) => {
        clearTimeout(timer);
        if (head.length > 0) link.unshift(head);
        resolve(link.on('error', () => {}));
      })
      .on('response', async (reply) => {
        const message = textAt(parseEmbedded(await text(reply).catch(() => '')), 'error', 'message');
        if (reply.statusCode === PASSED_THROUGH) resolve(undefined);
        else if (message) reject(new InputError(message));
        else unusable(`status ${reply.statusCode}`);
      })
      .end();
  });
}
