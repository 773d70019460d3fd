// Handles the requests about a shell's variables: those that may hold secrets, and those of a dotenv file.

import { messageOf } from '../../../base/errors.ts';
import { realPath } from '../../../base/links.ts';
import { shellQuote, toBytes } from '../../../base/text.ts';
import { asExports, readDotenv } from '../../../project/home/dotenv.ts';
import { readStandIn } from '../../../project/home/env-example.ts';
import { envFilesOf, withRunAddresses } from '../../../project/home/project-dotenv.ts';
import type { Handler } from '../core/context.ts';
import type { Reply } from '../core/replies.ts';

/** Masks the secrets that a variable holds. For an item of an array, `key` is the item's key. */
export const variable: Handler = (request, { parts: { environment } }) => {
  const { name, key, value } = request.texts('name', 'key', 'value');
  for (const found of environment.rules.secretsOfItem(name, key, value)) environment.masker.add(found);
};

/** Has the sender export the file's values, or fail on what is wrong with the file. */
export const dotenv: Handler = (request, { parts: { environment } }) => {
  const path = request.text('path');
  const { config, home, variables, machine, readdress } = environment;
  try {
    const { settings, problems } = readDotenv(path, machine.pathOf(path));
    if (problems[0]) return refusal(problems[0]);
    const isProjects = envFilesOf(config, home.root).some((file) => realPath(file) === realPath(path));
    const exports = asExports(isProjects ? withRunAddresses(settings, variables) : settings, variables, readdress);
    return { code: toBytes(exports) };
  } catch (error) {
    return refusal(messageOf(error));
  }
};

/** Has the sender export the values of the example file, if that file stands in for the project's own. */
export const dotenvExample: Handler = (_, { parts: { environment } }) => {
  const { config, variables, readdress } = environment;
  return { code: toBytes(asExports(withRunAddresses(readStandIn(config).settings, variables), variables, readdress)) };
};

function refusal(problem: string): Reply {
  return { code: toBytes(`warden_fail _syntax ${shellQuote(problem)}; return 1`) };
}
