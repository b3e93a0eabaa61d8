// Holds the conversation of `conversation.js` through the proxy that its environment names.
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { connect } from './client.js';
import { conversationOf, converse } from './conversation.js';
import { HOST } from './workload.js';

const [shape, turns, caFile] = process.argv.slice(2);
const { port, username, password } = new URL(process.env.HTTPS_PROXY);
const connection = await connect({
  port,
  tunnel: `${HOST}:443`,
  trust: createSecureContext({ ca: readFileSync(caFile) }),
  login: decodeURIComponent(`${username}:${password}`),
});
await converse(connection, conversationOf(shape, Number(turns), process.cwd()));
connection.socket.destroy();
