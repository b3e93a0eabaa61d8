import { startOrigin } from '../support/origin.js';

export const HOST = 'api.erdo.test';

/** Stands in for Erdo's server: the nth invocation runs the step `answer`, which says `Reply n`. */
export async function startErdo() {
  const origin = await startOrigin(
    (_, res) => {
      const metadata = { invocation_id: 'inv-1', user_visibility: 'visible' };
      const output = { content: [{ content_type: 'text', content: `Reply ${origin.requests.length}` }] };
      const events = [
        ['step started', { key: 'answer', action_type: 'llm.message' }],
        ['result', { status: 'success', output }],
      ];
      res.writeHead(200, { 'content-type': 'text/event-stream' });
      for (const [name, payload] of events)
        res.write(`event: ${name}\ndata: ${JSON.stringify({ payload, metadata })}\n\n`);
      res.end();
    },
    { hosts: [HOST] },
  );
  return { ...origin, modes: () => origin.requests.map(({ body }) => JSON.parse(body).mode) };
}
