// Fills a run's snapshot. The set-ups run in a sandbox like any other, and what they write there becomes its layer.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { UserError } from '../base/errors.ts';
import { displayPath, writing } from '../base/files.ts';
import { timed } from '../base/teardown.ts';
import { indent } from '../base/text.ts';
import { maskFile } from '../secrets/mask-file.ts';
import type { ServiceSpec } from '../services/graph.ts';
import type { JobEnvironment } from '../services/job-environment.ts';
import { ServiceDown } from '../services/service.ts';
import type { Shells } from '../services/shells.ts';
import { logPath } from '../trail/run-id.ts';
import { REFUSED_NOTE } from './lease.ts';
import { Sandbox, type SandboxOptions } from './sandbox.ts';
import { makeCertificate } from './stores/certificate.ts';
import { adviceOnExtension } from './stores/postgres-programs.ts';
import { findRedis } from './stores/redis.ts';
import { isOwnStore } from './stores/stores.ts';

/** `stores` are those that the run's sandboxes hold. */
export async function fillSnapshot(stores: ServiceSpec[], options: SandboxOptions): Promise<void> {
  const { shells, snapshot } = options;
  const { contents } = snapshot;
  const { variables } = shells.outside;
  const holds = (name: string): boolean => stores.some((store) => store.name === name && isOwnStore(store));
  if (holds('redis')) contents.redis = findRedis(variables);
  contents.certificate = await makeCertificate(stores, variables, snapshot.storage);
  const setUps = ['WARDEN_SETUP', ...(holds('postgres') ? ['WARDEN_POSTGRES_SETUP'] : [])].filter((setting) =>
    variables[setting]?.trim(),
  );
  const postgres = holds('postgres')
    ? await (await import('./stores/new-postgres.ts')).newPostgres(options)
    : undefined;
  if (!postgres && setUps.length === 0) return;

  const spec = { name: 'setup', kind: 'setup', services: stores, shared: [], usesModel: false };
  const sandbox = new Sandbox({ ...spec, isSealed: snapshot.isSealed }, { ...options, isFirst: true });
  try {
    const environment = await sandbox.open().catch((error: unknown) => {
      throw error instanceof ServiceDown ? new UserError(`no plan ran, since ${error.message}`) : error;
    });
    await timed("make the sandboxes' database", async () => postgres?.fill(sandbox, environment));
    for (const setting of setUps) await timed(setting, () => runSetUp(setting, shells, sandbox, environment));
    if (
      !snapshot.isSealed &&
      setUps.includes('WARDEN_POSTGRES_SETUP') &&
      (await postgres?.isEmpty(sandbox, environment))
    )
      throw new UserError(
        "WARDEN_POSTGRES_SETUP left the sandboxes' database empty, so no plan ran. It may have written to your own: have it use the DATABASE_URL that it is given",
      );
  } finally {
    await sandbox.stop();
  }
  // Each layer costs every sandbox a mount, and without a set-up only the stores have changed.
  const isWorthKeeping = ([key]: [string, unknown]): boolean => setUps.length > 0 || !key.startsWith('/');
  contents.written = Object.fromEntries(Object.entries(sandbox.layers.written).filter(isWorthKeeping));
}

async function runSetUp(setting: string, shells: Shells, sandbox: Sandbox, environment: JobEnvironment): Promise<void> {
  const { home, masker, variables, enclosure } = environment;
  const { timeoutMs, run } = shells.options;
  // It goes straight to logs/, where it can be read while the set-up runs.
  writing(home.logs, () => mkdirSync(home.logs, { recursive: true }));
  const log = logPath(home.logs, `service-${setting.slice('WARDEN_'.length).toLowerCase().replace('_', '-')}`, run);
  writing(log, () => writeFileSync(log, ''));
  const known = masker.count;
  shells.teardown.defer(() => masker.count > known && existsSync(log) && maskFile(log, masker));
  const hints = new Set<string>();
  sandbox.onTrespass = ({ title, label }) =>
    hints.add(`It connected to ${title}, which a set-up has only if a selected plan carries ${label}.`);
  const refusals = enclosure.refusals();
  const running = shells.run(variables[setting] as string, environment, { log, timeoutMs, endsWithRun: true });
  const status = await shells.ifSlow(`${setting} is still running. Its log: ${displayPath(log)}`, running.exited);
  await running.stop();
  if (status === 0 && !running.hasRecordedFailure()) return;
  const how = status === undefined ? 'did not finish' : `failed with status ${status}`;
  const lines = [
    `${setting} ${how}, so there are no sandboxes and no plan ran. Its log: ${displayPath(log)}`,
    running.tail() && indent(running.tail(), '  '),
    adviceOnExtension(running.tail()),
    ...hints,
    enclosure.refusals() > refusals && REFUSED_NOTE,
  ];
  throw new UserError(lines.filter(Boolean).join('\n'));
}
