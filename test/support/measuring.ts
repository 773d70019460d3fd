import { onTestFinished } from 'vitest';
import { corpusFile, corpusSql, sections } from './corpus.ts';
import { database } from './database.ts';
import { startJudge } from './judge-server.ts';
import { project, shippedPlan } from './project.ts';

export const NEVER = new Promise(() => {});

export async function judgeFor(play) {
  const judge = await startJudge(play);
  onTestFinished(judge.close);
  return judge;
}

function withJudgments(home, more) {
  const files = (criterion = 'cr25') =>
    home.list('runs').filter((name) => name.startsWith(`${criterion}-alce-judgments-`));
  return {
    ...home,
    ...more,
    judgmentFiles: files,
    judgments: (criterion) => home.records(`runs/${files(criterion).at(-1)}`),
    verdict: () => home.asserts().at(-1),
  };
}

/** Makes a home with plan 26, a loopback judge, and a corpus in a real database. */
export async function measuringDatabase({ sql = corpusSql(), play, env, files } = {}) {
  const [judge, db] = await Promise.all([judgeFor(play), database(sql)]);
  const home = project(
    { ...shippedPlan('26-cr-25-alce-citation-floor'), ...files },
    { ...judge.env, DATABASE_URL: db.url, ...env },
  );
  return withJudgments(home, { judge, db });
}

/** Makes a home with a loopback judge and `corpus.jsonl`. */
export async function measuringFile({ lines = sections(), play, env, files } = {}) {
  const judge = await judgeFor(play);
  const home = project({ 'runs/.gitkeep': '', ...corpusFile(lines), ...files }, { ...judge.env, ...env });
  const measure = (flags = '', options = {}) =>
    home.warden(`citations measure --all --corpus corpus.jsonl --json ${flags}`.trim(), options);
  return withJudgments(home, { judge, measure });
}

/**
 * Makes a home whose floor is bound on these lines. Its `gate` holds other lines to that floor, and gives the JSON,
 * status and calls.
 */
export async function boundOn(lines, options = {}) {
  const home = await measuringDatabase({ sql: corpusSql(lines), ...options });
  const floor = (await home.warden('citations measure --all --json')).json();
  const callsSoFar = () => home.judge.calls.length + home.judge.probes.length;
  const floorCalls = callsSoFar();
  async function gate(candidate, flags = '', env = {}) {
    const before = callsSoFar();
    const args = `citations gate --corpus corpus.jsonl --json ${flags}`.trim();
    const { status, stderr, json } = await home.write(corpusFile(candidate)).warden(args, { env });
    return { status, stderr, made: callsSoFar() - before, ...(status < 2 && json()) };
  }
  return { ...home, floor, floorCalls, gate };
}
