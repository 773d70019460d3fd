// Reads a project, and says which settings would let warden start it.

import { basename, join, relative } from 'node:path';
import { findCheckout } from '../../../base/checkout.ts';
import { messageOf } from '../../../base/errors.ts';
import type { Variables } from '../../../base/settings.ts';
import { shellQuote } from '../../../base/text.ts';
import { obstacleToSealing } from '../../../machine/box/sealing.ts';
import { settingName } from '../../../machine/services/graph.ts';
import type { Store } from '../../../machine/stores/interface/store.ts';
import { POSTGRES } from '../../../machine/stores/postgres/store.ts';
import { REDIS } from '../../../machine/stores/redis/store.ts';
import { expanded, valuesOf } from '../../../project/home/dotenv.ts';
import { isIgnored } from '../../../project/home/git.ts';
import type { Home } from '../../../project/home/locate.ts';
import { readEnvFiles } from '../../../project/home/project-dotenv.ts';
import { derivedDatabase, derivedRedis, findPort, isOnThisMachine, usesSqlite } from './addresses.ts';
import { type Command, findCommands } from './commands.ts';
import { ProjectFiles } from './files.ts';

/** A later file overrides an earlier one, as in Next.js and Vite. */
const DOTENV_FILES = ['.env', '.env.development', '.env.local', '.env.development.local'];
const STAND_INS = ['.env.test', '.env.example', '.env.sample'];
const ADDRESSES_FILE = 'env/addresses';
/** Each store, its product's name, and how to make its address from a project's other settings. */
const KNOWN_STORES = [
  [POSTGRES, 'PostgreSQL', derivedDatabase],
  [REDIS, 'Redis', derivedRedis],
] as const;
const PYTHON_FOLDERS = ['.venv/bin', 'venv/bin'];

export class Survey {
  /** Each entry holds what was found, its value, and where it came from. */
  readonly found: [string, string, string][] = [];
  readonly lacking: string[] = [];
  /** The files to add to the home besides its config, keyed by path. */
  readonly files: Record<string, string> = {};
  private readonly paragraphs: string[] = [];
  private readonly project: ProjectFiles;
  private values: Variables = {};
  private readonly copiedFrom: string[] = [];
  private readonly stores = new Set<Store>();

  private constructor(private readonly home: Home) {
    this.project = new ProjectFiles(home.root);
  }

  /** `likelyPort` is used if the project names no port for its server. */
  static async of(home: Home, likelyPort?: string): Promise<Survey> {
    const survey = new Survey(home);
    survey.readDotenvFiles();
    survey.readCommands(likelyPort);
    await survey.readMachine();
    await survey.ignoreCopies();
    survey.lacking.push(...new Set(survey.project.problems));
    return survey;
  }

  get config(): string {
    return this.paragraphs.join('');
  }

  private set(comment: string, ...lines: string[]): void {
    this.paragraphs.push(`# ${comment}\n${lines.join('\n')}\n\n`);
  }

  private readDotenvFiles(): void {
    const { project, home } = this;
    const own = DOTENV_FILES.filter((name) => project.has(name));
    const names = own.length > 0 ? own : STAND_INS.filter((name) => project.has(name)).slice(0, 1);
    const { settings, problems } = readEnvFiles(names.map((name) => join(home.root, name)));
    const values = valuesOf(settings, {});
    this.values = values;
    this.lacking.push(...problems);
    if (names.length > 0) this.found.push(['dotenv files', names.join(', '), '']);
    const derived: string[] = [];
    for (const [store, title, derive] of KNOWN_STORES) {
      const name = store.address;
      const made = values[name] ? undefined : derive(values, project);
      const url = made ? expanded(made.template, values) : values[name];
      if (!url || !store.isAddress(url)) continue;
      if (made) derived.push(`${name}="${made.template}"\n`);
      if (made && project.has(made.from)) this.copiedFrom.push(made.from);
      this.stores.add(store);
      this.found.push([title, url.replace(/\/\/.*@/, '//').replace(/\?.*/, ''), made?.from ?? name]);
      if (!isOnThisMachine(url))
        this.lacking.push(`${name} names another machine. Outside a sandbox, plans would change the data there`);
    }
    if (derived.length > 0) {
      this.files[ADDRESSES_FILE] = `# The project's addresses, under the names that warden reads.\n${derived.join('')}`;
      names.push(relative(home.root, join(home.dir, ADDRESSES_FILE)));
    }
    if (names.length > 0)
      this.set(
        'These give the addresses, and the commands below get their values.',
        `ENV_FILES=(${names.map(shellQuote).join(' ')})`,
        'WARDEN_LOAD_ENV=1',
      );
  }

