// Reads a Spring Boot app's build tool and its application properties.

import { type Database, engineOfUrl, postgresUrl, reference } from './database.ts';
import type { Folder } from './folder.ts';

export const SPRING_MANIFESTS = '{pom.xml,build.gradle,build.gradle.kts}';

/** A sandbox has no network, so the build takes its dependencies from the tool's cache. */
export function buildOfSpring(folder: Folder): string {
  if (folder.has('pom.xml'))
    return `${folder.has('mvnw') ? './mvnw' : 'mvn'} --offline --batch-mode package -DskipTests`;
  return `${folder.has('gradlew') ? './gradlew' : 'gradle'} --offline --no-daemon bootJar`;
}

export function startOfSpring(folder: Folder): string {
  const output = folder.has('pom.xml') ? 'target' : 'build/libs';
  const newest = `ls -t ${output}/*.[jw]ar | grep -Ev -e '-(plain|sources|javadoc)' | head -n 1`;
  return `java -jar "$(${newest.replaceAll("'", '"')})" --server.port="$PORT"`;
}

export function portOfSpring(folder: Folder): string {
  return /(\d+)\}?$/.exec(propertiesOf(folder).get('server.port')?.value ?? '')?.[1] ?? '8080';
}

export function springDatabase(folder: Folder): Database | undefined {
  const properties = propertiesOf(folder);
  const source = (key: string): string | undefined =>
    properties
      .get(`spring.datasource.${key}`)
      ?.value.replace(/\$\{(\w+):?([^}]*)\}/g, (_, name, fallback) => reference(name, fallback));
  const url = source('url')?.replace(/^\$\{\w+:-(.*)\}$/, '$1');
  const from = properties.get('spring.datasource.url')?.from;
  if (!url || !from) {
    // Without an address, Spring starts the embedded database that it finds among the dependencies.
    const [manifest] = folder.find(SPRING_MANIFESTS).filter((file) => /h2database|hsqldb/.test(folder.text(file)));
    return manifest ? { engine: 'H2', from: folder.pathOf(manifest) } : undefined;
  }
  const [, host, port, name] = /\/\/(\$\{[^}]*\}|[^:/]*)(?::([^/]+))?\/([^?]+)/.exec(url) ?? [];
  const parts = { name, host, port, user: source('username'), password: source('password') };
  return { engine: engineOfUrl(url), url: name && postgresUrl(parts), from };
}

/** Reads the default properties, and over them those of the profile that is active in development. */
function propertiesOf(folder: Folder): Map<string, { value: string; from: string }> {
  const read = (name: string): [string, { value: string; from: string }][] =>
    folder
      .find(
        `src/main/resources/${name}.{properties,yml,yaml}`,
        `src/main/resources/config/${name}.{properties,yml,yaml}`,
      )
      .flatMap((file) => {
        const pairs = file.endsWith('.properties')
          ? Array.from(folder.text(file).matchAll(/^ *([\w.-]+) *[=:] *(.*?) *$/gm), ([, key = '', value = '']) => [
              key,
              value,
            ])
          : flattened(folder.yaml(file, (text) => text.replace(/(?<=: )['"]?@[\w.-]+@['"]?/g, 'dev')));
        return pairs.map(([key = '', value = '']) => [key, { value, from: folder.pathOf(file) }]);
      });
  const defaults = new Map(read('application'));
  const active = defaults.get('spring.profiles.active') ?? defaults.get('spring.profiles.default');
  const profiles =
    active?.value
      .replace(/^\$\{\w+:|\}$/g, '')
      .replace(/^@.*/, 'dev')
      .match(/[\w-]+/g) ?? [];
  return new Map([...defaults, ...profiles.flatMap((profile) => read(`application-${profile}`))]);
}

function flattened(value: unknown, key: string = ''): string[][] {
  if (typeof value !== 'object') return [[key, String(value)]];
  return Object.entries(value ?? {}).flatMap(([name, inner]) => flattened(inner, key ? `${key}.${name}` : name));
}
