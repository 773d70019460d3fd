// Takes the WiCE corpus through measure, gate, sample and agreement, with a local model as the judge.
// npm run bench:model -- WICE_FOLDER [PYTHON HUB_NAME]; docs/performance.md has the steps.

import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { execa } from 'execa';
import { sha256 } from '../src/base/hash.ts';
import { jsonLines } from '../test/support/files.ts';
import { CLI, command, folder, interleave, time, warden } from './harness.ts';
import { times } from './inputs.ts';
import { databaseWith, stopServices } from './services.ts';

const [wice, python, hubName] = process.argv.slice(2);
const { WARDEN_NLI_MODEL, NODE_PATH, PATH } = process.env;
if (!wice || !WARDEN_NLI_MODEL?.startsWith('onnx:/')) {
  console.error('Set WARDEN_NLI_MODEL=onnx:/FOLDER, and name the WiCE folder.');
  process.exit(2);
}

const readJsonLines = (path) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const annotated = new Map(
  readJsonLines(join(wice, 'wice-dev-labels.jsonl')).map(({ wiki, anchor, label }) => [`${wiki}#${anchor}`, label]),
);

const CORPUS = readFileSync(join(wice, 'wice-dev.sql'), 'utf8');
/** The first section of every tenth wiki cites the signals of the wiki before it. */
const BREAK_A_TENTH = `
  update wikis set citation_declarations = jsonb_set(citation_declarations, '{0,signalIds}', others)
  from (select lookup_key as key, row_number() over sorted as n, lag(citation_declarations -> 0 -> 'signalIds') over sorted as others
        from wikis window sorted as (order by lookup_key)) shifted
  where lookup_key = key and n % 10 = 0;`;

let sample;
/** The pairs that the annotators found supported. */
let supported;

