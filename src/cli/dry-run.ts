import { EXIT } from '../base/errors.ts';
import { alignColumns, listSome, plural, printable } from '../base/text.ts';
import { carries, type Label } from '../plans/tiers.ts';
import type { Job } from '../run/job.ts';
import type { Configured } from '../session/environment.ts';
import { type Agenda, needsConsent } from './agenda.ts';
import type { RunFlags } from './commands/run.ts';
import { print, printJson } from './output.ts';

const SERVICES: [Label, string][] = [
  ['needs-postgres', 'Postgres'],
  ['needs-redis', 'Redis'],
  ['needs-server', 'the server'],
  ['needs-model', 'a model'],
];

export function showDryRun(agenda: Agenda, configured: Configured, flags: RunFlags): number {
  const { jobs, notices } = agenda;
  const running = jobs.filter((job) => !job.withheld);
  const refusal = needsConsent(agenda, configured, flags);
  const needs = SERVICES.map(([label, name]) => ({
    label,
    name,
    ids: running.filter((job) => carries(job.plan, label)).map((job) => job.plan.id),
  })).filter(({ ids }) => ids.length > 0);
  if (flags.reporter === 'json') {
    const plans = jobs.map(({ plan, withheld }) => ({
      name: plan.id,
      tier: plan.tier,
      requires: plan.requires,
      withheld,
    }));
    printJson({ plans, must_be_up: needs.map(({ label }) => label), refused: refusal ?? null, notices });
    return EXIT.passed;
  }
  const row = ({ plan, withheld }: Job, index: number): string[] => [
    `${index + 1}.`,
    plan.id,
    [plan.tier, ...plan.requires].join(', '),
    withheld ? 'withheld without --destructive' : '',
  ];
  const lines = [
    ...notices,
    ...alignColumns(jobs.map(row)),
    '',
    `${plural(running.length, 'plan')} would run, ${jobs.length - running.length} withheld.`,
    ...(refusal ? [`Without --destructive the run would be refused: ${refusal}.`] : []),
    needs.length > 0 ? 'Must be up:' : 'No service needs to be up.',
    ...needs.map(({ label, name, ids }) => `  ${name} (${label}), for ${listSome(ids, 3)}`),
  ];
  print(printable(lines.join('\n')));
  return EXIT.passed;
}
