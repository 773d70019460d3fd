// npm run bench:browser: a dozen browser plans, in warden and in Playwright's own runner with the same browser.
import { resolve } from 'node:path';
import { plan } from '../test/support/files.ts';
import { freePort } from '../test/support/processes.ts';
import { command, folder, interleave, pathOf, time, warden } from './harness.ts';
import { times } from './inputs.ts';

const { BENCH_PLAYWRIGHT } = process.env;
const BROWSER = pathOf('chromium-headless-shell');
if (!(BENCH_PLAYWRIGHT && BROWSER)) throw new Error('This needs BENCH_PLAYWRIGHT, and chromium-headless-shell on PATH');
const START = `node ${resolve('bench/board/app.cjs')}`;
const PORT = String(await freePort());
const SERVER_URL = `http://127.0.0.1:${PORT}`;

const WITH_HELPERS = `source "$WARDEN_LIB/browser.sh"
warden_browser_login /login ada@example.com 'plum tree 77'
for title in milk tea bread; do
  warden_browser_fill 'textbox "Title"' "$title"
  warden_browser_select 'combobox "Colour"' green
  warden_browser_click 'button "Add"'
  warden_page_has "$title is listed" "$title in green" '#notes'
done
warden_page_count "there are three" 3 listitem
warden_browser_click 'li:has-text("tea") >> button "Delete"'
warden_page_lacks "it has gone" tea '#notes'`;

const IN_PLAYWRIGHT = `const { test, expect } = require('@playwright/test');
test('notes', async ({ page }) => {
  await page.goto('/login');
  await page.getByLabel('Email').fill('ada@example.com');
  await page.getByLabel('Password').fill('plum tree 77');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await expect(page.getByLabel('Password')).toBeHidden();
  for (const title of ['milk', 'tea', 'bread']) {
    await page.getByRole('textbox', { name: 'Title' }).fill(title);
    await page.getByRole('combobox', { name: 'Colour' }).selectOption('green');
    await page.getByRole('button', { name: 'Add' }).click();
    await expect(page.locator('#notes')).toContainText(title + ' in green');
  }
  await expect(page.getByRole('listitem')).toHaveCount(3);
  await page.locator('li:has-text("tea")').getByRole('button', { name: 'Delete' }).click();
  await expect(page.locator('#notes')).not.toContainText('tea');
});`;

function playwright(count) {
  const config = {
    use: { baseURL: SERVER_URL, launchOptions: { executablePath: BROWSER } },
    webServer: { command: START, url: SERVER_URL },
  };
  const cwd = folder({
    ...Object.fromEntries(times(count, (n) => [`${n}.spec.js`, IN_PLAYWRIGHT])),
    'playwright.config.js': `module.exports = ${JSON.stringify(config)}`,
  });
  const words = ['node', `${BENCH_PLAYWRIGHT}/@playwright/test/cli.js`, 'test', '--workers=2', '--reporter=dot'];
  return command(words, { cwd, env: { PORT, NODE_PATH: BENCH_PLAYWRIGHT }, gives: new RegExp(`${count} passed`) });
}

function ours(count, flags) {
  const cwd = folder({
    ...Object.fromEntries(times(count, (n) => [`plans/${n}.md`, plan(WITH_HELPERS, 'needs-server')])),
    'warden.config.sh': `WARDEN_SERVER_START='${START}'`,
  });
  const gives = new RegExp(`Total: ${5 * count} passed, 0 failed`);
  return warden(`run --isolate --jobs 2 ${flags}`, { cwd, env: { SERVER_URL }, gives });
}

console.log("| Plans | Playwright's runner | warden, with reuse | warden, with fresh sandboxes |\n|---|---|---|---|");
for (const count of process.argv[2] ? [Number(process.argv[2])] : [1, 12, 120]) {
  const rounds = count > 50 ? 1 : 5;
  const [peer, ...own] = await interleave(rounds, playwright(count), ours(count, '--reuse'), ours(count, '--no-reuse'));
  console.log(
    `| ${count} | ${time(peer)} | ${own.map((ms) => `${time(ms)} (${(ms / peer).toFixed(2)})`).join(' | ')} |`,
  );
}
