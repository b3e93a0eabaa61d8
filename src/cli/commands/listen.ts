import type { Command } from 'commander';
import { commandAgain } from '../../app/process/command-line.js';
import { type Session, startSession } from '../../app/proxy/session.js';
import { causeList } from '../../app/report/summary.js';
import { DEFAULTS, SETTING_NAMES } from '../../app/settings/table.js';
import { shellWord } from '../../base/text.js';
import { formatOption, settingsOf, withExamples, withSettings } from '../options.js';
import { conclude, say } from '../output.js';

function greeting({ settings, origin, authority, proxy }: Session): string {
  const { mode, offline, refresh, dir, cassette, host, port, caDir, passthrough } = settings;
  const how = [mode, offline && 'offline', refresh && 'refresh'].filter(Boolean).join(', ');
  const flags = [
    host !== DEFAULTS.host && `--host ${shellWord(host)}`,
    port !== DEFAULTS.port && `--port ${proxy.port}`,
    offline && '--offline',
    caDir !== undefined && `--ca-dir ${shellWord(authority.dir)}`,
  ];
  const ca = shellWord(authority.certFile);
  const url = shellWord(origin);
  const byHand = [
    'For curl, Python or Go, these two lines are enough:',
    // curl ignores HTTP_PROXY in capitals, and an inherited https_proxy beats HTTPS_PROXY in most clients.
    `  export HTTPS_PROXY=${url} https_proxy=${url} http_proxy=${url}`,
    `  export SSL_CERT_FILE=${ca} REQUESTS_CA_BUNDLE=${ca} CURL_CA_BUNDLE=${ca}`,
  ];
  return [
    `listening on ${origin} (${how}), cassette "${cassette}" in ${dir}`,
    ...proxy.reverse.map((rule) => `${origin.replace(/\d+$/, String(rule.port))} stands for ${rule.url}`),
    "In the agent's shell, this sets up every client:",
    `  eval "$(${['erdo-proxy env', ...flags].filter(Boolean).join(' ')})"`,
    // Those two lines trust only our CA, so a host that is passed through would fail to verify.
    ...(passthrough.length > 0 ? [] : byHand),
  ].join('\n');
}

async function listen({ format }: { format: string }, command: Command): Promise<void> {
  const stopped = new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
  const settings = await settingsOf(command);
  const session = await startSession(settings, { log: say, command: commandAgain, listener: true });
  say(greeting(session));
  await stopped;
  const report = await session.close();
  for (const text of causeList(report.causes?.filter(({ misses }) => misses > 1) ?? [])) say(text, 'problem');
  await conclude(report, settings, format);
}

export function register(program: Command): void {
  const command = program
    .command('listen')
    .description(
      'Keeps a proxy running, on 127.0.0.1:8080 by default, until you stop it. "erdo-proxy env" points a shell ' +
        'at it. This is what runs when no command is named.',
    )
    .addOption(formatOption('text', 'json'))
    .action(listen);
  withSettings(command, SETTING_NAMES);
  withExamples(command, 'erdo-proxy', 'erdo-proxy --offline --port 9000 --cassette billing');
}
