// A home's services, as data: the stores, the server, the app, and those of WARDEN_SERVICES.

import { messageOf, UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/nearest.ts';
import type { Variables } from '../../base/settings.ts';
import { extendedPattern } from '../../base/text.ts';
import { isLabel, LABELS, type Label } from '../../project/vocabulary/tiers.ts';
import type { Protocol } from '../addresses/protocol.ts';
import { urlProtocol } from '../addresses/url-protocol.ts';
import type { Store } from '../stores/interface/store.ts';
import { STORES } from '../stores/stores.ts';

export interface ServiceSpec {
  name: string;
  /** The service's name as it stands in a sentence, such as "the server". */
  title: string;
  /** The label with which a plan asks for the service. */
  label: Label;
  /** The variable that holds its address. */
  address: string;
  /** The services that must be ready first. */
  after: string[];
  start?: string;
  ready?: string;
  stop?: string;
  /** A line of the service's log that matches this pattern fails the plan. */
  failOn?: RegExp;
  /**
   * What messages name in place of the start setting, for a store that warden starts itself. Such a store may also have
   * `isReady`, a quicker check than asking it.
   */
  origin?: string;
  isReady?(): boolean;
  protocol: Protocol;
  /** Absent if the service is one of the project's own programs. */
  store?: Store;
  isBuiltIn: boolean;
  /** Whether the home has the service at all, which takes an address or a start command. */
  isConfigured: boolean;
}

type Defaults = Pick<ServiceSpec, 'title' | 'label' | 'address' | 'after' | 'store'>;

const STORE_NAMES = STORES.map(({ name }) => name);
const BUILT_IN: Record<string, Defaults> = {
  ...Object.fromEntries(STORES.map((store) => [store.name, { ...store, after: [], store }])),
  server: { title: 'the server', label: 'needs-server', address: 'SERVER_URL', after: STORE_NAMES },
  app: { title: 'the app', label: 'needs-server', address: 'APP_URL', after: [...STORE_NAMES, 'server'] },
};

export function settingName(
  name: string,
  part: 'START' | 'READY' | 'STOP' | 'AFTER' | 'FOR' | 'URL' | 'FAIL_ON',
): string {
  return `WARDEN_${name.toUpperCase().replaceAll('-', '_')}_${part}`;
}

export function isStore({ store }: ServiceSpec): boolean {
  return store !== undefined;
}

/** The store that a sandbox starts for this service in warden's own way, if it does. */
export function ownStoreOf({ store, start }: ServiceSpec): Store | undefined {
  return start && store?.takesStartCommand ? undefined : store;
}

export function hasAddress({ store, address }: Pick<ServiceSpec, 'store' | 'address'>, variables: Variables): boolean {
  const url = variables[address] ?? '';
  return store ? store.isAddress(url) : url !== '';
}

/** Reads the home's services, sorted so that each comes after the services that it depends on. */
export function readGraph(ownNames: readonly string[], variables: Variables): ServiceSpec[] {
  const names = [...new Set([...Object.keys(BUILT_IN), ...ownNames.map((name) => name.toLowerCase())])];
  const specs = new Map(names.map((name) => [name, specOf(name, variables)]));
  const known = names.map((name) => settingName(name, 'FAIL_ON'));
  const stray = Object.keys(variables).find((name) => /^WARDEN_\w+_FAIL_ON$/.test(name) && !known.includes(name));
  if (stray) throw new UserError(`${stray} names no service, so it would fail nothing; use one of ${known.join(', ')}`);
  const sorted = new Set<ServiceSpec>();
  const visit = (name: string, path: readonly string[]): void => {
    const spec = specs.get(name);
    if (!spec)
      throw new UserError(
        `${settingName(path.at(-1) ?? '', 'AFTER')} names ${name}, which is no service; list it in WARDEN_SERVICES.${didYouMean(name, names)}`,
      );
    if (path.includes(name))
      throw new UserError(
        `these services wait for each other in a cycle: ${[...path.slice(path.indexOf(name)), name].join(' → ')}. Mend their _AFTER settings`,
      );
    if (sorted.has(spec)) return;
    for (const earlier of spec.after) visit(earlier, [...path, name]);
    sorted.add(spec);
  };
  for (const name of names) visit(name, []);
  return [...sorted];
}

/** These services and the configured ones that they depend on, in the graph's order. */
export function withEarlier(wanted: readonly ServiceSpec[], graph: readonly ServiceSpec[]): ServiceSpec[] {
  const names = new Set(wanted.map(({ name }) => name));
  for (const spec of graph.toReversed())
    if (names.has(spec.name) && spec.isConfigured)
      for (const earlier of graph)
        if (earlier.isConfigured && spec.after.includes(earlier.name)) names.add(earlier.name);
  return graph.filter(({ name }) => names.has(name));
}

function specOf(name: string, variables: Variables): ServiceSpec {
  if (!/^[a-z][\w-]*$/.test(name))
    throw new UserError(`WARDEN_SERVICES has '${name}', and a service's name is letters, digits, - and _`);
  const setting = (part: Parameters<typeof settingName>[1]): string | undefined =>
    variables[settingName(name, part)]?.trim() || undefined;
  const builtIn = Object.hasOwn(BUILT_IN, name) ? BUILT_IN[name] : undefined;
  const start = setting('START');
  if (!builtIn && !start)
    throw new UserError(`WARDEN_SERVICES has ${name}, but ${settingName(name, 'START')} is not set`);
  const label = builtIn?.label ?? setting('FOR') ?? 'needs-server';
  if (!isLabel(label))
    throw new UserError(`${settingName(name, 'FOR')} must be one of ${LABELS.join(', ')}, not '${label}'`);
  const address = builtIn?.address ?? settingName(name, 'URL');
  const store = builtIn?.store;
  const after = variables[settingName(name, 'AFTER')]
    ?.toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  return {
    name,
    title: builtIn?.title ?? `the service ${name}`,
    label,
    address,
    after: builtIn ? [...builtIn.after, ...(after ?? [])] : (after ?? STORE_NAMES),
    start,
    ready: setting('READY'),
    stop: setting('STOP'),
    failOn: patternOf(variables, settingName(name, 'FAIL_ON')),
    protocol: store ?? urlProtocol({ variable: address, example: 'http://127.0.0.1:3000', takesAnyScheme: !builtIn }),
    store,
    isBuiltIn: builtIn !== undefined,
    isConfigured: start !== undefined || hasAddress({ store, address }, variables),
  };
}

function patternOf(variables: Variables, setting: string): RegExp | undefined {
  const text = variables[setting];
  try {
    return text ? extendedPattern(text) : undefined;
  } catch (error) {
    throw new UserError(`${setting} is no regular expression: ${messageOf(error)}`);
  }
}
