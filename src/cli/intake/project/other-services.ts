// Finds the services that a project names and warden cannot start.

import { isLoopbackHost } from '../../../base/machine.ts';
import type { Variables } from '../../../base/settings.ts';
import { expanded } from '../../../project/home/dotenv.ts';
import { engineOfUrl } from '../frameworks/database.ts';
import type { Folder } from '../frameworks/folder.ts';
import type { ComposeService } from './compose.ts';
import { engineOfService } from './databases.ts';
import { dependenciesOf } from './dependencies.ts';
import { isMailCatcher } from './mail.ts';
import type { Project } from './project.ts';
import { isRedisService } from './redis.ts';

/** Each product has a pattern for its images and variables, and its usual port. */
const PRODUCTS: [name: string, pattern: RegExp, port: string][] = [
  ['MinIO', /minio/i, '9000'],
  ['Elasticsearch', /elastic/i, '9200'],
  ['OpenSearch', /opensearch/i, '9200'],
  ['Meilisearch', /meili/i, '7700'],
  ['Typesense', /typesense/i, '8108'],
  ['RabbitMQ', /rabbit|amqp/i, '5672'],
  ['Kafka', /kafka|redpanda/i, '9092'],
  ['ClickHouse', /clickhouse/i, '8123'],
  ['Memcached', /memcache/i, '11211'],
  ['LocalStack', /localstack/i, '4566'],
  ['Keycloak', /keycloak/i, '8080'],
];
/** No app calls a proxy in front of it, or a tool that people use to look at its stores. */
const NEVER_CALLED =
  /traefik|nginx|caddy|admin|commander|insight|mongo-express|pgweb|selenium|playwright|cypress|devcontainers/;
/** A variable of such a name holds one of the app's own addresses, or that of its front end. */
const OWN_ADDRESS =
  /FRONT|BACKEND|CLIENT|ORIGIN|CORS|CALLBACK|REDIRECT|PUBLIC|WEB|SITE|DOMAIN|AUTH_URL|TEST|VITE|(^|_)(APP|API|BASE|SERVER|ROOT)_|^(URL|HOST)$/;

export interface OtherService {
  title: string;
  /** Where the service listens, as `host:port`, if the project says so. */
  address?: string;
  from: string;
}

export function findOtherServices({ app, compose, dotenv, root }: Project): OtherService[] {
  const isOwnImage = ({ image, name }: ComposeService): boolean =>
    /^(app|web|api|server|backend|frontend|client|worker|celery.*|sidekiq|migrat.*)$/.test(name) ||
    /^(node|python|ruby|golang|php)$/.test(image) ||
    image.includes(root.projectRoot.replace(/.*\//, ''));
  const containers = compose.filter(
    (one) =>
      !(engineOfService(one) || isRedisService(one) || isMailCatcher(one) || NEVER_CALLED.test(one.image)) &&
      (productOf(one.image) || !(one.isBuilt || isOwnImage(one))),
  );
  const found = [
    ...containers.map((one) => fromCompose(one, dotenv.values)),
    ...fromDotenv(dotenv.values, compose),
    ...fromDependencies(app?.folder ?? root),
  ];
  const isSame = (a: OtherService, b: OtherService): boolean =>
    a.title === b.title || (a.address !== undefined && a.address === b.address);
  return found.filter((one, at) => found.findIndex((first) => isSame(first, one)) === at);
}

function productOf(text: string): (typeof PRODUCTS)[number] | undefined {
  return PRODUCTS.find(([, pattern]) => pattern.test(text));
}

function fromCompose({ name, image, ports, from }: ComposeService, values: Variables): OtherService {
  const [title = `The service ${name}`, , usual] = productOf(image) ?? [];
  const port = expanded(ports.get(usual ?? '') ?? [...ports.values()][0] ?? '', values) || usual;
  return { title, address: port && `localhost:${port}`, from };
}

function fromDependencies(folder: Folder): OtherService[] {
  return dependenciesOf(folder).flatMap(({ text, from }) =>
    PRODUCTS.flatMap(([title, , port]) =>
      new RegExp(`\\b${title}\\b`, 'i').test(text) ? { title, address: `localhost:${port}`, from } : [],
    ),
  );
}

function fromDotenv(values: Variables, compose: readonly ComposeService[]): OtherService[] {
  return Object.entries(values).flatMap(([name, value = '']) => {
    const port = values[name.replace(/_HOST$/, '_PORT')];
    const address = name.endsWith('_HOST') && port && !value.includes('://') ? `tcp://${value}:${port}` : value;
    const url = /^[\w+]+:\/\//.test(address) && URL.canParse(address) ? new URL(address) : undefined;
    if (
      !url ||
      engineOfUrl(value) ||
      /^(redis|smtp)/.test(value) ||
      /MAIL|SMTP|REDIS|DB_|DATABASE|POSTGRES|PG|MYSQL|MONGO/.test(name)
    )
      return [];
    const [title, , usual] = productOf(`${name} ${url.protocol}`) ?? [];
    const isLocal = isLoopbackHost(url.hostname) || compose.some((service) => service.name === url.hostname);
    if (!title && (!isLocal || !url.port || OWN_ADDRESS.test(name))) return [];
    const host = isLoopbackHost(url.hostname) ? 'localhost' : url.hostname;
    return {
      title: title ?? `The service at ${name}`,
      address: `${host}:${url.port || (url.protocol === 'https:' ? 443 : usual)}`,
      from: name,
    };
  });
}
