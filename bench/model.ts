// Takes part of the WiCE corpus through measure, gate, sample and agreement, with a real model as the judge.
// docs/local-model.md has the steps. Arguments: the folder of wice-dev.sql and its labels, and how many sections.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { execa } from 'execa';
import { sha256 } from '../src/base/hash.ts';
import { CLI, folder, time } from './harness.ts';
import { databaseWith, stopServices } from './services.ts';

const [wice, size = '100'] = process.argv.slice(2);
const { WARDEN_NLI_BASE_URL, WARDEN_NLI_MODEL, PATH } = process.env;
if (!wice || !WARDEN_NLI_MODEL || !/^http:\/\/(127\.0\.0\.1|localhost)[:/]/.test(WARDEN_NLI_BASE_URL ?? '')) {
  console.error('Set WARDEN_NLI_BASE_URL to a server on this machine and WARDEN_NLI_MODEL, and name the WiCE folder.');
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

/** Wikis of one section with one or two citations. They take the fewest calls, so the most labels fit in the time. */
const SUBSET = `${readFileSync(join(wice, 'wice-dev.sql'), 'utf8')}
  delete from wikis where lookup_key not in (
    select lookup_key from wikis
    where jsonb_array_length(citation_declarations) = 1 and jsonb_array_length(citation_declarations -> 0 -> 'signalIds') <= 2
    order by lookup_key limit ${Number(size)});`;
/** Every fourth section cites the signals of the section before it. */
const BREAK_A_QUARTER = `
  update wikis set citation_declarations = jsonb_set(citation_declarations, '{0,signalIds}', others)
  from (select lookup_key as key, row_number() over sorted as n, lag(citation_declarations -> 0 -> 'signalIds') over sorted as others
        from wikis window sorted as (order by lookup_key)) shifted
  where lookup_key = key and n % 4 = 0;`;

async function trial(model, url, brokenUrl) {
  const cwd = folder({ '.warden/plans/.keep': '' });
  const env = { PATH, HOME: cwd, WARDEN_NLI_BASE_URL, WARDEN_NLI_MODEL: model, DATABASE_URL: url };
  const step = async (title, args, more) => {
    const options = { cwd, env: { ...env, ...more }, extendEnv: false, reject: false };
    const { exitCode, stdout, stderr, durationMs } = await execa(
      'node',
      [CLI, 'citations', ...args.split(' ')],
      options,
    );
    console.log(`\n## ${model}: ${title} (exit ${exitCode}, ${time(durationMs)})\n${stderr}`);
    return args.includes('--json') && stdout ? JSON.parse(stdout) : {};
  };

  const measured = await step('measure', 'measure --all --rebind --json');
  if (!measured.judgments) throw new Error(`${model} measured nothing: ${measured.detail}`);
  // The gates come before the labels, which may have the floor refused.
  const own = await step("gate, the floor's own corpus", 'gate --json');
  const broken = await step('gate, a quarter broken', 'gate --json', { DATABASE_URL: brokenUrl });

  await step('sample', `sample ${measured.run} --fraction 1 --out sample.csv`);
  const recalls = readJsonLines(join(cwd, measured.judgments)).filter(({ kind }) => kind === 'recall');
  const places = new Map(
    recalls.map((record) => [record.premise_sha256 + record.hypothesis_sha256, `${record.wiki}#${record.anchor}`]),
  );
  const rows = parse(readFileSync(join(cwd, 'sample.csv')), { bom: true, columns: true }).flatMap(
    ({ id, premise, hypothesis }) => {
      const label = annotated.get(places.get(sha256(premise) + sha256(hypothesis.replace(/^'/, ''))));
      return label ? [{ id, label: label === 'supported' ? 'yes' : 'no' }] : [];
    },
  );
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
    Recall: measured.recall,
    Bound: measured.bound,
    'Repeats that flipped': `${total('flips')} of ${total('pairs')}`,
    'Own corpus': outcome(own),
    'A quarter broken': `${outcome(broken)}, ${broken.sections?.broke.length ?? 0} named`,
    Labels: agreement.labelled,
    Agreement: agreement.agreement,
    Kappa: `${agreement.kappa} (${agreement.kappa_interval?.join(' to ')})`,
    'Human check': agreement.status,
    'Gate after it': outcome(after),
  };
}

try {
  const urls = [await databaseWith(SUBSET), await databaseWith(SUBSET + BREAK_A_QUARTER)];
  const results = [await trial('lexical', ...urls), await trial(WARDEN_NLI_MODEL, ...urls)];
  console.log();
  for (const field of Object.keys(results[0]))
    console.log(`| ${field} | ${results.map((result) => result[field]).join(' | ')} |`);
} finally {
  await stopServices();
}
