// Finds the port on which a project's server listens.

import { resolved } from '../frameworks/framework.ts';
import { entryOf, withItsScripts } from '../frameworks/node.ts';
import type { Command } from './commands.ts';
import type { Project } from './project.ts';

const VARIABLES = ['PORT', 'APP_PORT', 'SERVER_PORT', 'HTTP_PORT', 'API_PORT'];
const URL_VARIABLE = /^(APP|BASE|API|SITE|PUBLIC|NEXTAUTH)_(BASE_)?URL$/;
const IN_COMMAND = /(?:--port[= ]|(?<!mkdir )-p |\bPORT=|(?:localhost|\.\d+| ):)(\d{2,5})\b(?!:\d)/;
const IN_SOURCE =
  /(?:\.listen\(\s*|\b(?:APP_|SERVER_|HTTP_|API_)?PORT\b\W{0,3}\s*(?:\|\||\?\?|=)\s*['"]?|(?:ListenAndServe|Run|Start|Listen)\("[\w.]*:)(\d{2,5})\b/;

export interface Port {
  port: string;
  /** The file or the variable that gives the port. */
  from: string;
  /** The variable from which the app reads its port, if that is not `PORT`. */
  variable?: string;
}

/** `likely` is the port that adopted plans ask for. It wins over a framework's usual one. */
export function findPort({ app, dotenv: { values } }: Project, server: Command, likely?: string): Port | undefined {
  const { folder, text } = server;
  const sources = [entryOf(folder, text), 'src/main.ts', 'main.go'].filter((file) => file !== undefined);
  const urls = Object.keys(values).filter((name) => URL_VARIABLE.test(name));
  const candidates: Partial<Port>[] = [
    { port: IN_COMMAND.exec(withItsScripts(folder, text))?.[1], from: server.from },
    ...VARIABLES.map((name) => ({ port: values[name], from: name, variable: name === 'PORT' ? undefined : name })),
    ...sources.map((file) => ({ port: IN_SOURCE.exec(folder.text(file))?.[1], from: folder.pathOf(file) })),
    ...urls.map((name) => ({
      port: /^http:\/\/(?:localhost|127\.0\.0\.1):(\d+)/.exec(values[name] ?? '')?.[1],
      from: name,
    })),
    { port: likely, from: 'the plans' },
    { port: app && resolved(app.framework.port, app.folder, values), from: app?.framework.name },
    // A SERVER_URL on another machine must not lead plans there.
    { port: values.SERVER_URL && '3000', from: 'a guess' },
  ];
  return candidates.find((one): one is Port => /^\d+$/.test(one.port ?? ''));
}
