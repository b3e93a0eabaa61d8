import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Where journals and other files that do not belong in git are kept. */
export function workFolder(dir: string, purpose: string): string {
  return join(dir, '.erdo', purpose);
}

export function makeWorkFolder(dir: string, purpose: string): string {
  mkdirSync(workFolder(dir, purpose), { recursive: true });
  const ignore = workFolder(dir, '.gitignore');
  if (!existsSync(ignore)) writeFileSync(ignore, '*\n');
  return workFolder(dir, purpose);
}
