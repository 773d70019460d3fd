// Works out whether a project uses Redis, and where.

import type { Variables } from '../../../base/settings.ts';
import { inUrl } from '../frameworks/database.ts';
import type { ComposeService } from './compose.ts';
import { dependenciesOf } from './dependencies.ts';
import type { Project } from './project.ts';

/** These libraries cannot work without Redis, and look for it at its usual address. */
const QUEUES = /(?<![\w/-])(sidekiq|resque|bullmq|bull|django[-_]rq|rq|hibiken\/asynq)(?![\w-])/;
const CHOOSES_A_DRIVER =
  /^(CACHE_(STORE|DRIVER)|SESSION_DRIVER|QUEUE_(CONNECTION|DRIVER)|BROADCAST_(CONNECTION|DRIVER))$/;

export interface Redis {
  /** The address, as a value for a dotenv file. */
  url: string;
  from: string;
}

export function isRedisService({ image }: ComposeService): boolean {
  return /(^|\/)(redis|valkey|keydb|dragonfly|redis-stack(-server)?)( |$)/.test(image);
}

export function findRedis({ app, root, dotenv, compose }: Project): Redis | undefined {
  const folder = app?.folder ?? root;
  const service = compose.find(isRedisService);
  const queue = dependenciesOf(folder).find(({ text }) => QUEUES.test(text));
  return (
    fromDotenv(dotenv.values) ??
    app?.framework.redis?.(folder) ??
    (service && fromCompose(service)) ??
    (queue && { url: 'redis://localhost:6379', from: queue.from })
  );
}

function fromDotenv(values: Variables): Redis | undefined {
  const names = ['REDIS_URL', ...Object.keys(values).filter((name) => !/TEST|PROD/.test(name))];
  const variable = names.find((name) => /^rediss?:\/\//.test(values[name] ?? ''));
  if (variable) return { url: `\${${variable}}`, from: variable };
  // Laravel's example has an address of Redis whether or not a driver uses it.
  const drivers = Object.keys(values).filter((name) => CHOOSES_A_DRIVER.test(name));
  const isUnused = drivers.length > 0 && drivers.every((name) => values[name] !== 'redis');
  if (isUnused || !(values.REDIS_HOST || values.REDIS_PORT)) return undefined;
  return { url: `redis://:\${REDIS_PASSWORD@url}@\${REDIS_HOST:-localhost}:\${REDIS_PORT:-6379}`, from: 'REDIS_*' };
}

function fromCompose({ command, environment, ports, from }: ComposeService): Redis {
  const password = /--requirepass[ =]+(?:\\"|')?([^\s'\\]+)/.exec(command)?.[1] ?? environment.REDIS_PASSWORD;
  return { url: `redis://${password ? `:${inUrl(password)}@` : ''}localhost:${ports.get('6379') ?? 6379}`, from };
}
