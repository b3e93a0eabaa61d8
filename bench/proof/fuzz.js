import assert from 'node:assert/strict';
import { runInNewContext } from 'node:vm';
import { parsers } from './parsers.js';
import { seeded } from './rig.js';

const BATCH = 100;
const HANG_MS = 20_000;
const NOTABLE = Buffer.from('\0\x01\x7f\x80\xff\r\n"\'\\{}[]:,-&*!|> .0e', 'latin1');

/** A few edits: change, drop, repeat or cut off some bytes. */
function mutate(sample, random) {
  const below = (limit) => Math.floor(random() * limit);
  let bytes = sample;
  for (let edits = 1 + below(4); edits > 0; edits--) {
    const at = below(bytes.length + 1);
    const end = Math.min(bytes.length, at + 1 + below(16));
    const [head, span, tail] = [bytes.subarray(0, at), bytes.subarray(at, end), bytes.subarray(end)];
    const choices = [
      () => [head, Buffer.of(below(256)), bytes.subarray(at + 1)],
      () => [head, Buffer.of(NOTABLE[below(NOTABLE.length)]), bytes.subarray(at + below(2))],
      () => [head, tail],
      () => [head, ...Array(2 + below(random() < 0.05 ? 400 : 3)).fill(span), tail],
      () => [head, bytes.subarray(below(bytes.length))],
      () => [head],
    ];
    bytes = Buffer.concat(choices[below(choices.length)]());
  }
  return bytes;
}

/** Feeds each parser `cases` damaged samples. Anything thrown but the parser's own refusal fails, as does a hang. */
export async function fuzz({ cases, seed = 1 }) {
  const figures = {};
  for (const [name, { samples, check, refusal, share = 1 }] of Object.entries(await parsers())) {
    const random = seeded(seed);
    const tally = { cases: 0, accepted: 0 };
    let input;
    const batch = () => {
      for (let count = 0; count < BATCH; count++, tally.cases++) {
        input = mutate(Buffer.from(samples[tally.cases % samples.length]), random);
        try {
          if (check(input, random)) tally.accepted++;
        } catch (error) {
          if (!refusal?.some((kind) => error instanceof kind)) throw error;
        }
      }
    };
    try {
      // A script's timeout also interrupts the functions that it calls, regular expressions included.
      while (tally.cases < cases * share) runInNewContext('batch()', { batch }, { timeout: HANG_MS });
    } catch (cause) {
      throw new Error(`${name}, seed ${seed}, case ${tally.cases}: ${JSON.stringify(input.toString('latin1'))}`, {
        cause,
      });
    }
    assert.ok(tally.accepted > 0, `${name} accepted no input, so little of it ran`);
    figures[name] = [tally.cases, tally.accepted];
  }
  return figures;
}
