// The least that a replaying proxy can do: TLS behind CONNECT, and a look-up by the hash of the raw body.
// Usage: node limit.cjs PORT PEM REPLIES
const { hash } = require('node:crypto');
const { readFileSync } = require('node:fs');

const [port, pemFile, repliesFile] = process.argv.slice(2);
const pem = readFileSync(pemFile);
const replies = new Map(
  JSON.parse(readFileSync(repliesFile, 'utf8')).map(([key, type, text]) => [key, { type, body: Buffer.from(text) }]),
);

// Like erdo-proxy, it reads every request that has arrived before it answers one.
let batch;
function nextBatch() {
  batch ??= new Promise(setImmediate).then(() => {
    batch = undefined;
  });
  return batch;
}

// Like erdo-proxy, it spares Node the parsing of its root certificates.
const options = { key: pem, cert: pem, ca: [], keepAliveTimeout: 0 };
const secure = require('node:https').createServer(options, (request, response) => {
  const pieces = [];
  request.on('data', (piece) => pieces.push(piece));
  request.on('end', async () => {
    await nextBatch();
    const reply = replies.get(hash('sha256', Buffer.concat(pieces), 'base64'));
    if (!reply) return response.writeHead(404).end();
    response.writeHead(200, { 'content-type': reply.type, 'content-length': reply.body.length }).end(reply.body);
  });
});

require('node:http')
  .createServer()
  .on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    secure.emit('connection', socket);
  })
  .listen(Number(port), '127.0.0.1');
