// Writes the settings that build, migrate and start the app.

import { shellQuote } from '../../../base/text.ts';
import { settingName } from '../../../machine/services/graph.ts';
import { type Engine, isEmbedded } from '../frameworks/database.ts';
import { type Command, type Commands, fromRoot } from '../project/commands.ts';
import { findPort } from '../project/port.ts';
import type { Project } from '../project/project.ts';
import { isOnThisMachine } from './addresses.ts';
import type { Draft } from './draft.ts';

/** A framework's own tools are listed even if they are not installed yet, so that a later install is found. */
export function writeTools({ app, root }: Project, { server }: Commands, draft: Draft): void {
  const folders = new Set([app?.folder.path ?? '.', '.'].map((path) => root.at(path)));
  const [usual, ...rare] = app?.framework.tools ?? [];
  const tools = [...folders].flatMap((folder) =>
    [...(usual ? [usual] : []), ...rare.filter((name) => folder.hasFolder(name))].map((name) => folder.pathOf(name)),
  );
  if (!usual) tools.push(...root.find('.venv/bin', 'venv/bin'));
  if (server?.from.startsWith('Procfile') && root.has('package.json')) tools.push('node_modules/.bin');
  const path = [...new Set(tools)].map((folder) => `$PROJECT_ROOT/${shellQuote(folder)}:`).join('');
  draft.set("The project's own tools.", path ? [`PATH=${path}$PATH`] : []);
}

export function writeSetUps({ build, migrate, buildsFirst }: Commands, engine: Engine | undefined, draft: Draft): void {
  const isInFiles = engine !== undefined && isEmbedded(engine);
  const isForPostgres = engine === undefined || engine === 'PostgreSQL';
  draft.set('These run once, in this order, and every sandbox starts from what they leave.', [
    ...assignment(draft, 'set-up', 'WARDEN_SETUP', buildsFirst ? build : undefined, isInFiles ? migrate : undefined),
    ...assignment(draft, 'migration', 'WARDEN_POSTGRES_SETUP', isForPostgres ? migrate : undefined),
    ...assignment(draft, 'build', 'WARDEN_BUILD', buildsFirst ? undefined : build),
  ]);
  if (build?.text.includes('$WARDEN_DIR/build/')) draft.files['build/.gitignore'] = '*\n';
}

/** `likelyPort` is used if the project names no port for its server. */
export function writeServices(
  project: Project,
  { server, workers }: Commands,
  likelyPort: string | undefined,
  draft: Draft,
): void {
  const given = project.dotenv.values.SERVER_URL;
  const isKnown = !server || (given && isOnThisMachine(given));
  const found = isKnown ? undefined : findPort(project, server, likelyPort);
  // The app then listens where warden expects it, whatever its dotenv file says later.
  const start =
    server && found?.variable ? { ...server, text: `export ${found.variable}="$PORT" && ${server.text}` } : server;
  const names = Object.keys(workers);
  const starts = [
    ...assignment(draft, 'server', 'WARDEN_SERVER_START', start),
    ...(names.length > 0 ? [`WARDEN_SERVICES=(${names.join(' ')})`] : []),
    ...names.flatMap((name) => assignment(draft, `service ${name}`, settingName(name, 'START'), workers[name])),
  ];
  const address = found && `http://localhost:${found.port}`;
  if (found && address) draft.found.push(['address', address, found.from]);
  else if (!isKnown)
    draft.toDo.push(
      'No port was found. warden picks one and passes it as $PORT. If the server has its own, set SERVER_URL',
    );
  draft.set('These start for plans that carry needs-server.', [
    ...(address ? [`SERVER_URL=\${SERVER_URL:-${address}}`] : []),
    ...starts,
  ]);
  draft.set(
    'A crash that the app only logs fails no plan. To change that, turn these on, with a pattern for such a line.',
    [...(server ? ['server'] : []), ...names].map((name) => `# ${settingName(name, 'FAIL_ON')}='^Traceback|Unhandled'`),
  );
}

/** Returns the line that gives a setting these commands, or no line if there are none. */
function assignment(draft: Draft, title: string, name: string, ...commands: (Command | undefined)[]): string[] {
  const given = commands.filter((one) => one !== undefined);
  if (given.length === 0) return [];
  const apart = (command: Command): string =>
    given.length > 1 && !command.folder.isRoot ? `(${fromRoot(command)})` : fromRoot(command);
  const text = given.map(apart).join(' && ');
  draft.found.push([title, text, [...new Set(given.map(({ from }) => from))].join(', ')]);
  return [`${name}=${shellQuote(text)}`];
}
