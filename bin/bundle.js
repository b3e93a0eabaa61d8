// Runs dist/cli.cjs from the bytecode that the build saved for it. The cache's name is a hash of the source and of
// this Node, so another Node or an edited bundle finds none and compiles as usual. Only the build writes it.
const { hash } = require('node:crypto');
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const filename = join(__dirname, '../dist/cli.cjs');

function read() {
  const bytes = readFileSync(filename);
  const name = `cli-${process.version}-${process.arch}-${hash('sha256', bytes).slice(0, 16)}.cache`;
  return { source: `(function (require, __filename) {${bytes}\n})`, cacheFile: join(filename, '..', name) };
}

exports.run = () => {
  const { source, cacheFile } = read();
  const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
  // The bundle requires only packages and built-ins, which resolve from here as they do from dist/.
  new Script(source, { filename, cachedData }).runInThisContext()(require, filename);
};

exports.writeCache = () => {
  const { setFlagsFromString } = require('node:v8');
  const { source, cacheFile } = read();
  // Every function is compiled now. The flag is put back first, as V8 rejects a cache saved under other flags.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  setFlagsFromString('--lazy');
  writeFileSync(cacheFile, script.createCachedData());
};
