import { EXIT } from '../base/errors.ts';
import { alignColumns, listSome, plural, printable } from '../base/text.ts';
import { carries, type Label } from '../plans/tiers.ts';
import { type Agenda, needsConsent } from '../run/agenda.ts';
import { isBare, type Job } from '../run/job.ts';
import { needsOwnDatabase } from '../run/placement.ts';
import { sharedServicesOf } from '../run/stage.ts';
import type { Environment } from '../session/environment.ts';
import { mask, print, printMasked } from './output.ts';

const NEEDS: [Label, string][] = [
  ['needs-postgres', 'Postgres'],
  ['needs-redis', 'Redis'],
  ['needs-server', 'the server'],
  ['needs-model', 'a model'],
];

export function showDryRun(agenda: Agenda, environment: Environment, asJson: boolean): number {
  const { jobs, notices, graph } = agenda;
  const { variables } = environment;
  const running = jobs.filter((job) => !job.isWithheld);
  const refusal = needsConsent(agenda, environment);
  const shared = sharedServicesOf(jobs, graph);
  const starts = graph.flatMap((spec) => {
    const sandboxes = new Set(running.flatMap(({ sandbox }) => (sandbox?.services.includes(spec) ? sandbox : [])));
    return spec.start && (shared.includes(spec) || sandboxes.size > 0)
      ? { service: spec.name, command: spec.start, shared: shared.includes(spec), sandboxes: sandboxes.size }
      : [];
  });
  const isStarted = (label: Label): boolean => {
    const present = graph.filter((spec) => spec.label === label && spec.isConfigured);
    return present.length > 0 && present.every(({ start }) => start);
  };
  const needs = NEEDS.map(([label, name]) => ({
    label,
    name,
    ids: running.filter((job) => carries(job.plan, label)).map((job) => job.plan.id),
  })).filter(({ label, ids }) => ids.length > 0 && !isStarted(label));
  const hasTemplate = jobs.some(needsOwnDatabase);
  const template = hasTemplate ? variables.WARDEN_POSTGRES_SETUP || 'a copy of the database at DATABASE_URL' : null;
  if (asJson) {
    const plans = jobs.map(({ plan, isWithheld, sandbox }) => ({
      name: plan.id,
      tier: plan.tier,
      requires: plan.requires,
      withheld: isWithheld,
      sandbox: sandbox && !isBare(sandbox) ? sandbox.name : null,
      sealed: sandbox?.isSealed ?? false,
    }));
    printMasked({
      plans,
      must_be_up: needs.map(({ label }) => label),
      would_start: starts,
      template,
      refused: refusal ?? null,
      notices,
    });
    return EXIT.passed;
  }
  const describeStart = ({ service, command, shared: isShared, sandboxes }: (typeof starts)[number]): string => {
    const where = [
      isShared && 'once, unless it is up',
      sandboxes > 0 && `in ${sandboxes} sandbox${sandboxes === 1 ? '' : 'es'}`,
    ];
    return `  ${graph.find(({ name }) => name === service)?.title} (${where.filter(Boolean).join(', and ')}): ${command}`;
  };
  const lines = [
    ...notices,
    ...alignColumns(jobs.map(row)),
    '',
    `${plural(running.length, 'plan')} would run, ${jobs.length - running.length} withheld.`,
    ...(refusal ? [`Without --destructive the run would be refused: ${refusal}.`] : []),
    ...(starts.length > 0 ? ['Would start:', ...starts.map(describeStart)] : []),
    ...(template ? [`Template of the sandboxes' databases: ${template}`] : []),
    needs.length > 0 ? 'Must be up:' : 'No service needs to be up.',
    ...needs.map(({ label, name, ids }) => `  ${name} (${label}), for ${listSome(ids, 3)}`),
  ];
  print(printable(mask(lines.join('\n'))));
  return EXIT.passed;
}

function row({ plan, isWithheld, sandbox }: Job, index: number): string[] {
  const place = sandbox && (sandbox.name === plan.id ? 'in a sandbox' : `in the sandbox of ${sandbox.name}`);
  return [
    `${index + 1}.`,
    plan.id,
    [plan.tier, ...plan.requires].join(', '),
    isWithheld ? 'withheld without --destructive' : (place ?? ''),
  ];
}
