import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { EXIT } from '../../base/errors.ts';
import { writing } from '../../base/files.ts';
import { colorsFor } from '../../base/terminal.ts';
import { FIGURES } from '../../citations/alce/tally.ts';
import { figureObservation, readFloor } from '../../citations/floor/floor.ts';
import { compareRun } from '../../history/compare.ts';
import { comparisonDocument, formatComparison } from '../../report/comparison.ts';
import { formatPage } from '../../report/html/page.ts';
import { logEnd } from '../../report/log.ts';
import { logPath } from '../../trail/run-id.ts';
import { StateFile } from '../../trail/state.ts';
import { openContext } from '../context.ts';
import type { GlobalOptions } from '../define.ts';
import { print, printJson, warn } from '../output.ts';

interface ReportFlags extends GlobalOptions {
  json?: boolean;
  html?: string;
}

const LOG_LINES = 80;

export function report(flags: ReportFlags, run: string | undefined): number {
  const { home, masker } = openContext(flags, 'optional');
  // The bash warden masked nothing, and a report travels further than the trail.
  const comparison = compareRun(home.runs, run, {
    withTrends: flags.html !== undefined,
    mask: (text) => masker.mask(text),
  });
  const damaged = comparison.damage.describe();
  if (damaged) warn(damaged);
  if (flags.json) printJson(comparisonDocument(comparison));
  else if (flags.html === undefined) print(formatComparison(comparison, colorsFor(process.stdout)));
  if (flags.html === undefined) return EXIT.passed;

  const path = flags.html;
  const logOf = (plan: string): string[] =>
    logEnd(logPath(home.logs, plan, comparison.run), LOG_LINES, (text) => masker.mask(text));
  const page = formatPage(comparison, { logOf, floorOf: floorsIn(home.runs) });
  writing(path, () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, page);
  });
  (flags.json ? warn : print)(`Wrote the report of run ${comparison.run} to ${path}`);
  return EXIT.passed;
}

/** An observation's floor is the state key `NAME_floor`; the citation figures have keys of their own. */
function floorsIn(runs: string): (observation: string) => string | undefined {
  const state = new StateFile(runs);
  const floor = readFloor(runs);
  const citations = new Map(
    FIGURES.flatMap((figure) =>
      ['cr25', 'cr24'].map((prefix) => [figureObservation(prefix, figure), floor?.values[figure]]),
    ),
  );
  return (observation) => citations.get(observation) ?? state.getText(`${observation}_floor`);
}
