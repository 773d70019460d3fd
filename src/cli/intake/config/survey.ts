// Reads a project, and drafts the config that lets warden start it.

import { messageOf } from '../../../base/errors.ts';
import { shellQuote } from '../../../base/text.ts';
import { obstacleToSealing } from '../../../machine/box/sealing.ts';
import { POSTGRES } from '../../../machine/stores/postgres/store.ts';
import { REDIS } from '../../../machine/stores/redis/store.ts';
import type { Home } from '../../../project/home/locate.ts';
import { isEmbedded } from '../frameworks/database.ts';
import { findCommands } from '../project/commands.ts';
import { findDatabases } from '../project/databases.ts';
import { findMailServers } from '../project/mail.ts';
import { type Project, readProject } from '../project/project.ts';
import { Addresses } from './addresses.ts';
import { writeServices, writeSetUps, writeTools } from './commands.ts';
import { Draft } from './draft.ts';
import { appsLeftOut, databasesLeftOut, samplesLeftOut, servicesLeftOut } from './left-out.ts';

/** What adopted plans show of their project. */
export interface Clues {
  /** The port that most of their requests go to. */
  port?: string;
  /** The dotenv files that they source, by their paths from the project's root. */
  dotenvFiles: string[];
}

export async function survey(home: Home, clues: Clues): Promise<{ draft: Draft; hasServer: boolean }> {
  const draft = new Draft();
  const project = readProject(home.root, clues.dotenvFiles);
  const { root, app, procfile, dotenv } = project;
  const commands = findCommands(root, app, procfile, dotenv.values);
  const databases = findDatabases(project);
  const { engine, from = '' } = databases.chosen ?? {};

  if (app && commands.server)
    draft.found.push(['framework', app.framework.name, app.folder.isRoot ? '' : app.folder.path]);
  const addresses = new Addresses(home, project, draft);
  await addresses.write(databases);
  if (engine && isEmbedded(engine)) draft.found.push(['database', engine, from]);
  writeTools(project, commands, draft);
  writeSetUps(commands, engine, draft);
  writeServices(project, commands, clues.port, draft);
  draft.toDo.push(
    ...appsLeftOut(project, commands),
    ...samplesLeftOut(project),
    ...databasesLeftOut(project, databases, commands, addresses.stores.has(POSTGRES)),
    ...servicesLeftOut(project, commands, addresses.stores.has(REDIS)),
  );
  await writeSandboxes(project, addresses, draft);
  draft.toDo.push(...root.problems);
  return { draft, hasServer: commands.server !== undefined };
}

async function writeSandboxes(project: Project, { stores }: Addresses, draft: Draft): Promise<void> {
  const mail = findMailServers(project);
  const fakes = mail.size > 0 ? [`WARDEN_FAKES=(${[...mail.keys()].map(shellQuote).join(' ')})`] : [];
  const isolation = ['WARDEN_ISOLATE=1', 'WARDEN_JOBS=auto'];
  const obstacle = await obstacleToSealing(process.env);
  if (obstacle) {
    draft.set(
      'Where bubblewrap works, these give plans files, stores and services of their own.',
      [...isolation, ...fakes].map((line) => `# ${line}`),
    );
    draft.toDo.push(
      `No sandboxes can be made, since ${obstacle.why}. Plans use your own services and data, and no set-up or build runs. ${obstacle.mend}`,
      ...fakes.map((setting) => `Mail is not caught. To catch it, set ${setting}`),
    );
    return;
  }
  draft.set("Fakes catch the app's mail at these addresses.", fakes);
  for (const [address, from] of mail) draft.found.push(['fake mail server', address, from]);
  draft.set('Each plan gets files, stores and services of its own, and one plan runs on each core.', isolation);
  draft.found.push(['sandboxes', 'sealed', 'bubblewrap']);
  for (const [store, title] of stores)
    await store.findServer(process.env).catch((error: unknown) => {
      draft.toDo.push(`No ${title} programs were found: ${messageOf(error)}`);
    });
}
