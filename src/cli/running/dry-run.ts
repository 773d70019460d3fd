import { EXIT } from '../../base/errors.ts';
import { alignColumns, listSome, plural, printable } from '../../base/text.ts';
import { holds, isBare, type Job } from '../../machine/jobs/job.ts';
import { isStore, ownStoreOf } from '../../machine/services/graph.ts';
import type { RunEnvironment } from '../../machine/services/run-environment.ts';
import { POSTGRES } from '../../machine/stores/postgres/store.ts';
import { STORES } from '../../machine/stores/stores.ts';
import { carries, type Label } from '../../project/vocabulary/tiers.ts';
import { type Agenda, needsConsent } from '../../runner/schedule/agenda.ts';
import { sharedServicesOf } from '../../runner/schedule/placement.ts';
import { mask, print, printMasked } from '../common/output.ts';

const NEEDS: [Label, string][] = [
  ...STORES.map(({ label, title }): [Label, string] => [label, title]),
  ['needs-server', 'the server'],
  ['needs-model', 'a model'],
];

export function showDryRun(agenda: Agenda, environment: RunEnvironment, asJson: boolean): number {
  const { jobs, notices } = agenda;
  const { variables, graph } = environment;
  const running = jobs.filter((job) => !job.isWithheld);
  const refusal = needsConsent(agenda, environment);
  const shared = sharedServicesOf(jobs, environment);
  const starts = graph.flatMap((spec) => {
    const sandboxes = new Set(running.flatMap(({ sandbox }) => (sandbox?.services.includes(spec) ? sandbox : [])));
    const isOwn = ownStoreOf(spec) !== undefined && sandboxes.size > 0;
    const configured = {
      service: spec.name,
      command: spec.start ?? '',
      shared: shared.includes(spec),
      sandboxes: isOwn ? 0 : sandboxes.size,
    };
    return [
      ...(spec.start && (configured.shared || configured.sandboxes > 0) ? [configured] : []),
      ...(isOwn
        ? [{ service: spec.name, command: 'a server of its own', shared: false, sandboxes: sandboxes.size }]
        : []),
    ];
  });
  const hasOwn = ({ sandbox }: Job, label: Label): boolean =>
    sandbox?.services.some((one) => one.label === label && isStore(one)) ?? false;
  const isStarted = (label: Label): boolean => {
    const present = graph.filter((spec) => spec.label === label && spec.isConfigured);
    return present.length > 0 && present.every(({ start }) => start);
  };
  const needs = NEEDS.map(([label, name]) => ({
    label,
    name,
    ids: running.filter((job) => carries(job.plan, label) && !hasOwn(job, label)).map((job) => job.plan.id),
  })).filter(({ label, ids }) => ids.length > 0 && !isStarted(label));
  const setUp = (running.some(({ sandbox }) => sandbox) && variables.WARDEN_SETUP) || null;
  const build = (running.some(({ sandbox }) => sandbox) && variables.WARDEN_BUILD) || null;
  const template = running.some((job) => holds(job, POSTGRES))
    ? variables.WARDEN_POSTGRES_SETUP || 'a copy of the database at DATABASE_URL'
    : null;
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
      setup: setUp,
      template,
      build,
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
    ...(setUp ? [`The sandboxes' set-up: ${setUp}`] : []),
    ...(template ? [`The sandboxes' database: ${template}`] : []),
    ...(build ? [`The sandboxes' build: ${build}`] : []),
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
