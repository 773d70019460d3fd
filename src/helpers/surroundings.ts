// The helpers that deal with what is around a plan: its secrets, its dotenv files and its services.

import { messageOf } from '../base/errors.ts';
import { realPath } from '../base/links.ts';
import { toBytes } from '../base/text.ts';
import { asExports, readDotenv } from '../home/dotenv.ts';
import { envFilesOf, withRunAddresses } from '../home/project-dotenv.ts';
import type { Handler } from './caller.ts';
import { Unanswerable } from './unanswerable.ts';

export const secret: Handler = (request, { parts }) => parts.environment.masker.add(request.text('text'));

/** A variable that may hold a secret. `key` is that of an array's item. */
export const variable: Handler = (request, { parts: { environment } }) => {
  const { name, key, value } = request.texts('name', 'key', 'value');
  for (const found of environment.rules.secretsOfItem(name, key, value)) environment.masker.add(found);
};

/** Answers with bash that exports the file's values. */
export const dotenv: Handler = (request, { parts: { environment } }) => {
  const path = request.text('path');
  const { config, home, variables, enclosure, readdress } = environment;
  try {
    const { settings, problems } = readDotenv(path, enclosure.pathOf(path));
    if (problems[0]) return { refusal: problems[0] };
    const isProjects = envFilesOf(config, home.root).some((file) => realPath(file) === realPath(path));
    return toBytes(asExports(isProjects ? withRunAddresses(settings, variables) : settings, variables, readdress));
  } catch (error) {
    throw new Unanswerable(messageOf(error));
  }
};

export const service: Handler = async (request, { parts: { lease } }) => {
  const refusal = lease
    ? await lease.control(request.text('action'), request.text('name'))
    : 'only a plan has services';
  return refusal ? { refusal } : '';
};
