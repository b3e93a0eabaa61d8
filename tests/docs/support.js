import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/cli.js';

export const FENCE = /^```(\w*)(?: file=(\S+))?\n(.*?)^```$/gms;

export const readPage = (page) => readFileSync(join(ROOT, page), 'utf8');

/** A page's code blocks. One that shows or edits a file says which, as in "```js file=agent.js". */
export const blocksOf = (page) =>
  [...readPage(page).matchAll(FENCE)].map(([, language, file, text]) => ({ language, file, text }));
