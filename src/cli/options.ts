import { type Command, Option } from 'commander';
import { loadSettings, parseSetting } from '../app/settings/load.js';
import { DEFAULTS, keyOf, SETTING_NAMES, SETTINGS, type SettingName, type Settings } from '../app/settings/table.js';
import { SETTING_GROUPS } from './help.js';
import { say } from './output.js';

const LISTENER_ONLY: readonly SettingName[] = ['host', 'port', 'allow'];

/** Up to this many flags are easier to read as one list. */
const MAX_UNGROUPED = 10;

type Helps = Partial<Record<SettingName, string>>;

/** The help of the switches that also have a `--no-` flag. */
const OPPOSITES: Helps = {
  offline: 'do not go offline, even though CI is set',
  presets: 'treat known clients like any other',
  findAgents: 'use only the definitions that are named',
};

/** The settings of every command that starts a private proxy. */
export const PROXY_SETTINGS = SETTING_NAMES.filter((name) => !LISTENER_ONLY.includes(name));

function optionFor(name: SettingName, help = SETTINGS[name].help): Option {
  const { kind, value } = SETTINGS[name];
  const flag = `--${keyOf(name)}`;
  if (kind === 'switch') return new Option(flag, help);
  const usual = kind !== 'list' && DEFAULTS[name] ? ` (default: ${DEFAULTS[name]})` : '';
  return new Option(`${flag} <${value}>`, help + usual).argParser((text, earlier: unknown) => {
    const parsed = parseSetting(name, text, flag);
    return Array.isArray(earlier) && Array.isArray(parsed) ? [...earlier, ...parsed] : parsed;
  });
}

function addSetting(command: Command, name: SettingName, heading: string, help?: string): void {
  command.addOption(optionFor(name, help).helpGroup(heading));
  const opposite = OPPOSITES[name];
  if (opposite) command.addOption(new Option(`--no-${keyOf(name)}`, opposite).helpGroup(heading));
}

/** Gives a command these settings' flags, and `--config`. `helps` rewords those that mean something else to it. */
export function withSettings(command: Command, names: readonly SettingName[], helps: Helps = {}): Command {
  const groups = names.length > MAX_UNGROUPED ? Object.entries(SETTING_GROUPS) : [];
  const grouped = groups.flatMap(([, members]) => members);
  for (const name of names) if (!grouped.includes(name)) addSetting(command, name, 'Options:', helps[name]);
  command.option('--config <file>', 'config file (default: the nearest erdo-proxy.yaml in this repository)');
  for (const [heading, members] of groups) {
    for (const name of members) if (names.includes(name)) addSetting(command, name, heading, helps[name]);
  }
  return command;
}

/** `--format`, whose first choice is the default. */
export function formatOption(...choices: string[]): Option {
  return new Option('--format <format>', 'how to print the result').choices(choices).default(choices[0]);
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText('after', `\nExample${examples.length > 1 ? 's' : ''}:\n  ${examples.join('\n  ')}`);
}

export function settingFlags(command: Command): Partial<Settings> & { config?: string } {
  const options = command.opts();
  return Object.fromEntries([...SETTING_NAMES, 'config'].map((name) => [name, options[name]]));
}

/** The settings in force: the command's flags over the variables over the config file. */
export function settingsOf(command: Command): Promise<Settings> {
  return loadSettings(settingFlags(command), process.env, (text) => say(text, 'notice'));
}

/** Those of these options that the command line gave, as words to repeat. */
export function givenFlags(command: Command, names: readonly string[]): string[] {
  return names.flatMap((name) => {
    if (command.getOptionValueSource(name) !== 'cli') return [];
    const value: unknown = command.getOptionValue(name);
    if (value === false) return [`--no-${keyOf(name)}`];
    return value === true ? [`--${keyOf(name)}`] : [`--${keyOf(name)}`, String(value)];
  });
}
