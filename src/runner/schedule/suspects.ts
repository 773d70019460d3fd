// A sandbox that is not sealed is only variables, so warden reads the bash for ways around them.

import { basename, relative } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { holds, isBare, type Job } from '../../machine/jobs/job.ts';
import { isStore, settingName } from '../../machine/services/graph.ts';
import { POSTGRES } from '../../machine/stores/postgres/store.ts';
import { Analysis } from '../../project/bash/analyze.ts';
import { CallGraph } from '../../project/bash/call-graph.ts';
import type { Codebase } from '../../project/bash/codebase.ts';
import { findEscape, findEvidentEscape } from '../../project/plans/escapes.ts';
import { SET_UPS } from '../../project/vocabulary/set-ups.ts';

/** Marks the plans that may leave their sandboxes, and refuses a set-up that may. */
export function findSuspects(jobs: readonly Job[], codebase: Codebase, root: string): void {
  for (const job of jobs) if (job.sandbox && !isBare(job.sandbox)) job.suspicion = suspicionOf(job, codebase, root);
  const action =
    jobs.some((job) => !job.isWithheld && holds(job, POSTGRES)) &&
    SET_UPS.map((setting) => escapeOf(setting, codebase)).find(Boolean);
  if (action)
    throw new UserError(
      `${action}, so it could write to your own database and not to the sandboxes'. Have it use the DATABASE_URL that it is given. For a .env file: source "$WARDEN_LIB/env.sh"; warden_load_env`,
    );
}

function suspicionOf({ sandbox, callGraph, plan }: Job, codebase: Codebase, root: string): string | undefined {
  const programs = sandbox?.services.filter((service) => !isStore(service)) ?? [];
  const [escaping] = programs.flatMap(({ name }) => escapeOf(settingName(name, 'START'), codebase) ?? []);
  const found = escaping ? undefined : findEscape(callGraph);
  if (!found) return escaping;
  const file = found.unit === callGraph.plan ? plan.path : found.unit.path;
  return `${file ? `${relative(root, file)}:${found.line}` : 'a function of the config'} ${found.action}`;
}

/** How the command in a setting would reach the shared services from a sandbox. */
function escapeOf(setting: string, codebase: Codebase): string | undefined {
  const found = findEvidentEscape(new CallGraph(new Analysis(codebase.variables[setting] ?? ''), codebase));
  return found && `${setting} ${found.action}${found.unit.path ? ` (${basename(found.unit.path)}:${found.line})` : ''}`;
}
