import { eitherWay } from '../../../manual/support.ts';
import { readCases, runCases } from '../../../support/cases.ts';
import { site } from './site.ts';

eitherWay(({ test, make }) => {
  for (const name of ['steps', 'checks', 'failures', 'sessions'])
    test(`the browser's ${name}`, async () => {
      await runCases(make(site()), readCases(`runner/helpers/browser/cases/${name}.md`), { labels: ['needs-server'] });
    }, ['chromium-headless-shell']);
});
