// Runs the gate's own measurement, control and rule on invented corpora, with a judge that flips verdicts at random.

import { sha256 } from '../../src/base/hash.ts';
import { seededRandom } from '../../src/base/stats/random.ts';
import { NO_CAPS } from '../../src/citations/alce/caps.ts';
import { runMeasurement } from '../../src/citations/alce/measurement.ts';
import { assess } from '../../src/citations/gate/assessment.ts';
import { Control } from '../../src/citations/gate/control.ts';
import { readSections } from '../../src/citations/gate/sections.ts';
import { AnswerPool } from '../../src/citations/judge/core/answers.ts';
import { overlapVerdict } from '../support/judge-server.ts';

const SECTIONS_PER_WIKI = 4;

/** Half the wikis are 90% supported and half 54%, so recall is about 0.72. A section has one to three sources. */
function inventCorpus(size, random) {
  let quality;
  return Array.from({ length: size }, (_, n) => {
    if (n % SECTIONS_PER_WIKI === 0) quality = random() < 0.5 ? 0.9 : 0.54;
    const first = `alpha${n} bravo${n}`;
    const second = `charlie${n} delta${n}`;
    const idle = `idle${n}`;
    const shapes =
      random() < quality
        ? [[`${first} ${second}`], [first, second], [`${first} ${second}`, idle], [first, second, idle]]
        : [[idle], [first, idle]];
    return {
      wiki: `wiki${Math.floor(n / SECTIONS_PER_WIKI)}`,
      anchor: `part${n}`,
      statement: `${first} ${second}`,
      sources: shapes[Math.floor(random() * shapes.length)],
      dangling: [],
    };
  });
}

const reworded = (section) => ({ ...section, statement: `So: ${section.statement}.` });
const broken = (section) => ({ ...section, statement: `wrong ${section.anchor} claim` });
const everyNth = (nth, change) => (section, n) => (n % nth === 0 ? change(section) : section);

/** Each candidate says how it changes a section, and how often the judge then says SUPPORTED without looking. */
export const CANDIDATES = {
  'Own corpus': { change: (section) => section },
  'All reworded': { change: reworded },
  'A tenth reworded': { change: everyNth(10, reworded) },
  'A tenth broken': { change: everyNth(10, broken) },
  'A tenth broken, the rest reworded': { change: (section, n) => everyNth(10, broken)(reworded(section), n) },
  'A twentieth broken, the rest reworded': { change: (section, n) => everyNth(20, broken)(reworded(section), n) },
  'A quarter broken, judge always says yes': { change: everyNth(4, broken), leniency: 1 },
};

function noisyJudge(flipRate, random, leniency = 0) {
  const judge = {
    calls: 0,
    async ask(pair) {
      judge.calls++;
      const { premise, hypothesis } = pair();
      const holds = random() < leniency || overlapVerdict(premise, hypothesis) === 'SUPPORTED';
      return { verdict: holds !== random() < flipRate ? 'SUPPORTED' : 'NOT_SUPPORTED' };
    },
  };
  return judge;
}

/** This judge always gives a pair the same verdict, as a classifier does, and is wrong on a share of all texts. */
function steadyJudge(errorRate, seed, leniency = 0) {
  const judge = {
    calls: 0,
    async ask(pair) {
      judge.calls++;
      const { premise, hypothesis } = pair();
      const errs = Number.parseInt(sha256(`${seed}\0${premise}\0${hypothesis}`).slice(0, 8), 16) < errorRate * 2 ** 32;
      const holds = leniency > 0 || overlapVerdict(premise, hypothesis) === 'SUPPORTED';
      return { verdict: holds !== errs ? 'SUPPORTED' : 'NOT_SUPPORTED' };
    },
  };
  return judge;
}

async function measure(declarations, judge, checks) {
  const arrived = [];
  const ordered = [];
  // A record's "line" is its number, which saves writing and parsing it.
  const writer = {
    arrive: (record) => `${arrived.push(record) - 1},`,
    settle: (lines) => ordered.push(...lines.match(/\d+/g).map((at) => arrived[at])),
    finish() {},
  };
  const corpus = { declarations: declarations.length, read: () => declarations, confirm: async () => {} };
  const settings = { model: 'm', concurrency: 4 };
  const { judgeFault } = await runMeasurement({
    corpus,
    caps: NO_CAPS,
    judge,
    writer,
    settings,
    onProgress() {},
    ...checks,
  });
  const sections = readSections({ scan: (_, visit) => ordered.forEach(visit), info() {} }, 'id');
  return { judgeFault, sections, records: ordered };
}

/**
 * Returns each candidate's share of trials that passed, and the most calls that one took as a share of its floor's.
 * Each trial invents a corpus and binds a floor of its own.
 */
export async function simulate({ size, flipRate, trials, isSteady, candidates = Object.keys(CANDIDATES) }) {
  const random = seededRandom(size + 1000 * flipRate);
  const results = Object.fromEntries(candidates.map((name) => [name, { passes: 0, mostCalls: 0 }]));
  for (let trial = 0; trial < trials; trial++) {
    const corpus = inventCorpus(size, random);
    const newJudge = (leniency) =>
      isSteady ? steadyJudge(flipRate, trial, leniency) : noisyJudge(flipRate, random, leniency);
    const floorJudge = newJudge();
    const { sections, records } = await measure(corpus, floorJudge);
    const verdicts = new Map();
    const pool = new AnswerPool();
    for (const record of records) pool.restore(record, verdicts);
    const floor = { values: { strict_precision: 'bound' }, provenance: { n_decl: size } };
    for (const name of candidates) {
      const { change, leniency } = CANDIDATES[name];
      const judge = newJudge(leniency);
      const control = new Control(verdicts, false);
      const candidate = await measure(corpus.map(change), judge, { kept: verdicts, examiner: control });
      const { rulings } = assess({ floor, sections, verdicts }, candidate.sections, '', { control, fresh: false });
      const result = results[name];
      result.passes += !candidate.judgeFault && Object.values(rulings).every(({ passed }) => passed);
      result.mostCalls = Math.max(result.mostCalls, judge.calls / floorJudge.calls);
    }
  }
  return Object.fromEntries(
    Object.entries(results).map(([name, { passes, mostCalls }]) => [name, { passRate: passes / trials, mostCalls }]),
  );
}