  /** Has git ignore the addresses file if an address in it was copied from a file that git ignores. */
  private async ignoreCopies(): Promise<void> {
    for (const file of this.copiedFrom)
      if (findCheckout(this.home.root) && (await isIgnored(this.home, join(this.home.root, file))))
        this.files['env/.gitignore'] = `${basename(ADDRESSES_FILE)}\n`;
  }

  private readCommands(likelyPort: string | undefined): void {
    const { project, values } = this;
    const { server, build, migrate, workers } = findCommands(project);
    const assign = (title: string, name: string, ...commands: (Command | undefined)[]): string[] => {
      const given = commands.filter((one) => one !== undefined);
      if (given.length === 0) return [];
      const text = given.map((one) => one.text).join(' && ');
      this.found.push([title, text, given.map(({ from }) => from).join(', ')]);
      return [`${name}=${shellQuote(text)}`];
    };
    const isInFile = usesSqlite(values, project);
    const setUps = [
      ...assign('set-up', 'WARDEN_SETUP', build, isInFile ? migrate : undefined),
      ...assign('migration', 'WARDEN_POSTGRES_SETUP', isInFile ? undefined : migrate),
    ];
    const starts = [
      ...assign('server', 'WARDEN_SERVER_START', server),
      ...(workers.size > 0 ? [`WARDEN_SERVICES=(${[...workers.keys()].join(' ')})`] : []),
      ...[...workers].flatMap(([name, command]) => assign(`service ${name}`, settingName(name, 'START'), command)),
    ];
    const folders = [
      ...PYTHON_FOLDERS.filter((folder) => project.has(`${folder}/python3`)),
      ...(server?.from.startsWith('Procfile') && project.has('package.json') ? ['node_modules/.bin'] : []),
    ];
    if (folders.length > 0)
      this.set("The project's own tools.", `PATH=${folders.map((folder) => `$PROJECT_ROOT/${folder}:`).join('')}$PATH`);
    if (setUps.length > 0) this.set('These run once, and every sandbox starts from what they leave.', ...setUps);
    if (starts.length > 0)
      this.set('These start for plans that carry needs-server.', ...this.serverAddress(server, likelyPort), ...starts);
    if (workers.size > 0 && !this.stores.has(REDIS))
      this.lacking.push("No address of Redis. If the worker's queue is there, set REDIS_URL");
    if (!server) this.lacking.push('No command that starts a server. If there is one, set WARDEN_SERVER_START');
    if (migrate && !isInFile && !this.stores.has(POSTGRES))
      this.lacking.push('No address of PostgreSQL. Set DATABASE_URL to the one that the app uses');
    if (!migrate && this.stores.has(POSTGRES))
      this.lacking.push(
        'No command that migrates. Until you set WARDEN_POSTGRES_SETUP, sandboxes copy your own database',
      );
  }

  private serverAddress(server: Command | undefined, likelyPort: string | undefined): string[] {
    const given = this.values.SERVER_URL;
    if (!server || (given && isOnThisMachine(given))) return [];
    const usual = likelyPort ?? (server.from === 'manage.py' ? '8000' : given && '3000');
    const { port, from } = findPort(this.values, server, this.project) ?? { port: usual, from: 'a guess' };
    if (!port) {
      this.lacking.push('No port. warden picks one and passes it as $PORT; if the server has its own, set SERVER_URL');
      return [];
    }
    this.found.push(['address', `http://localhost:${port}`, from]);
    return [`SERVER_URL=\${SERVER_URL:-http://localhost:${port}}`];
  }

  private async readMachine(): Promise<void> {
    const obstacle = await obstacleToSealing(process.env);
    const lines = ['WARDEN_ISOLATE=1', 'WARDEN_JOBS=auto'];
    if (obstacle) {
      this.set(
        'Where bubblewrap works, these give plans files, stores and services of their own.',
        `# ${lines.join('\n# ')}`,
      );
      this.lacking.push(`No sandboxes, since ${obstacle.why}. Plans use your own services and data. ${obstacle.mend}`);
      return;
    }
    this.set('Each plan gets files, stores and services of its own, and one plan runs on each core.', ...lines);
    this.found.push(['sandboxes', 'sealed', 'bubblewrap']);
    for (const [store, title] of KNOWN_STORES) {
      try {
        if (this.stores.has(store)) await store.findServer(process.env);
      } catch (error) {
        this.lacking.push(`No ${title} programs: ${messageOf(error)}`);
      }
    }
  }
}
