import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { exampleProject } from '../support/example.ts';
import { plan } from '../support/files.ts';
import { ROOT } from '../support/project.ts';
import { testWith } from '../support/tools.ts';

const [, ...TASKS] = readFileSync(join(ROOT, 'docs/guide.md'), 'utf8').split(/^## /m);
const withTools = testWith('postgres', 'psql', 'redis-server', 'bwrap', 'curl', 'faketime', 'chromium-headless-shell');

for (const task of TASKS) {
  const blocks = Array.from(task.matchAll(/^```(\w+)\n([\s\S]*?)^```$/gm), ([, language, text]) => ({
    language,
    text,
  }));
  if (blocks.length === 0) continue;

  withTools(`the guide's example of "${task.split('\n', 1)[0]}" passes`, async () => {
    const home = await exampleProject();
    await home.shell('rm .warden/plans/*; sed -i /WARDEN_CHAINS/d .warden/warden.config.sh');
    home.write({ 'plans/a.md': plan('warden_pass a') });
    let commands = 'warden check-tiers --strict && warden run';
    for (const { language, text } of blocks) {
      const [, file, content] = /^(?:#|--) (\S+\.\w+)\n([\s\S]*)/.exec(text) ?? [];
      const path = `../${file}`;
      if (file) home.write({ [path]: (home.exists(path) ? home.read(path) : '') + content });
      else if (language === 'bash') home.write({ 'plans/a.md': plan(text, 'needs-server', ['needs-postgres']) });
      else commands = text;
    }
    const { status, output } = await home.shell(`set -e\n${commands}`);
    expect([status, output]).toEqual([0, expect.stringMatching(/^(PASS|SKIP) a /m)]);
  });
}
