import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { erdo, ROOT } from '../support/cli.js';

test('the page draws each step, and choosing a path dims the steps that are not on it', async () => {
  const { stdout } = await erdo(['check', join(ROOT, 'examples/checker/triage.yaml'), '--format', 'html']);
  const executablePath = execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  const browser = await chromium.launch({ executablePath });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.setContent(stdout);
  const lit = () => page.locator('.node:not(.dim) .name').allTextContents();
  expect(await lit()).toEqual(['classify', 'page', 'apologise', 'reply']);
  await page.getByRole('button', { name: 'classify [error]' }).click();
  expect(await lit()).toEqual(['classify', 'apologise']);
});
