// Works out which database a project uses, and where. Every file that names one is a witness, and the first counts most.

import type { Variables } from '../../../base/settings.ts';
import { expanded } from '../../../project/home/dotenv.ts';
import {
  type Database,
  type Engine,
  engineOfUrl,
  enginesIn,
  postgresUrl,
  reference,
  USUAL_PORTS,
} from '../frameworks/database.ts';
import type { Folder } from '../frameworks/folder.ts';
import type { ComposeService } from './compose.ts';
import { dependenciesOf } from './dependencies.ts';
import type { Project } from './project.ts';

const PREFIXES = ['DB_', 'DATABASE_', 'POSTGRES_', 'POSTGRESQL_', 'PG_', 'PG', 'SQL_', 'MYSQL_'];
const PARTS = {
  name: ['NAME', 'DATABASE', 'DB'],
  user: ['USER', 'USERNAME'],
  password: ['PASSWORD', 'PASS'],
  host: ['HOST', 'SERVER'],
  port: ['PORT'],
};
const FOR_ANOTHER_USE = /TEST|SHADOW|PROD|STAGING|REPLICA|DIRECT|READ_?ONLY/;
/** The images of tools that only look at a database have its name too. */
const NO_SERVER = /admin|express|exporter|backup|postgrest|web$|bouncer|-meta$/;

export interface Databases {
  /** This is absent if no file names a database, or if only the drivers of several do. */
  chosen?: Database & { engine: Engine };
  /** Whether no file names the engine, so that PostgreSQL is only assumed. */
  isAssumed: boolean;
  /** The other engines that the project's files name. */
  others: Database[];
}

export function findDatabases(project: Project): Databases {
  const { app, root, dotenv, compose } = project;
  const folder = app?.folder ?? root;
  const inSettings = app?.framework.database?.(folder, dotenv.values);
  const drivers = fromDependencies(folder);
  const [mainUrls, otherUrls] = fromUrls(dotenv.hints, inSettings?.variable);
  const isForOtherUse = ({ name }: ComposeService): number => Number(FOR_ANOTHER_USE.test(name.toUpperCase()));
  const ownFirst = compose.toSorted((a, b) => isForOtherUse(a) - isForOtherUse(b));
  const witnesses = [
    ...mainUrls,
    ...(inSettings ? [inSettings] : []),
    ...otherUrls,
    ...fromParts(dotenv.hints),
    ...ownFirst.flatMap(fromCompose).sort((a, b) => Number(isAmong(b, drivers)) - Number(isAmong(a, drivers))),
    ...(drivers.length === 1 ? drivers : []),
  ];
  const named = witnesses.find(({ engine }) => engine);
  const engine = named?.engine ?? (witnesses.some(({ url }) => url) ? 'PostgreSQL' : undefined);
  const others = [...witnesses, ...(engine ? [] : drivers)].filter(
    (one, at, all) =>
      one.engine && one.engine !== engine && all.findIndex((first) => first.engine === one.engine) === at,
  );
  if (!engine) return { isAssumed: false, others };

  const agreeing = witnesses.filter((one) => (one.engine ?? engine) === engine);
  const isFilled = ({ variable }: Database): boolean => Boolean(variable && dotenv.values[variable]);
  const isWhole = ({ url = '' }: Database): boolean => /^[\w+]+:\/\/.*\/[^/?]+/.test(expanded(url, dotenv.values));
  const source = agreeing.find((one) => isFilled(one) || isWhole(one)) ?? agreeing.find(({ url }) => url);
  const variable = (source && isFilled(source) ? source : agreeing.find((one) => one.variable))?.variable;
  const url = source && isFilled(source) ? undefined : source?.url;
  return { chosen: { engine, url, variable, from: (source ?? named)?.from ?? '' }, isAssumed: !named, others };
}

export function engineOfService({ image }: ComposeService): Engine | undefined {
  return NO_SERVER.test(image) ? undefined : enginesIn(image)[0];
}

function isAmong({ engine }: Database, databases: readonly Database[]): boolean {
  return databases.some((one) => one.engine === engine);
}

/** Returns the address in the variable that the app is known to read, and then the other addresses. */
function fromUrls(values: Variables, known: string = 'DATABASE_URL'): [Database[], Database[]] {
  const found = Object.entries(values).flatMap(([variable, value = '']) => {
    const engine = /^[\w+]+:\/\/|^(file|sqlite\d?):/.test(value) ? engineOfUrl(value) : undefined;
    const isUsed = variable === known || (engine && !FOR_ANOTHER_USE.test(variable) && !value.startsWith('file:'));
    return isUsed ? { engine, variable, from: variable } : [];
  });
  const others = found.filter(({ variable }) => variable !== known);
  const isPostgres = ({ engine }: Database): number => Number(engine === 'PostgreSQL');
  return [found.filter(({ variable }) => variable === known), others.sort((a, b) => isPostgres(b) - isPostgres(a))];
}

function fromParts(values: Variables): Database[] {
  return PREFIXES.flatMap((prefix) => {
    const variableFor = (ends: string[]): string | undefined =>
      ends.map((end) => prefix + end).find((name) => name in values);
    const parts = Object.fromEntries(
      Object.entries(PARTS).flatMap(([part, ends]) => {
        const variable = variableFor(ends);
        return variable ? [[part, reference(variable)]] : [];
      }),
    );
    const driver =
      values[variableFor(['CONNECTION', 'TYPE', 'ENGINE', 'DIALECT', 'DRIVER', 'CLIENT', 'ADAPTER']) ?? ''];
    const byPort = Object.entries(USUAL_PORTS).find(([, port]) => port === values[`${prefix}PORT`])?.[0];
    const engine =
      enginesIn(driver ?? '')[0] ??
      (parts.name ? enginesIn(`${prefix} ${byPort}`.replace(/^PG_?/, 'pg'))[0] : undefined);
    const url = parts.name && postgresUrl({ user: 'postgres', ...parts });
    return engine || url ? { engine, url, from: `${prefix}*` } : [];
  });
}

function fromCompose(service: ComposeService): Database[] {
  const engine = engineOfService(service);
  if (!engine) return [];
  const setting = (...ends: string[]): string | undefined =>
    ends
      .flatMap((end) => [`POSTGRES_${end}`, `POSTGRESQL_${end}`])
      .map((name) => service.environment[name])
      .find(Boolean);
  const user = setting('USER', 'USERNAME') ?? 'postgres';
  const parts = {
    name: setting('DB', 'DATABASE') ?? user,
    user,
    password: setting('PASSWORD'),
    port: service.ports.get('5432'),
  };
  return [{ engine, url: postgresUrl(parts), from: service.from }];
}

function fromDependencies(folder: Folder): Database[] {
  const found = dependenciesOf(folder).flatMap(({ text, from }) =>
    enginesIn(text).map((engine) => [engine, { engine, from }] as const),
  );
  return [...new Map(found).values()];
}
