import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { eitherWay } from '../../../manual/support.ts';
import { untilOutput } from '../../../support/processes.ts';
import { pagePlan, site } from './site.ts';

const TOOLS = ['chromium-headless-shell'];
const filesIn = (home, ending) => home.list('logs').filter((name) => name.endsWith(ending));

eitherWay(({ test, make, isSealed }) => {
  test(
    'a failure shows the page, what went wrong in it and a picture, and no earlier request',
    async () => {
      const font = isSealed ? '<link rel=stylesheet href=https://fonts.example/a.css>' : '';
      const home = make({
        ...site(),
        ...pagePlan(`warden_http GET /status/418
show '${font}<h1>Cart</h1><a href=/>Home</a><iframe srcdoc="<button>Pay</button>"></iframe>
<script>console.error("no prices"); fetch("/status/500").then(() => document.body.append("done"))</script>'
warden_page_has ready done
briefly warden_page_has total 12.50`),
      });
      const { stdout } = await home.warden('run');
      expect(stdout).toMatch(/The page at http.*\n +│ - heading "Cart" \[level=1\]\n +│ - link "Home"\n/);
      expect(stdout).toMatch(/- iframe:\n +│ {3}- button "Pay"/);
      expect(stdout).toMatch(/console.error: no prices\n.*GET http.*\/status\/500: 500/);
      expect(stdout).not.toMatch(/418|WARDEN_REACH|left running/);
      if (isSealed) expect(stdout).toContain('GET https://fonts.example/a.css: kept out by the sandbox');
      await home.warden('report --html page.html');
      expect(home.read('../page.html')).toMatch(/total.*heading.*<img [^>]*src="data:image\/png/s);
      expect(filesIn(home, '.zip')).toEqual([]);
    },
    TOOLS,
  );

  test(
    'a long page is cut to a screen, with its dialog first',
    async () => {
      const page = `<nav>${'<a href=/>Menu</a>'.repeat(50)}</nav><ul>${'<li>Row'.repeat(50)}</ul><p>Sum<dialog open>Sure?`;
      const { stdout } = await make({ ...site(), ...pagePlan(`show '${page}'; warden_fail a`) }).warden('run');
      expect(stdout).toMatch(/│ - dialog: Sure\?\n.*navigation: …\n.*list:\n(.*Row\n){5}.*… and 45 more\n.*Sum/);
    },
    TOOLS,
  );

  test(
    'secrets are masked in the text, and painted over in the picture',
    async () => {
      const shows = (
        key,
      ) => `show '<p style="width: 400px" id=key></p><table><tr><td><input type=password><td><input type=password id=b></table>'
warden_browser_fill 'td:first-child input' "$WEAK"; warden_browser_fill '#b' 'long walk 99'
warden_browser_eval "void (key.textContent = '${key}', document.activeElement.blur())"`;
      const home = make({
        ...site('API_KEY=first-key-1234 OTHER_KEY=other-key-5678 WEAK=plum'),
        ...pagePlan(`${shows('$API_KEY')}; warden_fail a
warden_page_value kept "$WEAK" 'td:first-child input'
${shows('$OTHER_KEY')}; echo "typed $(warden_browser_eval b.value)"; warden_fail b`),
      });
      const { stdout } = await home.warden('run');
      expect(home.results()).toEqual(['fail a', 'pass kept', 'fail b']);
      expect(stdout + home.contents('logs', 'runs')).not.toMatch(/plum|long walk|-key-\d/);
      const [first, second] = filesIn(home, '.png').map((name) => readFileSync(home.path(`logs/${name}`)));
      expect(first.equals(second)).toBe(true);
    },
    TOOLS,
  );

  test(
    '--trace keeps the trace of a failed plan, and its command serves that',
    async () => {
      const home = make({ ...site(), ...pagePlan('show "<p>a"; warden_eq a 1 "$N"') });
      await home.warden('run --trace', { env: { N: '1' } });
      expect(filesIn(home, '.zip')).toEqual([]);
      const { stdout } = await home.warden('run --trace', { env: { N: '2' } });
      const [name] = filesIn(home, '.zip');
      expect(readFileSync(home.path(`logs/${name}`), 'latin1')).toMatch(/^PK.*trace\.trace/s);
      const [, command] = /Open its trace.*with: (.*)/.exec(stdout);
      expect(command).toContain(name);
      const viewer = home.start([`exec ${command}`], { through: ['bash', '-c'], env: { BROWSER: 'true' } });
      const [url] = await untilOutput(viewer.child.stdout, /http:\/\/\S+/);
      expect((await fetch(url)).status).toBe(200);
    },
    TOOLS,
  );
});
