import { fileSizeLimit, fullDisk, readOnlyFolder } from './disks.js';
import { backPressure, downloads, oversizedDownload } from './downloads.js';
import { fuzz } from './fuzz.js';
import { kills } from './kills.js';
import { badPeers } from './peers.js';
import { streams } from './streams.js';
import { writers } from './writers.js';

/**
 * Each `prove` throws if its claim fails, and otherwise gives its figures, or `{skipped}` with a reason. It takes `full`
 * from the proof command. `npm test` runs those that have `quick`.
 */
export const PROOFS = {
  kills: {
    claim: 'kill -9 loses no finished reply and leaves every cassette readable',
    prove: kills,
    full: { lanes: 10, rounds: 10 },
    quick: { lanes: 1, rounds: 3 },
  },
  writers: {
    claim: 'processes that record to one cassette keep everything',
    prove: writers,
    full: { processes: 8, each: 100 },
    quick: { processes: 3, each: 20 },
  },
  streams: {
    claim: 'concurrent streams reach their own runs, and memory and handles return to their base',
    prove: streams,
    full: { runs: 50, perRun: 10, waves: 2 },
    quick: { runs: 5, perRun: 4, waves: 2 },
  },
  'full-disk': { claim: 'a full disk gives a clear error and loses nothing', prove: fullDisk },
  'size-limit': { claim: 'a file size limit gives a clear error and loses nothing', prove: fileSizeLimit, quick: {} },
  'read-only': { claim: 'a read-only folder replays, and refuses to record', prove: readOnlyFolder, quick: {} },
  peers: { claim: 'resets, hangs and malformed HTTP give clear errors and store nothing', prove: badPeers, quick: {} },
  downloads: {
    claim: 'a large download is not held several times over',
    prove: downloads,
    full: { size: 120 },
    quick: { size: 100 },
  },
  oversized: { claim: 'a download past the limit arrives whole and is not held', prove: oversizedDownload },
  'back-pressure': {
    claim: 'a slow client holds upstream back',
    prove: backPressure,
    full: { size: 120 },
    quick: { size: 100 },
  },
  fuzz: {
    claim: 'damaged input neither crashes nor hangs a parser',
    prove: fuzz,
    full: { cases: 20_000, seed: Number(process.env.SEED ?? 1) },
    quick: { cases: 2000 },
  },
};
