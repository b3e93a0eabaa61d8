/** What each folder of src/ may import, besides itself and what those folders may import. */
const layers = {
  json: [],
  input: ['json'],
  exchange: ['input'],
  llm: ['exchange'],
  redact: ['exchange'],
  match: ['redact', 'llm'],
  cassette: ['redact', 'llm'],
  store: ['cassette'],
  mocks: ['llm'],
  runs: ['match', 'store', 'mocks'],
  tls: ['input'],
  clients: ['input'],
  template: ['json'],
  manifest: ['input'],
  check: ['manifest', 'template'],
  erdo: ['runs', 'check'],
  proxy: ['runs', 'tls', 'clients'],
  settings: ['runs', 'check'],
  report: ['runs', 'check', 'erdo'],
  session: ['settings', 'proxy', 'erdo', 'report'],
  testing: ['session'],
  cli: ['testing'],
};
const pure = ['json', 'exchange', 'llm', 'redact', 'match', 'cassette', 'mocks', 'template', 'check'];

const reach = (name) => [name, ...layers[name].flatMap(reach)];
const folders = (names) => `^src/(${[...new Set(names)].join('|')})/`;

module.exports = {
  forbidden: [
    ...Object.keys(layers).map((name) => ({
      name: `layer-${name}`,
      severity: 'error',
      from: { path: folders([name]) },
      to: { path: '^src/', pathNot: folders(reach(name)) },
    })),
    {
      name: 'folder-without-a-layer',
      severity: 'error',
      from: { path: '^src/[^/]+/', pathNot: folders(Object.keys(layers)) },
      to: {},
    },
    {
      name: 'no-io',
      severity: 'error',
      from: { path: folders(pure) },
      to: { path: '^(node:)?(fs|net|tls|https?|dns|child_process)(/|$)|^src/input/read' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    {
      name: 'no-development-packages',
      severity: 'error',
      from: { path: '^src/' },
      to: { dependencyTypes: ['npm-dev', 'npm-no-pkg'], dependencyTypesNot: ['type-only', 'npm-peer'] },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    preserveSymlinks: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
