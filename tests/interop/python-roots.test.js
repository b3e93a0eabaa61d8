// The Python hook gives a TLS context a folder of certificates in place of the bundle.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { erdo, folder, ROOT } from '../support/cli.js';
import { startOrigin } from '../support/origin.js';

const PYTHON = join(ROOT, '.cache/venv/clients/bin/python');

async function python(program, { flags = [], env, cwd = folder() } = {}) {
  const run = await erdo(['run', '--ca-dir', 'ca', ...flags, '--', PYTHON, '-c', program], { cwd, env });
  expect(run.status, run.stderr).toBe(0);
  return run.stdout.trim();
}

const openssl = (...args) => execFileSync('openssl', args, { encoding: 'utf8', stdio: 'pipe' }).trim();

test('each certificate is filed under the name by which OpenSSL looks for it', async () => {
  const cwd = folder({ 'wide.cnf': '[req]\ndistinguished_name=dn\nstring_mask=MASK:0x800\n[dn]\n' });
  const subjects = [
    ['/CN=  Two   Spaces /O=MiXeD'],
    ['/CN=Zoë Ünï 東京/C=DE'],
    ['/CN=b+OU=aaa+O=A'],
    [`/CN=${'x'.repeat(60)}/O=${'y'.repeat(60)}/L=${'z'.repeat(128)}`],
    ['/CN=Wide Ünï', '-config', join(cwd, 'wide.cnf')],
    ['/CN=twin'],
    ['/CN=TWIN'],
  ];
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', join(cwd, 'key')];
  const own = subjects.map((subject) => openssl('req', '-x509', '-utf8', ...key, '-subj', ...subject));
  writeFileSync(join(cwd, 'own.pem'), own.join('\n'));
  const program = 'import os, ssl; ssl.create_default_context(); print(os.environ["SSL_CERT_FILE"])';
  const bundle = await python(program, { cwd, env: { SSL_CERT_FILE: join(cwd, 'own.pem') } });

  const filed = readdirSync(`${bundle}.d`).sort();
  expect(filed).toHaveLength(readFileSync(bundle, 'utf8').match(/BEGIN CERT/g).length);
  const copies = folder(Object.fromEntries(filed.map((name) => [`${name}.pem`, readFileSync(`${bundle}.d/${name}`)])));
  openssl('rehash', copies);
  const links = readdirSync(copies).filter((name) => !name.endsWith('.pem'));
  expect(filed).toEqual(links.sort());
});

const ASK = `
import httpx, requests, ssl, urllib.request
URL = "https://api.example.test/"
def outcome(ask):
    try:
        return ask()
    except Exception as error:
        return "refused" if "CERTIFICATE_VERIFY_FAILED" in str(error) else repr(error)
clients = [lambda: httpx.get(URL).text, lambda: requests.get(URL).text, lambda: urllib.request.urlopen(URL).read().decode()]
print(*map(outcome, clients))`;

test("a host that is passed through is trusted on the user's own roots, and only then", async () => {
  const origin = await startOrigin((_, res) => res.end('hello'));
  const flags = [...origin.flags, '--passthrough', 'api.example.test'];
  const env = { REQUESTS_CA_BUNDLE: origin.flags[origin.flags.indexOf('--upstream-ca') + 1] };
  expect(await python(ASK, { flags, env })).toBe('hello hello hello');
  expect(await python(ASK, { flags })).toBe('refused refused refused');
});

test('a context reads no certificate at first, and lists them all when asked', async () => {
  const program = `
import _ssl, os, pathlib, ssl
bundle = os.environ["SSL_CERT_FILE"]
for context in ssl.create_default_context(), ssl.create_default_context(cafile=pathlib.Path(bundle)):
    print(_ssl._SSLContext.cert_store_stats(context)["x509"], context.cert_store_stats()["x509"] - open(bundle).read().count("BEGIN CERT"))`;
  expect(await python(program)).toBe('0 0\n0 0');
});

test("a test's own file is read as usual, and nothing is written beside it", async () => {
  const program = `
import os, shutil, ssl
os.environ["SSL_CERT_FILE"] = shutil.copy("ca/ca.pem", "own.pem")
print(len(ssl.create_default_context(cafile="own.pem").get_ca_certs()), ssl.create_default_context() and os.path.exists("own.pem.d"))`;
  expect(await python(program)).toBe('1 False');
});

test('where the folder cannot be made, the bundle is read as usual', async () => {
  const origin = await startOrigin((_, res) => res.end('hello'));
  const program = `import os; open(os.environ["SSL_CERT_FILE"] + ".d", "w").close()${ASK}`;
  expect(await python(program, { flags: origin.flags })).toBe('hello hello hello');
});

test('a folder that is there only among faked files is not used', async () => {
  const origin = await startOrigin((_, res) => res.end('hello'));
  const program = `import os; os.path.isdir = os.access = lambda path, *_: path.endswith(".d")${ASK}`;
  expect(await python(program, { flags: origin.flags })).toBe('hello hello hello');
});
