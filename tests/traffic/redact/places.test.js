import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { HIDDEN, jsonOf, noise, received, redactor, reply, request, sent, textOf } from './support.js';

const FORM = { 'content-type': 'application/x-www-form-urlencoded' };

test.each([
  ['authorization', 'Bearer canary-1', `Bearer ${HIDDEN}`],
  ['authorization', 'Bearer', `Bearer ${HIDDEN}`],
  ['authorization', 'canary one', HIDDEN],
  ['authorization', 'Basic dTpw', `Basic ${HIDDEN}`],
  ['authorization', 'AWS4-HMAC-SHA256 Credential=A/1/s3, Signature=ab', `AWS4-HMAC-SHA256 ${HIDDEN}`],
  ['x-api-key', 'x', HIDDEN],
  ['api-key', 'dummy', HIDDEN],
  ['x-goog-api-key', '', HIDDEN],
  ['x-amz-security-token', 'canary', HIDDEN],
  ['ocp-apim-subscription-key', 'canary', HIDDEN],
  ['openai-project', 'proj_1', HIDDEN],
  ['cookie', 'a=1; lang=en-US', `a=${HIDDEN}; lang=${HIDDEN}`],
  ['referer', 'https://a.test/?access_token=1', `https://a.test/?access_token=${HIDDEN}`],
])('the header %s: %s is replaced', (name, value, stored) => {
  expect(sent({ headers: { [name]: value } }).headers).toEqual([[name, stored]]);
});

test('headers that only sound secret survive', () => {
  const names = `idempotency-key mcp-session-id x-ratelimit-remaining-tokens x-amzn-bedrock-input-token-count
    access-control-allow-credentials www-authenticate x-next-page-token anthropic-version`.split(/\s+/);
  const headers = names.map((name) => [name, noise(24)]);
  expect(received({ headers }).headers).toEqual(headers);
});

test('cookies keep their lines, names and attributes, but not a date that moves', () => {
  const headers = [
    ['openai-organization', 'org-canary'],
    ['set-cookie', 'a=canary1; Expires=Tue, 01 Jan 2036 00:00:00 GMT; Path=/; HttpOnly'],
    ['set-cookie', 'b=canary2=='],
    ['set-cookie', 'c=gone; Expires=Thu, 01 Jan 1970 00:00:00 GMT'],
    ['set-cookie', 'd=; Expires=Tue, 01 Jan 2019 00:00:00 GMT'],
  ];
  expect(received({ headers }).headers.map(([, value]) => value)).toEqual([
    HIDDEN,
    `a=${HIDDEN}; Path=/; HttpOnly`,
    `b=${HIDDEN}`,
    `c=${HIDDEN}; Expires=Thu, 01 Jan 1970 00:00:00 GMT`,
    'd=; Expires=Tue, 01 Jan 2019 00:00:00 GMT',
  ]);
});

test.each(['canary-one', 'dummy', 'x', ''])('a Google key of "%s" gives the same URL', (key) => {
  const url = 'http://127.0.0.1:9/v1beta/models/m:generateContent?alt=sse&key=';
  expect(sent({ url: url + key }).url).toBe(url + HIDDEN);
});

test.each([
  ['https://me:canary@a.test/x', `https://${HIDDEN}@a.test/x`],
  ['https://a.test/?api%5Fkey=1&q=a%20b', `https://a.test/?api%5Fkey=${HIDDEN}&q=a%20b`],
  ['https://a.test/?X-Amz-Signature=ab&X-Amz-Expires=9', `https://a.test/?X-Amz-Signature=${HIDDEN}&X-Amz-Expires=9`],
  [`https://a.test/cb?code=${noise(20)}&state=1`, `https://a.test/cb?code=${HIDDEN}&state=1`],
  ['https://a.test/?token=Canary07xyzQ', `https://a.test/?token=${HIDDEN}`],
])('the URL %s is sanitised', (url, stored) => {
  expect(sent({ url }).url).toBe(stored);
});

test('a redirect and the request that follows it are sanitised alike', () => {
  const headers = { location: '/b?sig=canary-sig#access_token=t', link: '<https://a.test/?page=2&sig=s>; rel="next"' };
  expect(received({ headers }).headers).toEqual([
    ['location', `/b?sig=${HIDDEN}#access_token=${HIDDEN}`],
    ['link', `<https://a.test/?page=2&sig=${HIDDEN}>; rel="next"`],
  ]);
  expect(sent({ url: 'https://a.test/b?sig=canary-sig' }).url).toBe(`https://a.test/b?sig=${HIDDEN}`);
});

test('JSON fields are replaced and keep their types', () => {
  const body = {
    clientSecret: 'a',
    deep: [{ password: 1234, api_key: null, has_password: true }],
    client_secret: { value: 'b', expires_at: 5 },
    env: [{ name: 'API_KEY', value: 'c' }],
    arguments: '{ "password" : "d", "n": 1.0, "é": "\\u00e9" }',
  };
  expect(jsonOf(sent({ body }))).toEqual({
    clientSecret: HIDDEN,
    deep: [{ password: 0, api_key: null, has_password: true }],
    client_secret: { value: HIDDEN, expires_at: 5 },
    env: [{ name: 'API_KEY', value: HIDDEN }],
    arguments: `{ "password" : "${HIDDEN}", "n": 1.0, "é": "\\u00e9" }`,
  });
});

