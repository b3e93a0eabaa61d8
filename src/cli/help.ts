import type { SettingName } from '../app/settings/table.js';

export const ABOUT =
  "Records an AI agent's calls to models and other servers in YAML files, called cassettes, and replays them, " +
  'so that its tests need no key and no network.';

/** Each file in commands/ with its summary, under the headings and in the order that `--help` shows. */
const COMMAND_GROUPS: Record<string, Record<string, string>> = {
  'Record and replay:': {
    run: 'record your agent or its tests, and replay them from then on',
    'agent-test': 'run agent_test_* functions, each with a cassette of its own',
    mcp: 'wrap a local MCP server, to record and replay it too',
    listen: 'keep a proxy running; this is the default with no command',
    env: 'print the variables that point a shell at a running proxy',
  },
  'Read what was recorded:': {
    diff: 'show what changed in prompts, tool calls and answers',
    view: 'write an HTML page that shows the conversations',
    stats: 'count calls, tokens and cost',
  },
  'Find problems:': {
    learn: 'find the values that change on every run and spoil a replay',
    doctor: 'check that Node, Python, curl, Go and Java go through the proxy',
    chaos: 'replay with errors and delays, to see how your agent copes',
  },
  'Look after cassettes:': {
    import: 'convert recordings from vcrpy, VCR, go-vcr, cassetter or HAR',
    verify: 'check cassettes for secrets and damage',
    scrub: 'remove secrets from cassettes that are already recorded',
    prune: 'remove the recordings that no test uses',
    merge: "merge two branches' versions of a cassette, for git",
    upgrade: 'rewrite old cassettes in the newest format',
  },
  'For agents built on the Erdo platform:': {
    check: "find mistakes in an agent's steps and templates",
    render: 'fill in one template as Erdo would',
  },
};

export const COMMANDS = Object.entries(COMMAND_GROUPS).flatMap(([heading, summaries]) =>
  Object.entries(summaries).map(([name, summary]) => ({ name, summary, heading })),
);

/** For a command with many flags. A setting that is in no group stands first, with the command's own options. */
export const SETTING_GROUPS: Record<string, readonly SettingName[]> = {
  'Where to listen:': ['host', 'port', 'allow'],
  'Recording and replaying:': [
    'cassette',
    'dir',
    'offline',
    'refresh',
    'adopt',
    'prune',
    'mode',
    'allowRepeats',
    'pace',
  ],
  'Matching a request to a recording:': [
    'mask',
    'strict',
    'allDifferences',
    'matchHeaders',
    'matchCredentials',
    'presets',
    'literalPaths',
  ],
  'What is stored:': ['passthrough', 'ignore', 'shared', 'recordErrors', 'keepHeaders', 'envFile', 'descriptorSet'],
  'Made-up replies and failures:': ['mocks', 'fault'],
  'Limits and reports:': ['maxRequests', 'maxTokens', 'report'],
  "The agent's definition:": ['agent', 'findAgents', 'python'],
  'Reaching the real servers (upstream):': ['upstreamProxy', 'upstreamCa', 'upstreamTimeout', 'connectTo'],
  'Setting up clients:': ['reverse', 'caDir'],
};
