// Runs dist/cli.cjs from the bytecode that the build saved for it. The cache's name is a hash of the source and of
// this Node, so another Node or an edited bundle finds none and compiles as usual. Only the build writes it.
const { hash } = require('node:crypto');
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const filename = join(__dirname, '../dist/cli.cjs');

/** Returns a function that saves the bytecode of all that has run by then. */
exports.run = () => {
  const bytes = readFileSync(filename);
  const name = `cli-${process.version}-${process.arch}-${hash('sha256', bytes).slice(0, 16)}.cache`;
  const cacheFile = join(filename, '..', name);
  const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
  // The file is one function, in ASCII. It requires only packages and built-ins, which resolve from here too.
  const script = new Script(bytes.toString('latin1'), { filename, cachedData });
  script.runInThisContext()(require, filename);
  return () => writeFileSync(cacheFile, script.createCachedData());
};