test('a secret sent in a form is removed from a compressed reply', () => {
  const exchange = redactor().exchange({
    request: request({ headers: FORM, body: 'grant_type=refresh_token&refresh_token=can%2Fary%2B77&code=1' }),
    response: reply({ headers: { 'content-encoding': 'gzip' }, body: gzipSync('{"said":"got can\\/ary+77"}') }),
  });
  expect(textOf(exchange.request)).toBe(`grant_type=refresh_token&refresh_token=${HIDDEN}&code=${HIDDEN}`);
  expect(jsonOf(exchange.response)).toEqual({ said: `got ${HIDDEN}` });
});

test('multipart fields and the files beside them are sanitised', () => {
  const part = (names, content) => `--B\r\ncontent-disposition: form-data; ${names}\r\n\r\n${content}\r\n`;
  const body = `${
    part('name="api_key"', 'canary-part-1') +
    part('name="key"', 'uploads/a.txt') +
    part('name="file"; filename="a.json"', '{"password":"p4ss","note":"canary-part-1"}')
  }--B--\r\n`;
  const { parts } = sent({ body, headers: { 'content-type': 'multipart/form-data; boundary=B' } }).body;
  expect(parts.map(({ body }) => body.text)).toEqual([
    HIDDEN,
    'uploads/a.txt',
    `{"password":"${HIDDEN}","note":"${HIDDEN}"}`,
  ]);
});

test.each([
  ['odd JSON', '{ "access_token" :"@",\n\t"n":1.50 , "u":"\\u00e9"}'],
  ['JSON after a byte-order mark', '\ufeff{"access_token":"@"}'],
  ['JSON that repeats a key', '{"a":1,"a":2,"access_token":"@"}'],
  ['JSON cut short', '{"a":1,"access_token":"@'],
  ['a form', 'access_token=@&scope=repo&token_type=bearer\n'],
  ['XML', '<R><SecretAccessKey>@</SecretAccessKey><SessionToken>@</SessionToken><Key>a</Key></R>'],
  ['HTML', '<a href="https://a.test/f?se=1&amp;sig=@&amp;sp=r">file</a>'],
  ['a signed URL in JSON', '{"url":"https://a.test/f?se=1\\u0026sig=@\\u0026sp=r"}'],
])('a reply of %s keeps its layout', (_, text) => {
  expect(textOf(received({ body: text.replaceAll('@', 'canary-tok') }))).toBe(text.replaceAll('@', HIDDEN));
});

test("the user's headers, paths, patterns and variables are added, and an allowed value is kept", () => {
  const rules = {
    headers: ['x-acme-*'],
    paths: ['$.user', 'pin'],
    patterns: ['ACME-\\d+'],
    variables: ['PLAIN'],
    allow: ['public-key-1', 'ACME-0'],
  };
  const using = redactor({ PLAIN: 'plain-value' }, rules);
  const body = { user: { name: 'Ann', age: 30 }, text: 'ACME-7 ACME-0 plain-value', api_key: 'public-key-1' };
  const stored = sent({ body, headers: { 'x-acme-id': '1' } }, using);
  expect(stored.headers[0]).toEqual(['x-acme-id', HIDDEN]);
  expect(jsonOf(stored)).toEqual({ ...body, user: { name: HIDDEN, age: 0 }, text: `${HIDDEN} ACME-0 ${HIDDEN}` });
  expect(textOf(sent({ body: 'pin=1&a=2', headers: FORM }, using))).toBe(`pin=${HIDDEN}&a=2`);
});

test('e-mail addresses and phone numbers go only when asked', () => {
  const text = 'ann@example.org, +44 20 7946 0958, (415) 555-0132; order 4155550132 on 2031-02-03, v1.2.3';
  expect(redactor().text(text)).toBe(text);
  expect(redactor({}, { presets: ['pii'] }).text(text)).toBe(
    `${HIDDEN}, ${HIDDEN}, ${HIDDEN}; order 4155550132 on 2031-02-03, v1.2.3`,
  );
});

const KEY = noise(24);
const HEADERS_AS_DATA = [
  ['a key', { headers: { 'X-Key': KEY, Accept: 'text/plain' } }],
  ['a credential', { tools: [{ extra_headers: { 'X-Auth': KEY } }] }],
  ['a list of values', { httpHeaders: { 'X-Functions-Key': [KEY] } }],
  ['a list of names and values', { headers: [{ key: 'X-Amz-Meta-B2c4-Key', value: KEY }] }],
  ['the arguments of an MCP call', { jsonrpc: '2.0', params: { arguments: { headers: { 'X-Key': KEY } } } }],
  ["a model's tool call", { messages: [{ arguments: JSON.stringify({ headers: { 'X-Key': KEY } }) }] }],
];

test.each(HEADERS_AS_DATA)('headers that a body or a message holds are judged as headers: %s', (_, body) => {
  const text = JSON.stringify(body);
  const clean = text.replace(KEY, HIDDEN);
  expect(textOf(sent({ body }))).toBe(clean);
  expect(textOf(received({ body }))).toBe(clean);
  for (const from of ['client', 'server']) {
    expect(redactor().messages(sent({}), [{ from, text }])).toEqual([{ from, text: clean }]);
  }
});

test("the user's headers go from a body's headers too", () => {
  const stored = sent({ body: { headers: { 'X-Acme': 'a1' }, 'X-Acme': 'b2' } }, redactor({}, { headers: ['x-acme'] }));
  expect(jsonOf(stored)).toEqual({ headers: { 'X-Acme': HIDDEN }, 'X-Acme': 'b2' });
});

test('harmless headers in a body survive, as does a key that is no header', () => {
  const body = {
    headers: { 'Idempotency-Key': KEY, 'X-Request-Id': KEY, 'X-Sort-Key': KEY, 'X-Key': 'name' },
    'X-Key': KEY,
  };
  expect(jsonOf(sent({ body }))).toEqual(body);
});
