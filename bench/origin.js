// Stands in for the model provider while recordings are made.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** `answer` maps a request's body to its exchange. A stream stops for `pauseMs` after its first event. */
export async function startOrigin(answer, { pemFile, pauseMs = 0 } = {}) {
  const pem = pemFile && readFileSync(pemFile);
  const server = pem ? https.createServer({ key: pem, cert: pem }) : http.createServer();
  server.keepAliveTimeout = 0;
  server.on('request', async (request, response) => {
    const { type, reply, events } = answer(await text(request));
    response.setHeader('content-type', type);
    if (!events) return response.end(reply);
    response.write(events[0]);
    if (pauseMs) await sleep(pauseMs);
    for (const event of events.slice(1)) response.write(event);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: server.address().port, stop: () => server.close().closeAllConnections() };
}

export function answering(exchanges) {
  const byRequest = new Map(exchanges.map((exchange) => [exchange.request, exchange]));
  return (request) => byRequest.get(request);
}
