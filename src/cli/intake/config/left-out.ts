// Names what was seen in a project and not set up, each with the setting that it needs.

import { basename } from 'node:path';
import { shellQuote } from '../../../base/text.ts';
import { settingName } from '../../../machine/services/graph.ts';
import { expanded } from '../../../project/home/dotenv.ts';
import { type Engine, isEmbedded, USUAL_PORTS } from '../frameworks/database.ts';
import type { App } from '../frameworks/framework.ts';
import { frontEndBeside, script } from '../frameworks/node.ts';
import { startOf } from '../project/apps.ts';
import { type Commands, findCommands, fromRoot } from '../project/commands.ts';
import { type Databases, engineOfService } from '../project/databases.ts';
import { dependenciesOf } from '../project/dependencies.ts';
import { findMailServers } from '../project/mail.ts';
import { findOtherServices, type OtherService } from '../project/other-services.ts';
import type { Project } from '../project/project.ts';

const SAMPLES = '{config,database,settings,secrets}.{*.sample,*.example,sample.*,example.*}';
const MAIL_CLIENT = /nodemailer|\b(flask|fastapi|go)[-_]?mail|starter-mail/i;

export function appsLeftOut(
  { app, otherApps, procfile, root, dotenv }: Project,
  { server, build }: Commands,
): string[] {
  const lines: string[] = [];
  if (!server && app && !app.framework.isNode)
    lines.push(`${titleOf(app)} was seen, but not the command that starts its server. Set WARDEN_SERVER_START`);
  else if (!server && otherApps.length > 1)
    lines.push(
      'Several programs could be the server, so the config starts none. Set WARDEN_SERVER_START to one of them',
    );
  else if (!server) lines.push('No command that starts a server was found. If there is one, set WARDEN_SERVER_START');

  for (const other of otherApps) {
    const start = startOf(other);
    const command = shellQuote(fromRoot({ folder: other.folder, text: start ?? 'COMMAND' }));
    const name =
      basename(other.folder.path)
        .toLowerCase()
        .replace(/^[^a-z]+|[^\w-]/g, '') || 'other';
    const setting = !server
      ? `WARDEN_SERVER_START=${command}`
      : other.framework.isFrontEnd || /^(app|web|server|frontend|client)$/.test(name)
        ? `APP_URL to its address, and WARDEN_APP_START=${command}`
        : `WARDEN_SERVICES+=(${name}) and ${settingName(name, 'START')}=${command}`;
    const ownBuild = findCommands(root, other, { from: '', workers: {}, watchers: [] }, dotenv.values).build;
    const building = ownBuild && !build ? ` and WARDEN_BUILD=${shellQuote(fromRoot(ownBuild))}` : '';
    const bundling = server && other.framework.isFrontEnd && !build ? script(other.folder, /^build$/) : undefined;
    const served = bundling
      ? `. If the server serves its files, set WARDEN_BUILD=${shellQuote(fromRoot({ folder: other.folder, text: bundling }))} instead`
      : '';
    lines.push(`${titleOf(other)} is not started. If plans need it, set ${setting}${building}${served}`);
  }

  const frontEnd = server && !build && app?.framework.isNode && frontEndBeside(app.folder, server.text);
  if (frontEnd)
    lines.push(
      `The front end is not started. If plans need it, set APP_URL to its address, and WARDEN_APP_START=${shellQuote(fromRoot({ folder: app.folder, text: frontEnd }))}`,
    );
  const assets = app && !app.framework.isNode ? script(app.folder, /^build$/) : undefined;
  if (app && assets && !build)
    lines.push(
      `The assets of ${app.folder.pathOf('package.json')} are not built. If pages need them, set WARDEN_BUILD=${shellQuote(fromRoot({ folder: app.folder, text: assets }))}`,
    );
  if (procfile.watchers.length > 0 && !build)
    lines.push(
      `${procfile.from} watches assets with ${procfile.watchers.join(' and ')}, which a sandbox does not start. If pages need them, build them in WARDEN_BUILD`,
    );
  return lines;
}

/** An app may not start until someone has copied a sample of its settings. */
export function samplesLeftOut({ app, root }: Project): string[] {
  const folder = app?.folder ?? root;
  return folder.find(SAMPLES, `config/${SAMPLES}`).flatMap((sample) => {
    const real = sample.replace(/\.(sample|example)/, '');
    return folder.has(real)
      ? []
      : `There is no ${folder.pathOf(real)}. If the app needs it, copy ${folder.pathOf(sample)}`;
  });
}

