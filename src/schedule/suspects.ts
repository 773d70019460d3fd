// A sandbox that is not sealed is only variables, so warden reads the bash for ways around them.
import { basename, relative } from 'node:path';
import { UserError } from '../base/errors.ts';
import { Analysis } from '../bash/parse/analyze.ts';
import type { Codebase } from '../bash/parse/codebase.ts';
import { Reach } from '../bash/parse/reach.ts';
import { findEscape, findEvidentEscape } from '../plans/escapes.ts';
import { isStore, settingName } from '../services/graph.ts';
import { holds, isBare, type Job } from './job.ts';

/** Marks the plans that may leave their sandboxes, and refuses a set-up that may. */
export function findSuspects(jobs: readonly Job[], codebase: Codebase, root: string): void {
  for (const job of jobs) if (job.sandbox && !isBare(job.sandbox)) job.suspicion = suspicionOf(job, codebase, root);
  const action =
    jobs.some((job) => !job.isWithheld && holds(job, 'postgres')) &&
    (escapeOf('WARDEN_SETUP', codebase) ?? escapeOf('WARDEN_POSTGRES_SETUP', codebase));
  if (action)
    throw new UserError(
      `${action}, so it could write to your own database and not to the sandboxes'. Have it use the DATABASE_URL that it is given. For a .env file: source "$WARDEN_LIB/env.sh"; warden_load_env`,
    );
}

function suspicionOf({ sandbox, reach, plan }: Job, codebase: Codebase, root: string): string | undefined {
  const programs = sandbox?.services.filter((service) => !isStore(service)) ?? [];
  const [escaping] = programs.flatMap(({ name }) => escapeOf(settingName(name, 'START'), codebase) ?? []);
  const found = escaping ? undefined : findEscape(reach);
  if (!found) return escaping;
  const file = found.unit === reach.plan ? plan.path : found.unit.path;
  return `${file ? `${relative(root, file)}:${found.line}` : 'a function of the config'} ${found.action}`;
}

/** How the command in a setting would reach the shared services from a sandbox. */
function escapeOf(setting: string, codebase: Codebase): string | undefined {
  const found = findEvidentEscape(new Reach(new Analysis(codebase.variables[setting] ?? ''), codebase));
  return found && `${setting} ${found.action}${found.unit.path ? ` (${basename(found.unit.path)}:${found.line})` : ''}`;
}
