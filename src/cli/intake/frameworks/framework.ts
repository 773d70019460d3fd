// What `warden init` knows of a framework. Each one is a row in table.ts.

import type { Variables } from '../../../base/settings.ts';
import type { Database } from './database.ts';
import type { Folder } from './folder.ts';

/** A value that is the same in every project, or a function that reads it from the app's folder and dotenv values. */
export type Given<Value> = Value | ((folder: Folder, values: Variables) => Value | undefined);

export interface Framework {
  name: string;
  /** A glob of the files that mark the framework, and what one of them must contain. */
  marker: [files: string, content?: RegExp] | ((folder: Folder) => boolean);
  /** A Node package may share its build and its migration with the other packages of a workspace. */
  isNode?: boolean;
  /** A front end's own server is taken only if the project has no other. */
  isFrontEnd?: boolean;

  /** The commands run in the app's folder, with `$PORT` set. Without `start`, the framework is only named. */
  start?: Given<string>;
  migrate?: Given<string>;
  /** `start` is the command that was chosen, which may be a Procfile's. */
  build?: string | ((folder: Folder, start: string) => string | undefined);
  workers?: Given<Record<string, string>>;
  /** Turns a Procfile's command, which is written for a host, into one for this machine. */
  fromProcfile?(command: string, folder: Folder): string | undefined;
  /** The folders that hold the project's own programs. */
  tools?: string[];

  /** The port that the server takes if nothing names another. */
  port?: Given<string>;
  /** Reads the database from the framework's own settings. */
  database?(folder: Folder, values: Variables): Database | undefined;
  /** The query that the framework's usual driver needs for a server without TLS. */
  databaseQuery?: string;
  /** Reads the address of Redis from the framework's own settings. */
  redis?(folder: Folder): { url: string; from: string } | undefined;
  /** Names the setting that sends mail elsewhere than to an SMTP server, such as to the console. */
  mailDiversion?(folder: Folder, values: Variables): string | undefined;
}

export interface App {
  folder: Folder;
  framework: Framework;
}

export function resolved<Value>(given: Given<Value> | undefined, folder: Folder, values: Variables): Value | undefined {
  return given instanceof Function ? given(folder, values) : given;
}

export function isMarked(folder: Folder, { marker }: Framework): boolean {
  if (marker instanceof Function) return marker(folder);
  const [files, content] = marker;
  return folder.find(files).some((file) => folder.has(file) && (content?.test(folder.text(file)) ?? true));
}