export function databasesLeftOut(
  project: Project,
  { chosen, isAssumed, others }: Databases,
  { migrate }: Commands,
  hasAddress: boolean,
): string[] {
  const lines: string[] = [];
  if (chosen && chosen.engine !== 'PostgreSQL' && !isEmbedded(chosen.engine)) {
    const migration = migrate ? `. warden does not migrate it, so run this yourself: ${fromRoot(migrate)}` : '';
    lines.push(
      notStarted({ title: chosen.engine, address: addressOf(chosen.engine, project), from: chosen.from }) + migration,
    );
  }
  if (chosen?.engine === 'SQLite')
    lines.push(
      'If you have a SQLite file of your own, each sandbox starts with a copy of its rows. For an empty database, have the config name another file for the app',
    );
  if (isAssumed) lines.push(`Nothing says which database ${chosen?.from} is for, so it is taken to be PostgreSQL`);
  if (!hasAddress && (chosen ? chosen.engine === 'PostgreSQL' : migrate))
    lines.push(
      `No address of PostgreSQL was found. If the app uses it, set DATABASE_URL to that address${chosen ? '' : '. For SQLite, move the migration to WARDEN_SETUP'}`,
    );
  if (hasAddress && !migrate)
    lines.push(
      'No command that migrates was found. Until you set WARDEN_POSTGRES_SETUP, sandboxes get a copy of your own database, or an empty one',
    );
  for (const { engine, from } of others) {
    if (!engine || (chosen && isEmbedded(engine))) continue;
    const setting = engine === 'PostgreSQL' ? 'DATABASE_URL' : `WARDEN_REACH+=(${addressOf(engine, project)})`;
    const advice = isEmbedded(engine) ? 'migrate it in WARDEN_SETUP' : `switch the app to it, and set ${setting}`;
    lines.push(
      `${engine} (${from}) is not set up${chosen ? `, since the app uses ${chosen.engine}` : ''}. If plans need ${engine}, ${advice}`,
    );
  }
  const seed = project.app?.framework.isNode && script(project.app.folder, /^(\w+:)?seed(s?:run(:\w+)?)?$/);
  if (seed && migrate && !/seed/.test(migrate.text))
    lines.push(`No seed data is loaded. If plans need it, add \`&& ${seed}\` to the migration`);
  return lines;
}

export function servicesLeftOut(project: Project, { workers }: Commands, hasRedis: boolean): string[] {
  const client = dependenciesOf(project.app?.folder ?? project.root).find(({ text }) => /redis|celery/i.test(text));
  const mayUseRedis = !hasRedis && (client || Object.keys(workers).length > 0);
  return [
    ...mailLeftOut(project),
    ...(mayUseRedis
      ? [`No address of Redis was found. If the app${client ? '' : "'s worker"} needs it, set REDIS_URL`]
      : []),
    ...findOtherServices(project).map(notStarted),
  ];
}

function mailLeftOut(project: Project): string[] {
  const { app, root, dotenv } = project;
  const diversion = app?.framework.mailDiversion?.(app.folder, dotenv.values);
  if (diversion)
    return [
      `The app sends no mail to a server (${diversion}). To check mail, have the app use SMTP, and list that server in WARDEN_FAKES`,
    ];
  const client = dependenciesOf(app?.folder ?? root).find(({ text }) => MAIL_CLIENT.test(text));
  return client && findMailServers(project).size === 0
    ? [
        `${client.from} has a library for mail, and no mail server was found. To check mail, list the app's server in WARDEN_FAKES`,
      ]
    : [];
}

function notStarted({ title, address = 'HOST:PORT', from }: OtherService): string {
  return `${title} (${from}) is not set up. Start it yourself, and set WARDEN_REACH+=(${address}). All plans then share its data`;
}

function addressOf(engine: Engine, { compose, dotenv: { values } }: Project): string {
  const usual = USUAL_PORTS[engine] ?? '';
  const published = compose.find((one) => engineOfService(one) === engine)?.ports.get(usual);
  return `localhost:${expanded(published ?? '', values) || usual}`;
}

function titleOf({ folder, framework }: App): string {
  return folder.isRoot ? framework.name : `${framework.name} in ${folder.path}`;
}
