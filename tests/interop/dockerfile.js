// Carries out the Dockerfile's own instructions without a Docker engine. Each stage is a folder that stands for `/`.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { ROOT } from '../support/cli.js';

const OWN_PATHS = /(?<=^|\s)(?=\/(opt|project)\b)/g;

function instructions() {
  return readFileSync(join(ROOT, 'Dockerfile'), 'utf8')
    .replace(/^#.*\n/gm, '')
    .replace(/\\\n/g, ' ')
    .trim()
    .split(/\n+/)
    .map((line) => /^(\w+) +(.*)/.exec(line).slice(1));
}

/** The build context: what `.dockerignore` lets back in after ignoring everything. */
function copyContext(to) {
  const [first, ...rules] = readFileSync(join(ROOT, '.dockerignore'), 'utf8').match(/^[^#\n].*/gm);
  if (first !== '*') throw new Error('.dockerignore must begin by ignoring everything');
  for (const name of rules.flatMap((rule) => /^!(.*)/.exec(rule)?.[1] ?? [])) {
    cpSync(join(ROOT, name), join(to, name), { recursive: true });
  }
}

/** Builds under `folder`, running commands as `uid`, and gives the last stage. */
export function buildImage(folder, { uid, env }) {
  const stages = new Map([['context', { root: join(folder, 'context') }]]);
  copyContext(stages.get('context').root);
  let stage;
  const inside = (text) => text.replace(OWN_PATHS, stage.root);
  const steps = {
    FROM(text) {
      const [base, , name = 'image'] = text.split(' ');
      stage = { base, root: join(folder, name), env: {} };
      stages.set(name, stage);
    },
    WORKDIR(path) {
      stage.cwd = join(stage.root, path);
      mkdirSync(stage.cwd, { recursive: true });
    },
    COPY(text) {
      const [, from = 'context', paths] = /^(?:--from=(\S+) )?(.*)/.exec(text);
      const sources = paths.split(' ');
      const target = join(stage.cwd, sources.pop());
      for (const source of sources) {
        // A folder's content goes into the target; a file goes into it by name.
        const to = posix.extname(source) ? join(target, basename(source)) : target;
        cpSync(join(stages.get(from).root, source), to, { recursive: true, verbatimSymlinks: true });
      }
    },
    RUN(command) {
      execFileSync('chown', ['-R', `${uid}:${uid}`, stage.root]);
      execFileSync('sh', ['-c', inside(command)], { cwd: stage.cwd, uid, gid: uid, env, stdio: 'pipe' });
    },
    ENV: (text) => Object.assign(stage.env, Object.fromEntries(text.split(/ +/).map((pair) => pair.split('=')))),
    USER: (user) => Object.assign(stage, { uid: Number(user.split(':')[0]) }),
    EXPOSE: (port) => Object.assign(stage, { port: Number(port) }),
    HEALTHCHECK: (text) => Object.assign(stage, { healthCheck: JSON.parse(text.split('CMD ')[1]) }),
    ENTRYPOINT: (text) => Object.assign(stage, { entrypoint: JSON.parse(text).map(inside) }),
  };
  for (const [name, text] of instructions()) {
    if (!steps[name]) throw new Error(`This test does not know the instruction ${name}`);
    steps[name](text);
  }
  return stage;
}
