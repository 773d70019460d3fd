import type { Variables } from '../base/settings.ts';

/** Each stands on those before it. */
export const SERVICES = ['postgres', 'redis', 'server', 'app'] as const;
export type ServiceName = (typeof SERVICES)[number];

export const ADDRESS_VARIABLE: Record<ServiceName, string> = {
  postgres: 'DATABASE_URL',
  redis: 'REDIS_URL',
  server: 'SERVER_URL',
  app: 'APP_URL',
};

export const SERVICE_LABEL = {
  postgres: 'needs-postgres',
  redis: 'needs-redis',
  server: 'needs-server',
  app: 'needs-server',
} as const;

export const SERVICE_TITLE: Record<ServiceName, string> = {
  postgres: 'Postgres',
  redis: 'Redis',
  server: 'the server',
  app: 'the app',
};

/** Such as `WARDEN_SERVER_START`. */
export function isWeb(service: ServiceName): boolean {
  return service === 'server' || service === 'app';
}

export function settingName(service: ServiceName, step: 'START' | 'READY' | 'STOP'): string {
  return `WARDEN_${service.toUpperCase()}_${step}`;
}

export function commandOf(
  service: ServiceName,
  step: 'START' | 'READY' | 'STOP',
  variables: Variables,
): string | undefined {
  return variables[settingName(service, step)]?.trim() || undefined;
}

export function addressOf(service: ServiceName, variables: Variables): string | undefined {
  return variables[ADDRESS_VARIABLE[service]] || undefined;
}

/** Whether the home has this service at all. */
export function isConfigured(service: ServiceName, variables: Variables): boolean {
  return Boolean(addressOf(service, variables) ?? commandOf(service, 'START', variables));
}
