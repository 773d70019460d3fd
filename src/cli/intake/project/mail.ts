// Finds the mail servers that an app sends to, so that fakes can take their place.

import { isLoopbackHost } from '../../../base/machine.ts';
import type { Variables } from '../../../base/settings.ts';
import { fakeAddressOf } from '../../../machine/fakes/addresses.ts';
import { expanded } from '../../../project/home/dotenv.ts';
import { dependsOn } from '../frameworks/node.ts';
import type { ComposeService } from './compose.ts';
import type { Project } from './project.ts';

/** Each mail catcher, with the port on which its container takes mail. */
const CATCHERS = {
  mailpit: '1025',
  mailhog: '1025',
  maildev: '1025',
  mailcatcher: '1025',
  mailcrab: '1025',
  inbucket: '2500',
  greenmail: '3025',
  smtp4dev: '25',
  papercut: '25',
};
const SMTP_PORTS = ['1025', '2500', '2525', '3025', '25'];
const HOST_VARIABLE = /^(\w*(?:SMTP|MAIL)\w*?_)(?:HOST|SERVER|ADDRESS)$/;
const USER_VARIABLE = /(SMTP|MAIL)\w*_USER(NAME)?$/;

export function isMailCatcher({ image }: ComposeService): boolean {
  return Object.keys(CATCHERS).some((name) => image.includes(name));
}

/** Returns each server's address, with the variable or the file that names it. */
export function findMailServers({ app, dotenv, compose }: Project): Map<string, string> {
  // Nodemailer signs in wherever that is offered, and fails if its user is blank. Without the offer it just sends.
  const hasUser = Object.entries(dotenv.values).some(([name, value]) => value && USER_VARIABLE.test(name));
  const query = app && dependsOn(app.folder, /^nodemailer$/) && !hasUser ? '?auth=off' : '';
  const found = [
    ...fromDotenv(dotenv.values),
    ...compose.filter(isMailCatcher).map((one) => fromCompose(one, dotenv.values)),
  ];
  const servers = new Map<string, string>();
  for (const [url, from] of found) {
    const { scheme, host = '', port } = fakeAddressOf(url) ?? {};
    const address = `${scheme}://${isLoopbackHost(host) ? 'localhost' : host}:${port}${query}`;
    if (scheme && !servers.has(address)) servers.set(address, from);
  }
  return servers;
}

function fromDotenv(values: Variables): [string, string][] {
  // Laravel's example names a server even where mail only goes to the log.
  if ((values.MAIL_MAILER ?? values.MAIL_DRIVER ?? 'smtp') !== 'smtp') return [];
  return Object.entries(values).flatMap(([name, value = '']): [string, string][] => {
    if (/^smtps?:\/\//.test(value)) return [[value, name]];
    const prefix = HOST_VARIABLE.exec(name)?.[1];
    const port = values[`${prefix}PORT`];
    if (!prefix || !port || !/^[\w.-]+$/.test(value) || value === 'null') return [];
    return [[`${port === '465' ? 'smtps' : 'smtp'}://${value}:${port}`, name]];
  });
}

function fromCompose({ image, ports, from }: ComposeService, values: Variables): [string, string] {
  const [, usual = ''] = Object.entries(CATCHERS).find(([name]) => image.includes(name)) ?? [];
  const published = [usual, ...SMTP_PORTS].map((port) => ports.get(port)).find(Boolean);
  return [`smtp://localhost:${expanded(published ?? '', values) || usual}`, from];
}
