import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { extractScript } from '../../../src/project/plans/script.ts';
import { FENCE, plan } from '../../support/files.ts';
import { project } from '../../support/project.ts';

const fenced = (fence, info) => (code) => `${fence}${info}\n${code}\n${fence}`;
const RUNS = [
  fenced(FENCE, 'bash'),
  fenced('~~~', 'bash'),
  fenced('`````', ' Bash  '),
  fenced(FENCE, 'BASH title="no-run"'),
  fenced(FENCE, '{.bash}'),
  (code) => `<details>\n<summary>More</summary>\n${fenced(FENCE, 'bash')(code)}\n</details>`,
];
const NEVER_RUNS = [
  fenced(FENCE, 'bash no-run'),
  fenced(FENCE, 'sh'),
  fenced(FENCE, 'bashful'),
  fenced(FENCE, ''),
  (code) => `<!--\n\n${fenced(FENCE, 'bash')(code)}\n\n-->`,
  (code) => fenced('````', 'markdown')(fenced(FENCE, 'bash')(code)),
  (code) => `- item\n\n  ${FENCE}bash\n  ${code}\n  ${FENCE}`,
  (code) => `> ${FENCE}bash\n> ${code}\n> ${FENCE}`,
  (code) => `Prose with \`<!--\` and ${code}`,
];

test('exactly the top-level bash fences run, each line where the markdown has it', async () => {
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...RUNS, ...NEVER_RUNS)), (forms) => {
      const markdown = forms
        .map((form, index) => form(`echo ${RUNS.includes(form) ? 'runs' : 'idle'} ${index}`))
        .join('\n\n');
      const { code, problems } = extractScript(markdown);
      const numbered = (text, pattern) =>
        text.split('\n').flatMap((line, index) => (pattern.test(line) ? [`${index} ${line}`] : []));
      expect(problems).toEqual([]);
      expect(numbered(code, /./)).toEqual(numbered(markdown, /^echo runs/));
    }),
  );
});

test('in any markdown, a line that runs is the end of the same line of the source', async () => {
  const line = fc.constantFrom(
    FENCE,
    `${FENCE}bash`,
    '~~~bash',
    '~~~',
    '````',
    '<!--',
    '-->',
    '- a',
    '> b',
    '',
    ' echo',
    '    c',
  );
  await fc.assert(
    fc.property(fc.array(line, { maxLength: 30 }), (lines) => {
      const running = extractScript(lines.join('\n')).code.split('\n');
      expect(running.filter((code, index) => !(lines[index] ?? '').endsWith(code))).toEqual([]);
    }),
  );
});

test('CRLF and a BOM change nothing', async () => {
  const clean = plan('x=$(cat <<END\ntwo\nEND\n)\nwarden_fail "one $x"');
  const home = project({ 'plans/a.md': `\ufeff${clean.replaceAll('\n', '\r\n')}` });
  expect((await home.warden('run')).stdout).toContain('a.md:10');
  expect(home.results()).toEqual(['fail one two']);
});

test('a plan in UTF-16 is refused, naming the cause', async () => {
  const home = project({ 'plans/a.md': Buffer.from(`\ufeff${plan('warden_pass a')}`, 'utf16le') });
  expect(await home.warden('run')).toMatchObject({ status: 2, stderr: expect.stringContaining('not UTF-8') });
});
