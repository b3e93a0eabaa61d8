import { loadYaml } from '../base/document.js';
import { InputError } from '../base/error.js';
import { statOf, writeOutput } from '../base/folders.js';
import { fromPlain, type Json, membersOf, toPlain } from '../base/json/value.js';
import { writeJson } from '../base/json/write.js';
import { contextOf } from './check/context.js';
import { filled, sampleFor } from './check/sample-state.js';
import { inputsFor } from './check/samples.js';
import type { Read } from './check/state/reads.js';
import type { Agent } from './manifest/model.js';

const isInput = ({ origin }: Read): boolean =>
  origin.kind === 'input' || (origin.kind === 'unknown' && origin.assumed === true);

/** A sample for each input of these agents, declared or assumed, with every field that is read from it. */
function starterData(agents: readonly Agent[]): Json {
  const reads = agents.flatMap((agent) => contextOf(agent, agents, []).reads.filter(isInput));
  const wanted = reads.map((read) => {
    const { origin, reference } = read;
    const path =
      origin.kind === 'input' ? origin.path : reference.path.slice(reference.path[0] === 'parameters' ? 1 : 0);
    return { path, sample: sampleFor(read) };
  });
  // The first value at a path stays, so the reads that tell most about it go first.
  const isText = (sample: Json): number => Number(typeof sample === 'string');
  wanted.sort((a, b) => b.path.length - a.path.length || isText(a.sample) - isText(b.sample));
  const parameters = fromPlain(Object.assign({}, ...agents.flatMap((agent) => inputsFor(agent, []))));
  return wanted.reduce((data, { path, sample }) => filled(data, path, sample), parameters);
}

/** Writes test data to start from: YAML if the file's name says so, else JSON. Returns how many inputs it has. */
export function writeStarterData(agents: readonly Agent[], file: string): number {
  if (statOf(file)?.isFile())
    throw new InputError('this file exists, and may hold your own test data. Name another, or delete it.', { file });
  const data = starterData(agents);
  writeOutput(file, /\.ya?ml$/i.test(file) ? loadYaml().stringify(toPlain(data)) : `${writeJson(data, 'indent-2')}\n`);
  return membersOf(data).size;
}
