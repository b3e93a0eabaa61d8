import { expect, test } from 'vitest';
import { Redactor } from '../../src/redact/redactor.ts';
import { DEFAULTS } from '../../src/settings/table.ts';

const SECRET = 'q7Lm2Xw9Rt4Zb8Nc';
const MIB = 2 ** 20;

test.each([0, MIB / 2 - 5, MIB - 5, 2 * MIB - SECRET.length])(
  'a secret at byte %i of a large file is removed',
  (at) => {
    const bytes = Buffer.alloc(2 * MIB).fill(SECRET, at, at + SECRET.length);
    const request = { method: 'PUT', url: 'https://api.example.test/', headers: [], body: { kind: 'binary', bytes } };
    const stored = Buffer.from(new Redactor(DEFAULTS.redact, [['APP_SECRET', SECRET]]).request(request).body.bytes);
    expect([stored.length, stored.indexOf('erdo-redacted'), stored.includes(SECRET)]).toEqual([
      bytes.length,
      at,
      false,
    ]);
  },
);
