// Gives the stores their addresses, and lists the dotenv files.

import { basename, join, relative } from 'node:path';
import { findCheckout } from '../../../base/checkout.ts';
import { isLoopbackHost } from '../../../base/machine.ts';
import type { Variables } from '../../../base/settings.ts';
import { shellQuote } from '../../../base/text.ts';
import type { Store } from '../../../machine/stores/interface/store.ts';
import { POSTGRES } from '../../../machine/stores/postgres/store.ts';
import { REDIS } from '../../../machine/stores/redis/store.ts';
import { expanded } from '../../../project/home/dotenv.ts';
import { isIgnored } from '../../../project/home/git.ts';
import type { Home } from '../../../project/home/locate.ts';
import { reference } from '../frameworks/database.ts';
import type { Databases } from '../project/databases.ts';
import type { Project } from '../project/project.ts';
import { findRedis } from '../project/redis.ts';
import type { Draft } from './draft.ts';

const FILE = 'env/addresses';
const HEADING = "# The project's addresses, under the names that warden reads. A value in its own dotenv files wins.\n";

export class Addresses {
  /** The stores that have an address, with their products' names. */
  readonly stores = new Map<Store, string>();
  private readonly lines: string[] = [];
  /** The files from which the lines may have copied a password. */
  private readonly sources: string[] = [];
  private readonly values: Variables;

  constructor(
    private readonly home: Home,
    private readonly project: Project,
    private readonly draft: Draft,
  ) {
    this.values = { ...project.dotenv.values };
  }

  async write({ chosen }: Databases): Promise<void> {
    const { project, draft } = this;
    const { listed, standsIn, example = '', problems } = project.dotenv;
    if (listed.length > 0) draft.found.push(['dotenv files', standsIn ? example : listed.join(', '), '']);
    draft.toDo.push(...problems);

    if (chosen?.engine === 'PostgreSQL') {
      const { variable, from } = chosen;
      const query = chosen.url?.includes('?') ? '' : (project.app?.framework.databaseQuery ?? '');
      // Any address will do in a sandbox, if the app is known to read it from a variable.
      const url = chosen.url ?? (variable && POSTGRES.usualUrl);
      if (variable && url) this.define(variable, url + query);
      const isMadeUp = variable && !chosen.url && !project.dotenv.values[variable];
      if (isMadeUp)
        draft.toDo.push(
          `No address of PostgreSQL was found, so the app gets the usual one in ${variable} until you set that`,
        );
      this.add(POSTGRES, 'PostgreSQL', variable ? reference(variable) : url && url + query, from);
    }
    const redis = findRedis(project);
    if (redis) this.add(REDIS, 'Redis', redis.url, redis.from);
    if (this.lines.length > 0) draft.files[FILE] = HEADING + this.lines.join('');
    this.listFiles();
    await this.ignoreCopies();
  }

  private define(variable: string, url: string): void {
    if (this.values[variable]) return;
    this.values[variable] = expanded(url, this.values);
    this.lines.push(`${variable}="\${${variable}:-${url}}"\n`);
  }

  private add(store: Store, title: string, url: string | undefined, from: string): void {
    if (url) this.define(store.address, url);
    const address = this.values[store.address] ?? '';
    if (!store.isAddress(address)) return;
    this.stores.set(store, title);
    this.sources.push(from, ...this.project.compose.flatMap((one) => (one.from === from ? one.envFiles : [])));
    this.draft.found.push([title, address.replace(/\/\/.*@/, '//').replace(/\?.*/, ''), from]);
    // A name without a dot is a container's, and a sandbox answers to that name too.
    const isContainer = !hostOf(address)?.includes('.');
    if (!isOnThisMachine(address) && !isContainer)
      this.draft.toDo.push(
        `${store.address} names another machine. Outside a sandbox, plans would change the data there`,
      );
  }

  private listFiles(): void {
    const { home, project, draft } = this;
    const { listed, example, standsIn, otherExamples } = project.dotenv;
    const own = FILE in draft.files ? [relative(home.root, join(home.dir, FILE))] : [];
    const words = (paths: readonly string[]): string => paths.map(shellQuote).join(' ');
    const later = shellQuote((project.app?.folder ?? project.root).pathOf('.env'));
    const lines =
      listed.length > 0
        ? [`ENV_FILES=(${words([...listed, ...own])})`]
        : [
            `ENV_FILES=(${words(own)})`,
            `if [ -f ${later} ]; then ENV_FILES=(${[later, words(own)].join(' ').trim()}); fi`,
          ];
    draft.set(
      "These are the app's dotenv files, if it has any. warden takes addresses from them, and passes their values to the commands below.",
      [...lines, ...(example ? [`WARDEN_ENV_EXAMPLE=${shellQuote(example)}`] : []), 'WARDEN_LOAD_ENV=1'],
    );
    const others = otherExamples.length > 0 ? ` The project also has ${otherExamples.join(' and ')}.` : '';
    if (standsIn)
      draft.toDo.push(
        `There is no ${listed[0]}, so ${example} stands in, without its blanks and placeholders.${others} Copy the example to ${listed[0]}, and fill it in`,
      );
  }

  /** Has git ignore the addresses file if an address in it was copied from a file that git ignores. */
  private async ignoreCopies(): Promise<void> {
    const { home, project, draft } = this;
    if (!(FILE in draft.files) || !findCheckout(home.root)) return;
    for (const file of this.sources.filter((one) => project.root.has(one) && !project.dotenv.listed.includes(one)))
      if (await isIgnored(home, join(home.root, file))) draft.files['env/.gitignore'] = `${basename(FILE)}\n`;
  }
}

export function isOnThisMachine(url: string): boolean {
  const host = hostOf(url);
  return !host || isLoopbackHost(host);
}

function hostOf(url: string): string | undefined {
  return /^[\w+]+:\/\/(?:.*@)?(\[.*?\]|[^:/?]*)/.exec(url)?.[1];
}
