import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { cassetteFiles, completion, exchange, support } from '../review/recordings.js';
import { erdo, folder } from '../support/cli.js';

const QUIET = ['background-networking', 'component-update', 'sync', 'quic'].map((name) => `--disable-${name}`);

let browser;
beforeAll(async () => {
  const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => process.env.PATH.split(delimiter).map((path) => join(path, name)))
    .find((path) => existsSync(path));
  if (!executablePath) throw new Error('These tests need Chromium on PATH.');
  browser = await chromium.launch({ executablePath, args: [...QUIET, '--no-first-run'] });
});
afterAll(() => browser?.close());

/** Opens `content` offline. `problems` gathers errors, dialogs and every request for anything but the page. */
async function open(content, options) {
  const file = join(folder(), 'page.html');
  writeFileSync(file, content);
  const page = await browser.newPage({ offline: true, ...options });
  onTestFinished(() => page.close());
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => problems.push(message.text()));
  page.on('dialog', (dialog) => problems.push('dialog') && dialog.dismiss());
  page.on('request', (request) => request.isNavigationRequest() || problems.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  return { page, problems };
}

const view = async (cwd) => (await erdo(['view', '--out', '-'], { cwd })).stdout;

async function shop() {
  const files = {
    ...cassetteFiles('cassettes/refund', await support('refund')),
    ...cassetteFiles('cassettes/delivery', await support('delivery')),
  };
  return view(folder(files));
}

test('a conversation shows its turns, tool calls, sub-agent and tokens, and the raw exchange on a click', async () => {
  const { page, problems } = await open(await shop());
  const refund = page.locator('section', { hasText: 'charged twice' }).locator('> .conversation');
  expect(await refund.locator('> ol > li > .who').allInnerTexts()).toEqual(
    'System Tools User Model Result Model Result Model'.split(' '),
  );
  expect(await refund.locator('> summary').innerText()).toMatch(/3 turns · \d+ in · \d+ out/);
  expect(await refund.locator('.caused > .request > summary').innerText()).toContain('/orders/A-1042');
  expect(await refund.locator('.caused > .conversation > summary').innerText()).toMatch(/sub-agent.*duplicate charge/s);
  const raw = refund.locator('.raw').first();
  expect(await raw.innerText()).not.toContain('POST');
  await raw.locator('summary').click();
  expect(await raw.innerText()).toMatch(/POST https:.*"finish_reason": "tool_calls"/s);
  expect(problems).toEqual([]);
});

test('search keeps what matches, opens the folds around it, and can be cleared', async () => {
  const { page } = await open(await shop());
  const shown = () => page.locator('h2:visible').allInnerTexts();
  await page.keyboard.press('/');
  await page.keyboard.type('THURSDAY');
  expect([await shown(), await page.innerText('#found')]).toEqual([['delivery'], '1 match']);
  await page.fill('#search', '"charges": [');
  expect(await page.locator('.request[open]').count()).toBe(2);
  await page.fill('#search', '(no such text');
  expect([await shown(), await page.innerText('#found')]).toEqual([[], '0 matches']);
  await page.fill('#search', '');
  expect([await shown(), await page.locator('.request[open]').count()]).toEqual([['delivery', 'refund'], 0]);
});

test("the theme follows the system's, and the button overrides it", async () => {
  const { page } = await open(await shop(), { colorScheme: 'dark' });
  const red = async () => Number(/\d+/.exec(await page.evaluate('getComputedStyle(document.body).backgroundColor')));
  expect(await red()).toBeLessThan(50);
  await page.click('#theme');
  expect(await red()).toBeGreaterThan(200);
});

const MARKUP = `"'></title></pre></style></script><script>window.ran=1</script><img src=x onerror="window.ran=1"><!--`;

/** Pages in which every recorded text is `text`. */
async function pagesOf(text) {
  const tool = { type: 'function', function: { name: text, description: text } };
  const said = {
    content: text,
    reasoning: text,
    tool_calls: [{ id: text, function: { name: text, arguments: text } }],
  };
  const messages = ['system', 'user', 'tool'].map((role) => ({ role, content: text }));
  const plain = exchange(`https://shop.example.test/${text.replaceAll(' ', '/')}`, { text }, { [text]: text });
  plain.response.headers = [['location', text]];
  const cwd = folder({
    ...cassetteFiles('cassettes/<i onclick=x>', [
      completion(messages, said, { model: text, tools: [tool], finish: text }),
      plain,
    ]),
    ...cassetteFiles('old/<i onclick=x>', [completion('other', 'Other')]),
  });
  return [await view(cwd), (await erdo(['diff', 'old', 'cassettes', '--format', 'html'], { cwd })).stdout];
}

test('recorded markup is shown as text, in the timeline and side by side', async () => {
  for (const content of await pagesOf(MARKUP)) {
    const { page, problems } = await open(content);
    if (await page.locator('#search').count()) await page.fill('#search', '<img');
    expect(await page.innerText('main')).toContain(MARKUP);
    expect(await page.locator('img, i, [onerror], [onclick], main script').count()).toBe(0);
    expect([await page.evaluate('window.ran'), problems]).toEqual([undefined, []]);
  }
});

test("markup that got past the escaping would still be stopped by the page's policy", async () => {
  const spoiled = (await shop()).replace('<main>', '<main><script>window.ran=1</script>');
  expect(await (await open(spoiled)).page.evaluate('window.ran')).toBeUndefined();
  expect(await (await open(spoiled.replace(/<meta http-equiv[^>]*>/, ''))).page.evaluate('window.ran')).toBe(1);
});

test('nothing runs off the side of a phone', async () => {
  for (const content of [await shop(), ...(await pagesOf('w'.repeat(1000)))]) {
    const { page } = await open(content, { viewport: { width: 360, height: 700 } });
    await page.evaluate('for (const fold of document.querySelectorAll("details")) fold.open = true');
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
  }
});

test('a diff has the old words on the left and the new on the right', async () => {
  const cwd = folder({
    ...cassetteFiles('a', [completion('Colour?', 'It is red.')]),
    ...cassetteFiles('b', [completion('Colour?', 'It is blue.')]),
  });
  const { page } = await open((await erdo(['diff', 'a.yaml', 'b.yaml', '--format', 'html'], { cwd })).stdout);
  expect(await page.locator('tbody td').allInnerTexts()).toEqual(['It is red.', 'It is blue.']);
  const [old, now] = [await page.locator('del').boundingBox(), await page.locator('ins').boundingBox()];
  expect([now.y - old.y, now.x > old.x + 300]).toEqual([0, true]);
});
