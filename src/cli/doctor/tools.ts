import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Variables } from '../../base/settings.ts';
import { listSome } from '../../base/text.ts';
import { runProgram } from '../../machine/process/programs.ts';
import { HELPERS } from '../../project/vocabulary/helpers.ts';
import { type Finding, failure, ok, warning } from './finding.ts';
import type { ReadPlan } from './plans.ts';

const POSTGRES_CLIENT = 'install the PostgreSQL client: apt install postgresql-client, or brew install libpq';

/** Each tool, and how to get it. */
const TOOLS: Record<string, string> = {
  psql: POSTGRES_CLIENT,
  pg_isready: POSTGRES_CLIENT,
  pg_dump: POSTGRES_CLIENT,
  pg_restore: POSTGRES_CLIENT,
  'redis-cli': 'apt install redis-tools, or brew install redis',
  curl: 'apt install curl',
  jq: 'apt install jq, or brew install jq',
  hurl: 'install it from hurl.dev, or brew install hurl',
  'agent-browser': 'npm install --save-dev agent-browser && npx agent-browser install',
};

export function checkTools(plans: readonly ReadPlan[], variables: Variables, root: string): Promise<Finding[]> {
  const folders = [...(variables.PATH ?? '').split(delimiter), join(root, 'node_modules', '.bin')];
  const programs = plans.map(({ source, callGraph }) => ({
    id: source.id,
    called: [...new Set(callGraph.calls.map(({ item }) => item.program))],
  }));
  const findings = Object.entries(TOOLS).flatMap(([tool, fix]): Finding | Promise<Finding> | [] => {
    const uses = (program: string): unknown => program === tool || HELPERS.get(program)?.tools.includes(tool);
    const users = programs.filter(({ called }) => called.some(uses)).map(({ id }) => id);
    if (users.length === 0) return [];
    const isOnPath = (program: string): boolean => folders.some((folder) => existsSync(join(folder, program)));
    if (isOnPath(tool)) return tool === 'jq' ? checkJq(variables) : ok(`tool: ${tool}`);
    const missing = `${tool} is not on PATH, and is used by ${listSome(users, 3)}`;
    return tool === 'agent-browser' && isOnPath('npx')
      ? warning(`${missing}; npx will have to fetch it`, fix)
      : failure(missing, fix);
  });
  return Promise.all(findings);
}

/** warden leaves a plan its own jq, since versions differ in their exit status. */
async function checkJq({ PATH }: Variables): Promise<Finding> {
  const version = await runProgram(['jq', '--version'], { PATH }).catch(() => '');
  if (!/^jq-1\.6\b/.test(version)) return ok('tool: jq');
  return warning(
    'jq is version 1.6, which is much slower to start than later ones',
    'put jq 1.7 or later on PATH, or read JSON with warden_json and warden_json_eq, which start no program',
  );
}