async function trial(model, url, brokenUrl) {
  const cwd = folder({ '.warden/plans/.keep': '' });
  const env = { PATH, HOME: cwd, NODE_PATH, WARDEN_NLI_MODEL: model, DATABASE_URL: url };
  const took = {};
  const step = async (title, args, more) => {
    const options = { cwd, env: { ...env, ...more }, extendEnv: false, reject: false };
    const { exitCode, stdout, stderr, durationMs } = await execa(
      'node',
      [CLI, 'citations', ...args.split(' ')],
      options,
    );
    console.log(`\n## ${model}: ${title} (exit ${exitCode}, ${time(durationMs)})\n${stderr}`);
    took[title] = time(durationMs);
    return args.includes('--json') && stdout ? JSON.parse(stdout) : {};
  };

  const measured = await step('measure', 'measure --all --rebind --json');
  if (!measured.judgments) throw new Error(`${model} measured nothing: ${measured.detail}`);
  // The gates come before the labels, which may have the floor refused.
  const own = await step("gate, the floor's own corpus", 'gate --json');
  const broken = await step('gate, a tenth broken', 'gate --json', { DATABASE_URL: brokenUrl });

  await step('sample', `sample ${measured.run} --fraction 1 --out sample.csv`);
  const recalls = readJsonLines(join(cwd, measured.judgments)).filter(({ kind }) => kind === 'recall');
  const places = new Map(
    recalls.map((record) => [record.premise_sha256 + record.hypothesis_sha256, `${record.wiki}#${record.anchor}`]),
  );
  sample = parse(readFileSync(join(cwd, 'sample.csv')), { bom: true, columns: true });
  const labelOf = ({ premise, hypothesis }) =>
    annotated.get(places.get(sha256(premise) + sha256(hypothesis.replace(/^'/, ''))));
  supported = sample.filter((pair) => labelOf(pair) === 'supported');
  const rows = sample.filter(labelOf).map((pair) => ({ id: pair.id, label: supported.includes(pair) ? 'yes' : 'no' }));
  writeFileSync(join(cwd, 'labels.csv'), stringify(rows, { header: true }));
  const agreement = await step(
    "agreement with WiCE's annotators",
    `agreement ${measured.run} --labels labels.csv --json`,
  );
  const after = await step('gate, after the human check', 'gate --json');

  const outcome = ({ passed }) => (passed === undefined ? 'refused' : passed ? 'passes' : 'fails');
  const controls = [own, broken].flatMap(({ control }) => control ?? []);
  const total = (field) => controls.reduce((sum, control) => sum + control[field], 0);
  return {
    Judge: model,
    'Pairs (with no verdict)': `${measured.calls.distinct} (${measured.calls.errors})`,
    'Recall, precision, strict': [measured.recall, measured.precision, measured.strict_precision].join(', '),
    'Time to measure': took.measure,
    'Time to gate': took["gate, the floor's own corpus"],
    Bound: measured.bound,
    'Repeats that flipped': `${total('flips')} of ${total('pairs')}`,
    'Own corpus': outcome(own),
    'A tenth broken': `${outcome(broken)}, ${broken.sections?.broke.length ?? 0} named`,
    Labels: agreement.labelled,
    Agreement: agreement.agreement,
    Kappa: `${agreement.kappa} (${agreement.kappa_interval?.join(' to ')})`,
    'Human check': agreement.status,
    'Gate after it': outcome(after),
  };
}

/** Times warden against Python. Both load their model, and judge the same pairs on every core. */
async function againstPython(count) {
  const pairs = sample
    .slice(0, count)
    .map(({ premise, hypothesis }) => ({ premise: premise.replace(/^\[\d+\] /gm, ''), hypothesis }));
  const given = [];
  const gives = (text) => given.push(text.match(/\w*SUPPORTED/g)) && given.at(-1).length === count;
  const options = { cwd: folder({ pairs: jsonLines(pairs) }), stdin: 'pairs', gives };
  const ours = warden('judge', { ...options, env: { WARDEN_NLI_MODEL, NODE_PATH } });
  const theirs = command([python, resolve('bench/pipeline.py'), hubName], { ...options, env: process.env });
  const times = await interleave(1, ours, theirs);
  const same = given[0].filter((verdict, at) => verdict === given[1][at]).length;
  console.log(`\n${count} pairs: warden ${time(times[0])}, Python ${time(times[1])}; ${same} verdicts are the same`);
}

async function verdictsOn(pairs) {
  const env = { PATH, NODE_PATH, WARDEN_NLI_MODEL };
  const options = { cwd: folder({}), env, extendEnv: false, input: jsonLines(pairs), lines: true };
  return (await execa('node', [CLI, 'judge'], options)).stdout.map((line) => JSON.parse(line).verdict);
}

/** Judges a set of wiki sections in markdown, which a model wrote and labelled. */
async function awkwardSections(name) {
  const sections = readJsonLines(`bench/sections/${name}.jsonl`);
  const wrong = (await verdictsOn(sections)).filter((verdict, at) => verdict !== sections[at].label);
  const passed = wrong.filter((verdict) => verdict === 'SUPPORTED').length;
  console.log(
    `Sections, ${name}: ${sections.length - wrong.length} of ${sections.length} right; ${passed} false ones pass`,
  );
}

/** Counts how many sections pass when each has this many supported claims, and all of their sources. */
async function compounded(claims) {
  const sections = times(50, (n) => {
    const own = times(claims, (at) => supported[(n + 37 * at) % supported.length]);
    const all = (field) => own.map((pair) => pair[field]).join('\n\n');
    return { premise: all('premise'), hypothesis: all('hypothesis') };
  });
  const passed = (await verdictsOn(sections)).filter((verdict) => verdict === 'SUPPORTED').length;
  console.log(`Of 50 sections of ${claims} supported claims, ${passed} pass`);
}

try {
  const urls = [await databaseWith(CORPUS), await databaseWith(CORPUS + BREAK_A_TENTH)];
  const results = [await trial('lexical', ...urls)];
  if (python) await againstPython(200);
  for (const name of ['tuned', 'unseen']) await awkwardSections(name);
  for (const claims of [1, 3]) await compounded(claims);
  results.push(await trial(WARDEN_NLI_MODEL, ...urls));
  console.log();
  for (const field of Object.keys(results[0]))
    console.log(`| ${field} | ${results.map((result) => result[field]).join(' | ')} |`);
} finally {
  await stopServices();
}
