import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { Redactor } from '../../src/redact/redactor.js';

const clean = (value) => JSON.parse(new Redactor({}).text(JSON.stringify(value)));

test('a random token is a credential, whatever it happens to look like', () => {
  const tokens = Array.from({ length: 5000 }, (_, n) => createHash('sha256').update(String(n)).digest('base64'));
  expect([...tokens, 'abc:Canary07xyzQ'].filter((token) => clean({ token }).token !== 'erdo-redacted')).toEqual([]);
});

test.each(['dbpassword', 'password2', 'new_password1', 'pass', 'OPENAI_KEY'])('%s names a credential', (name) => {
  expect(clean({ [name]: 'Canary07xyzQ' })).toEqual({ [name]: 'erdo-redacted' });
});

test('the keys under api_key are credentials', () => {
  expect(clean({ api_key: { primary: 'Canary07xyzQ' } })).toEqual({ api_key: { primary: 'erdo-redacted' } });
});

test.each(['USDC-ETH', 'PROJ-1234', 'reports/2031/summary.pdf', 'user:42:profile'])(
  '%s is data, not a token',
  (token) => {
    expect(clean({ token })).toEqual({ token });
  },
);
