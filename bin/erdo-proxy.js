#!/usr/bin/env node
// CommonJS, because merely starting Node's ES module loader takes a tenth of the command's start-up.
require('./bundle.js').run();
