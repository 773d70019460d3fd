// A case file is markdown. Each `## name` has a `bash` block, which is a plan's code, and then a `results` block:
//
//     pass a                   The block lists every result of the plan, as a status and a name.
//     fail _exit
//       line: 2                The trail and the console give this line of the case's block.
//       detail: /status 7/     The recorded detail matches this pattern.
//       console: /Rerun/       The console's output matches this pattern.
//
// The indented lines are optional. A `markdown` block in place of the `bash` block is a whole plan.
// A `bash` block above the first case starts the code of every case. All prose is for the reader.
import { readFileSync } from 'node:fs';
import MarkdownIt from 'markdown-it';
import { expect } from 'vitest';
import { plan } from './files.ts';

/** The path of a case file starts from `test/`. */
export function readCases(path) {
  return parseCases(readFileSync(new URL(`../${path}`, import.meta.url), 'utf8'), path);
}

export function parseCases(text, path) {
  const tokens = new MarkdownIt().parse(text, {});
  const sections = [{ blocks: [] }];
  for (const [at, token] of tokens.entries()) {
    if (token.type === 'heading_open' && token.tag === 'h2')
      sections.push({ name: tokens[at + 1].content, blocks: [] });
    if (token.type === 'fence') sections.at(-1).blocks.push(token);
  }
  const [intro, ...cases] = sections;
  if (cases.length === 0) throw new Error(`${path} has no cases`);
  if (intro.blocks.some(({ info }) => info !== 'bash')) throw new Error(`${path} has a block that is in no case`);
  const start = intro.blocks.map(({ content }) => content).join('');

  return cases.map(({ name, blocks }) => {
    const place = `${path}: "${name}"`;
    if (!/^(bash|markdown),results$/.test(blocks.map(({ info }) => info).join()))
      throw new Error(`${place} needs a bash block and then a results block`);
    const [source, expected] = blocks;
    const results = parseResults(expected.content, place);
    if (source.info === 'markdown') return { name, markdown: source.content, linesAbove: 0, results };
    const linesAbove = plan(`${start}CASE`).split('\n').indexOf('CASE');
    return { name, code: start + source.content.trimEnd(), linesAbove, results };
  });
}

function parseResults(text, place) {
  const results = [];
  for (const row of text.trimEnd().split('\n')) {
    const line = /^ {2}line: (\d+)$/.exec(row);
    const pattern = /^ {2}(detail|console): \/(.+)\/$/.exec(row);
    if (/^(pass|fail|skip) \S/.test(row)) results.push({ result: row });
    else if (line && results.length > 0) results.at(-1).line = Number(line[1]);
    else if (pattern && results.length > 0) results.at(-1)[pattern[1]] = new RegExp(pattern[2]);
    else throw new Error(`${place} needs a result in place of "${row}"`);
  }
  return results;
}

/** The cases become the plans `0`, `1` and so on of one run, which must exit 1 if a case has a failure, or else 0. */
export async function runCases(home, cases, { labels = [], flags = '', anyOrder = false } = {}) {
  for (const [at, { code, markdown }] of cases.entries())
    home.write({ [`plans/${at}.md`]: markdown ?? plan(code, ...labels) });
  const run = await home.warden(`run ${flags}`.trim());
  const ordered = (list) => (anyOrder ? list.toSorted((a, b) => a.result.localeCompare(b.result)) : list);
  const records = home.asserts().map((record) => ({ ...record, result: `${record.status} ${record.name}` }));

  for (const [at, { name, results, linesAbove }] of cases.entries()) {
    const message = `${name}\n${run.output}`;
    const actual = ordered(records.filter((record) => record.plan === `${at}`));
    const expected = ordered(results);
    expect(actual.map(resultOf), message).toEqual(expected.map(resultOf));
    for (const [n, wanted] of expected.entries()) {
      if (wanted.detail) expect(actual[n].detail, message).toMatch(wanted.detail);
      if (wanted.console) expect(run.stdout, name).toMatch(wanted.console);
      if (wanted.line) {
        expect(actual[n].line - linesAbove, message).toBe(wanted.line);
        expect(run.stdout, name).toContain(`.warden/plans/${at}.md:${actual[n].line}`);
      }
    }
  }
  const hasFailure = cases.some(({ results }) => results.some(({ result }) => result.startsWith('fail ')));
  expect(run.status, run.output).toBe(hasFailure ? 1 : 0);
  return run;
}

const resultOf = ({ result }) => result;
