// Reads the services of the compose file that a project uses in development.

import { dirname, join } from 'node:path';
import * as z from 'zod/mini';
import type { Variables } from '../../../base/settings.ts';
import { expanded, valuesOf } from '../../../project/home/dotenv.ts';
import { readEnvFiles } from '../../../project/home/project-dotenv.ts';
import { literal } from '../frameworks/database.ts';
import type { Folder } from '../frameworks/folder.ts';

const NAME = '{docker-,}compose';
/** An earlier file wins. */
const FILES = [
  `${NAME}{.,-}{dev,development,local}.{yaml,yml}`,
  `${NAME}.{yaml,yml}`,
  `{dev,docker,.docker}/${NAME}{.,-}{dev,development,local}.{yaml,yml}`,
  `docker/{dev,development,local}/${NAME}.{yaml,yml}`,
  `.devcontainer/${NAME}.{yaml,yml}`,
  `{dev,docker,.docker}/${NAME}.{yaml,yml}`,
  `${NAME}.example.{yaml,yml}`,
];
const TEXT = z.pipe(z.union([z.string(), z.number(), z.boolean()]), z.transform(String));
const WORDS = z.catch(
  z.union([
    z.array(TEXT),
    z.pipe(
      TEXT,
      z.transform((text) => [text]),
    ),
  ]),
  [],
);
const SERVICE = z.object({
  image: z.catch(TEXT, ''),
  build: z.optional(z.unknown()),
  command: WORDS,
  env_file: WORDS,
  ports: z.catch(z.array(z.union([TEXT, z.object({ target: TEXT, published: z.optional(TEXT) })])), []),
  environment: z.catch(z.union([z.array(TEXT), z.record(z.string(), z.nullable(TEXT))]), []),
});

/** Each text here is a value for a dotenv file, and may name the project's variables. */
export interface ComposeService {
  name: string;
  /** The image without its tag. For a service that is built, this is its name and its Dockerfile's. */
  image: string;
  /** Whether the service is built from the project's own files. */
  isBuilt: boolean;
  command: string;
  environment: Variables;
  /** The published ports, by the container's own. */
  ports: Map<string, string>;
  from: string;
  /** The other files that the environment was read from. */
  envFiles: string[];
}

export function readCompose(root: Folder, folders: readonly Folder[], values: Variables): ComposeService[] {
  const [file] = folders.flatMap((folder) => folder.find(...FILES).map((name) => folder.pathOf(name)));
  if (!file) return [];
  // A file for development often adds to the usual one, and so does an override.
  const [usual] = root.find(join(dirname(file), `${NAME}.{yaml,yml}`));
  const overrides = root.find(join(dirname(file), `${NAME}.override.{yaml,yml}`));
  const services = new Map<string, ComposeService>();
  for (const from of new Set([usual ?? file, ...overrides, file].filter((one, at) => one !== usual || at === 0)))
    for (const [name, given] of Object.entries(Object(Object(root.yaml(from)).services))) {
      const { data } = SERVICE.safeParse(given);
      if (data) services.set(name, merged(services.get(name), serviceOf(name, data, from, root, values)));
    }
  return [...services.values()];
}

function serviceOf(
  name: string,
  data: z.infer<typeof SERVICE>,
  from: string,
  root: Folder,
  values: Variables,
): ComposeService {
  const pairs = Array.isArray(data.environment)
    ? data.environment.map((line) => line.split(/=(.*)/s))
    : Object.entries(data.environment);
  const envFiles = data.env_file.map((file) => join(dirname(from), file));
  const inFiles = valuesOf(readEnvFiles(envFiles.map((file) => join(root.projectRoot, file))).settings, {});
  const dockerfile = String(Object(data.build).dockerfile ?? '');
  return {
    name,
    image: data.build ? `${name} ${dockerfile}` : expanded(asValue(data.image), values).replace(/[:@][^/]*$/, ''),
    isBuilt: Boolean(data.build),
    command: asValue(data.command.join(' ')),
    environment: Object.fromEntries([
      // A value that the dotenv files have too is named, and not copied.
      ...Object.entries(inFiles).map(([key, value = '']) => [
        key,
        values[key] === value ? `\${${key}}` : literal(value),
      ]),
      ...pairs.map(([key, value]) => [key, asValue(value ?? `$${key}`)]),
    ]),
    ports: new Map(data.ports.flatMap((port) => publishedBy(port, values))),
    from,
    envFiles,
  };
}

function publishedBy(port: z.infer<typeof SERVICE>['ports'][number], values: Variables): [string, string][] {
  const words = typeof port === 'string' ? port : `${port.published ?? ''}:${port.target}`;
  const [target = '', published] = (
    asValue(words)
      .replace(/\/\w+$/, '')
      .match(/(?:\$\{[^}]*\}|[^:])+/g) ?? []
  ).reverse();
  return published ? [[expanded(target, values), published]] : [];
}

function merged(earlier: ComposeService | undefined, later: ComposeService): ComposeService {
  if (!earlier) return later;
  return {
    ...(later.image ? later : earlier),
    command: later.command || earlier.command,
    environment: { ...earlier.environment, ...later.environment },
    ports: new Map([...earlier.ports, ...later.ports]),
    envFiles: [...earlier.envFiles, ...later.envFiles],
  };
}

/** Compose expands variables much as a dotenv file does. It also has `$$`, and `${NAME:?message}`. */
function asValue(text: string): string {
  return text.replace(/\$\$|["\\]|\$(\w+)|\$\{(\w+):?\?[^}]*\}/g, (whole, bare, required) =>
    bare || required ? `\${${bare ?? required}}` : literal(whole.charAt(0)),
  );
}
